package core

import (
	"context"
	"slices"

	"github.com/tunerd/tunerd/core/space"
)

// Limits on what is read from the cache to start a search warm.
const (
	mostHintSources = 8
	mostHints       = 200_000
)

// HintSource is a related job whose trials started a search warm.
type HintSource struct {
	Name   string `json:"name"`
	Device string `json:"device"`
	Trials int    `json:"trials"`
}

// family relates jobs whose values rank configurations for the same purpose.
func (j *Job) family() string {
	if j.Family == "" {
		return ""
	}
	if j.Objective.Maximize {
		return j.Family + ", maximize " + j.Objective.expression()
	}
	return j.Family + ", minimize " + j.Objective.expression()
}

// gatherHints reads the trials of related jobs. They steer the search and nothing else.
func (s *scheduler) gatherHints(ctx context.Context) error {
	if s.job.Cache == nil || s.job.Family == "" || s.job.NoHints || s.job.ChargeCached || s.run.Result != nil {
		return nil
	}
	related, err := s.job.Cache.Related(ctx, RelatedQuery{
		Family: s.run.Family, NotScope: s.run.Scope, MostScopes: mostHintSources, MostTrials: mostHints,
	})
	if len(related) == 0 {
		return err
	}
	var fallback space.Config
	for point := range s.job.Space.Defaults() {
		fallback = s.job.Space.Config(point)
		break
	}
	for _, source := range related {
		before := len(s.hints)
		for _, t := range source.Trials {
			if point, ok := s.job.Space.Point(adapted(t.Config, fallback)); ok {
				hint := Hint{Point: point, Source: len(s.result.Hints), Failed: t.Value == nil}
				if !hint.Failed {
					hint.Loss = s.scorer.sign * *t.Value
				}
				s.hints = append(s.hints, hint)
			}
		}
		// A job in which nothing worked had a fault that has presumably been mended.
		if !slices.ContainsFunc(s.hints[before:], func(h Hint) bool { return !h.Failed }) {
			s.hints = s.hints[:before]
			continue
		}
		s.result.Hints = append(s.result.Hints, HintSource{Name: source.Name, Device: source.Device, Trials: len(s.hints) - before})
	}
	return err
}

// adapted fits a configuration from another version of a kernel to today's parameters,
// taking the new ones from fallback. One that shares none fits no point.
func adapted(config, fallback space.Config) space.Config {
	if slices.Equal(config.Names, fallback.Names) {
		return config
	}
	fitted, shared := space.Config{Names: fallback.Names, Values: slices.Clone(fallback.Values)}, false
	for i, name := range fitted.Names {
		if value, ok := config.Get(name); ok {
			fitted.Values[i], shared = value, true
		}
	}
	if !shared {
		return config
	}
	return fitted
}
