package report

import (
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// Standing is a finalist, or the best or the default of a run that had no finals.
type Standing struct {
	// Roles holds "winner" or "best", "tie", "default", or else "finalist".
	Roles    []string   `json:"roles"`
	Trial    int        `json:"trial"`
	Value    float64    `json:"value"`
	Interval [2]float64 `json:"interval"`
	Samples  int        `json:"samples"`
	// Differences holds the settings in which it is unlike the winner, as in "tile=4".
	Differences string `json:"differences"`
}

// leaderRole is what the best configuration is called.
func (d *Document) leaderRole() string {
	if len(d.Finalists) == 0 {
		return "best"
	}
	return "winner"
}

func (d *Document) standings() []Standing {
	standings := []Standing{}
	if d.Best == nil {
		return standings
	}
	field := append([]core.Standing{d.Best.Standing}, d.Finalists...)
	roles := map[string][]string{d.Best.Config.Key(): {d.leaderRole()}}
	for _, tie := range d.Best.Ties {
		roles[tie.Key()] = []string{"tie"}
	}
	if d.Default != nil {
		key := d.Default.Config.Key()
		field, roles[key] = append(field, *d.Default), append(roles[key], "default")
	}
	listed := map[string]bool{}
	for _, entry := range field {
		key := entry.Config.Key()
		if listed[key] {
			continue
		}
		if listed[key] = true; roles[key] == nil {
			roles[key] = []string{"finalist"}
		}
		standings = append(standings, Standing{
			roles[key], indexOf(d.Trials, entry.Config) + 1, entry.Value, entry.Interval, entry.Samples,
			unlikeSettings(entry.Config, d.Best.Config),
		})
	}
	return standings
}

// tiesBesideFinalists counts the ties, and names those that the standings leave out.
func (s *summary) tiesBesideFinalists() []string {
	measured := map[string]bool{}
	for _, finalist := range s.result.Finalists {
		measured[finalist.Config.Key()] = true
	}
	var twins []string
	for _, tie := range s.result.Best.Ties {
		if !measured[tie.Key()] {
			twins = append(twins, "with the same code as a finalist: "+configText(tie))
		}
	}
	return append([]string{Count(len(s.result.Best.Ties), "configuration") + " cannot be told from the winner"}, s.shorten(twins, mostTies)...)
}

func unlikeSettings(config, from space.Config) string {
	var unlike space.Config
	for i, name := range config.Names {
		if other, ok := from.Get(name); !ok || other.Quoted() != config.Values[i].Quoted() {
			unlike.Names, unlike.Values = append(unlike.Names, name), append(unlike.Values, config.Values[i])
		}
	}
	return cleanLine(unlike.String())
}
