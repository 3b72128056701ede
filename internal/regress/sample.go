package regress

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/tunerd/tunerd/core"
)

const (
	// leastSamples is the fewest with which a rank test can reach 95%.
	leastSamples = 6
	firstSamples = 20
	mostSamples  = 320
	// tight is the width of an interval at which more samples would tell nothing new.
	tight = 0.01
)

// DefaultTimeLimit is how long a job is sampled for, beyond the fewest samples that serve.
const DefaultTimeLimit = 10 * time.Second

// baselineError is a failure of the rebuilt baseline, and not of today's source.
type baselineError struct{ error }

// sampling is a series of rounds, each with one sample of today and one of the baseline,
// if that was rebuilt.
type sampling struct {
	today, baseline *core.Sampler
	rounds          int
}

// round goes in random order, since a run leaves caches and clocks behind it.
func (s *sampling) round(ctx context.Context) error {
	s.rounds++
	for _, turn := range rand.Perm(2) {
		if turn == 0 {
			if err := s.today.Take(ctx); err != nil {
				return err
			}
		} else if s.baseline != nil {
			if err := s.baseline.Take(ctx); err != nil {
				return baselineError{err}
			}
		}
	}
	return nil
}

// run samples until precise says so or the time is up. Only precision ends it: to stop
// on seeing a change would find more changes than there are.
func (s *sampling) run(ctx context.Context, limit time.Duration, precise func() (bool, error)) error {
	start := time.Now()
	for next := firstSamples; s.rounds < mostSamples && (s.rounds < leastSamples || time.Since(start) < limit); {
		if err := s.round(ctx); err != nil {
			return err
		}
		if s.rounds == next {
			if done, err := precise(); done || err != nil {
				return err
			}
			next *= 2
		}
	}
	return nil
}

// figures returns a sampler's values, which must be fit for ratios, and its metrics.
func figures(of *core.Sampler) ([]float64, map[string]float64, error) {
	values, metrics, err := of.Figures()
	for _, value := range values {
		if value <= 0 {
			return nil, nil, fmt.Errorf("a sample's objective is %g, and a change in percent needs positive values", value)
		}
	}
	return values, metrics, err
}

// badness returns logarithms that rise as values get worse.
func badness(values []float64, maximize bool) []float64 {
	logs := make([]float64, len(values))
	for i, value := range values {
		if logs[i] = math.Log(value); maximize {
			logs[i] = -logs[i]
		}
	}
	return logs
}
