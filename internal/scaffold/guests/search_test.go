package guests

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

func startsFromTheBestHint(t *testing.T, strategy core.Strategy) {
	problem := hintedProblem(t)
	points, err := start(t, strategy, problem).Ask(t.Context(), 1)
	must(t, err)
	if want := problem.Hints[2].Point; len(points) != 1 || !slices.Equal(points[0], want) {
		t.Errorf("it proposed %v first, want %v", points, want)
	}
}

// valley is lowest, at 0, with four sizes at their own scales and seven steps in reverse.
// Scattered points fail.
func valley(p space.Point) core.Outcome {
	if (p[0]+p[1])%11 == 0 {
		return core.Outcome{Point: p, Status: core.StatusBuildFailed}
	}
	outcome := core.Outcome{Point: p, Status: core.StatusOK}
	for i, scale := range []float64{8, 30, 14, 21} {
		outcome.Loss += math.Abs(math.Log2(float64(p[i]+1)) - scale)
	}
	for place, item := range p[4:] {
		outcome.Loss += math.Abs(float64(6 - item - int64(place)))
	}
	return outcome
}

func beatsRandomUnlisted(t *testing.T, strategy core.Strategy) {
	const seeds, trials, parallel = 3, 400, 4
	sp := newSpace(t, "a <= b",
		logRange("a", 1<<40), logRange("b", 1<<40), logRange("c", 1<<40), logRange("d", 1<<40),
		space.Param{Name: "order", Permutation: 7})
	var own, random float64
	for seed := range uint64(seeds) {
		search := start(t, strategy, core.Problem{Space: sp, Seed: seed, MaxTrials: trials, Parallel: parallel})
		rng := rand.New(rand.NewPCG(seed, 0))
		var pending, finished, sampled []space.Point
		seen := map[string]bool{}
		for range trials {
			points, err := search.Ask(t.Context(), parallel-len(pending))
			must(t, err)
			for _, p := range points {
				if !sp.Valid(p) || seen[p.Key()] {
					t.Fatalf("%v is invalid or repeated", p)
				}
				seen[p.Key()] = true
				pending = append(pending, p)
			}
			if len(pending) < parallel {
				t.Fatalf("after %d trials it left only %d of %d builders busy", len(finished), len(pending), parallel)
			}
			next := rng.IntN(parallel)
			must(t, search.Tell(t.Context(), []core.Outcome{valley(pending[next])}))
			finished, pending = append(finished, pending[next]), slices.Delete(pending, next, next+1)

			sample, err := sp.Sample(rng)
			must(t, err)
			sampled = append(sampled, sample)
		}
		own += lowest(finished) / seeds
		random += lowest(sampled) / seeds
	}
	t.Logf("mean best loss: %.2f, and %.2f at random", own, random)
	if own > random/2 {
		t.Error("it does not halve the loss of random search")
	}
}

func lowest(points []space.Point) float64 {
	best := math.Inf(1)
	for _, p := range points {
		if outcome := valley(p); outcome.Status == core.StatusOK {
			best = min(best, outcome.Loss)
		}
	}
	return best
}
