package bench

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// near is how many times the optimum a trial may take and count as a hit.
const near = 1.05

// run is how one seed fared.
type run struct {
	hit bool
	// trials and seconds are until the hit, or what a miss counts as. computing is the
	// strategy's own wall-clock time until the hit or the end.
	trials, seconds, computing float64
	// shares follows the budgets.
	shares []float64
}

func (r *Recording) run(ctx context.Context, contender Contender, seed uint64, settings Settings) (run, error) {
	strategy := &stopwatch{Strategy: contender.Strategy, hints: r.hints}
	if settings.Hints == HintsShuffled {
		strategy.hints = shuffled(r.hints, seed)
	}
	outcome := run{trials: float64(settings.MaxTrials), seconds: r.MissS}
	running, stop := context.WithCancel(ctx)
	defer stop()
	trials, best := 0, math.Inf(1)
	observe := func(event core.Event) {
		finished, ok := event.(core.TrialFinished)
		if !ok {
			return
		}
		if trials++; finished.Trial.Value != nil {
			best = min(best, *finished.Trial.Value)
		}
		if !outcome.hit && best <= near*r.OptimumMS {
			outcome.hit, outcome.trials, outcome.seconds = true, float64(trials), finished.Trial.ElapsedS
			outcome.computing = strategy.spent.Seconds()
		}
		if n := len(outcome.shares); n < len(settings.Budgets) && trials == settings.Budgets[n] {
			outcome.shares = append(outcome.shares, r.OptimumMS/best)
		}
		if best == r.OptimumMS || outcome.hit && len(outcome.shares) == len(settings.Budgets) {
			stop()
		}
	}
	job := r.executor.Job(core.Job{
		Builds: settings.Builds, Observe: observe,
		Stages: []core.Stage{{Name: contender.Name, Strategy: strategy, Seed: seed, MaxTrials: settings.MaxTrials}},
	})
	if settings.Workers > 0 {
		job = replay.Spread(job, settings.Workers)
	}
	_, err := core.Tune(running, job)
	if errors.Is(err, core.ErrInterrupted) && ctx.Err() == nil {
		err = nil
	}
	if !outcome.hit {
		outcome.computing = strategy.spent.Seconds()
	}
	for len(outcome.shares) < len(settings.Budgets) {
		outcome.shares = append(outcome.shares, r.OptimumMS/best)
	}
	return outcome, err
}

// stopwatch gives one search its hints, and times it.
type stopwatch struct {
	core.Strategy
	core.Search
	hints []core.Hint
	spent time.Duration
}

func (s *stopwatch) since(start time.Time) { s.spent += time.Since(start) }

func (s *stopwatch) Start(ctx context.Context, problem core.Problem) (_ core.Search, err error) {
	defer s.since(time.Now())
	problem.Hints = s.hints
	s.Search, err = s.Strategy.Start(ctx, problem)
	return s, err
}

func (s *stopwatch) Ask(ctx context.Context, n int) ([]space.Point, error) {
	defer s.since(time.Now())
	return s.Search.Ask(ctx, n)
}

func (s *stopwatch) Tell(ctx context.Context, outcomes []core.Outcome) error {
	defer s.since(time.Now())
	return s.Search.Tell(ctx, outcomes)
}
