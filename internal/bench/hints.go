package bench

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// gatherHints sweeps the recordings into caches, and notes what a job on each is then
// handed. That is the same for every seed and strategy, so it is done once.
func gatherHints(ctx context.Context, recordings []*Recording) error {
	families := map[string][]*Recording{}
	for _, r := range recordings {
		families[r.executor.Family()] = append(families[r.executor.Family()], r)
	}
	group, ctx := newGroup(ctx)
	for _, family := range families {
		if len(family) > 1 {
			group.Go(func() error { return shareTrials(ctx, family) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if !slices.ContainsFunc(recordings, func(r *Recording) bool { return r.hints != nil }) {
		return core.BadInput("--hints", "hints need two recordings that name the same kernel and share configurations")
	}
	return nil
}

func shareTrials(ctx context.Context, family []*Recording) error {
	store := cache.NewMemory()
	for _, r := range family {
		sp := r.executor.Space()
		all := make([]space.Config, sp.Len())
		for i := range all {
			all[i] = sp.Config(sp.Row(i, nil))
		}
		sweep := core.Job{Cache: store, NoHints: true, Builds: 1, Measure: core.Measure{Samples: 1}, Stages: []core.Stage{{Strategy: core.Fixed(all...)}}}
		if _, err := core.Tune(ctx, r.executor.Job(sweep)); err != nil {
			return err
		}
	}
	for _, r := range family {
		listener := core.Stage{Strategy: listener{core.Fixed(), &r.hints}}
		result, err := core.Tune(ctx, r.executor.Job(core.Job{Cache: store, Stages: []core.Stage{listener}}))
		if r.Sources = result.Hints; err != nil {
			return err
		}
	}
	return nil
}

// listener notes the hints that its strategy is given.
type listener struct {
	core.Strategy
	hints *[]core.Hint
}

func (l listener) Start(ctx context.Context, problem core.Problem) (core.Search, error) {
	*l.hints = problem.Hints
	return l.Strategy.Start(ctx, problem)
}

// shuffled gives each source's outcomes to its points in a random order.
func shuffled(hints []core.Hint, seed uint64) []core.Hint {
	// The stream is unlike any that a strategy would make of the same seed.
	rng := rand.New(rand.NewPCG(^seed, uint64(len(hints))))
	hints = slices.Clone(hints)
	for rest := hints; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(h core.Hint) bool { return h.Source != rest[0].Source })
		if n < 0 {
			n = len(rest)
		}
		rng.Shuffle(n, func(i, j int) { rest[i].Point, rest[j].Point = rest[j].Point, rest[i].Point })
		rest = rest[n:]
	}
	return hints
}
