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

// gatherHints reads the trials of related jobs, and those imported from other tuners.
// They steer the search and nothing else.
func (s *scheduler) gatherHints(ctx context.Context) error {
	if s.job.Cache == nil || s.job.Family == "" || s.job.NoHints || s.job.ChargeCached || s.run.Result != nil {
		return nil
	}
	err := s.addHints(ctx, s.run.Family, s.run.Scope, func(_ space.Config, value float64) (float64, error) { return value, nil })
	for _, metric := range slices.Compact([]string{timeMetric, s.job.Objective.expression()}) {
		if err != nil {
			break
		}
		// A replay's scope is its recording's digest, so it gets no hints from that very file.
		imported := ImportedRun(tunedName(s.job.Family), metric, Digest(s.run.Scope))
		err = s.addHints(ctx, imported.Family, imported.Scope, func(config space.Config, value float64) (float64, error) {
			if metric != timeMetric {
				return value, nil
			}
			in := metricScope{metrics: map[string]float64{timeMetric: value}, config: config, constants: s.job.Workloads[0].Target.Constants}
			return s.scorer.evaluate(in)
		})
	}
	return err
}

// addHints reads a family's other scopes. A trial whose value gives no objective is left out.
func (s *scheduler) addHints(ctx context.Context, family, notScope string, objective func(space.Config, float64) (float64, error)) error {
	related, err := s.job.Cache.Related(ctx, RelatedQuery{Family: family, NotScope: notScope, MostScopes: mostHintSources, MostTrials: mostHints})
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
			config := adapted(t.Config, fallback)
			point, ok := s.job.Space.Point(config)
			hint := Hint{Point: point, Source: len(s.result.Hints), Failed: t.Value == nil}
			if ok && !hint.Failed {
				value, err := objective(config, *t.Value)
				hint.Loss, ok = s.scorer.sign*value, err == nil
			}
			if ok {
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
