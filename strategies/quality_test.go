package strategies

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// In each landscape the least loss is 1, or for the route about 1.

func tiles(t testing.TB) experiment {
	sp := newSpace(t, "x + y <= 30", between("x", 0, 19, false), between("y", 0, 19, false),
		between("depth", 0, 9, false), numbers("method", 0, 1, 2, 3), numbers("pad", 0, 1))
	return experiment{Problem: core.Problem{Space: sp, MaxTrials: 80}, loss: func(p space.Point) float64 {
		if p[2] > 7 {
			return math.NaN()
		}
		x, y, depth := float64(p[0]-13), float64(p[1]-5), float64(p[2]-6)
		return (1 + (x*x+x*y+y*y)/40 + depth*depth/10) * []float64{1.4, 2, 1, 1.7}[p[3]] * (1 + 0.2*float64(p[4]))
	}}
}

func flags(t testing.TB) experiment {
	var params []space.Param
	for i := range 200 {
		params = append(params, numbers(fmt.Sprint("flag", i), 0, 1))
	}
	return experiment{Problem: core.Problem{Space: newSpace(t, "", params...), MaxTrials: 150}, loss: func(p space.Point) float64 {
		loss := 1 + 0.2*float64(1-p[3]*p[150])
		for i := range 14 {
			loss += float64(p[i*13+7]^int64(i%2)) * 0.3 * math.Pow(0.87, float64(i))
		}
		return loss
	}}
}

func logRanges(t testing.TB) experiment {
	optimum := []float64{40, 3e3, 7e5, 5e7, 900}
	var params []space.Param
	for i := range optimum {
		params = append(params, between(fmt.Sprint("cutoff", i), 1, 2e8, true))
	}
	return experiment{Problem: core.Problem{Space: newSpace(t, "", params...), MaxTrials: 120}, loss: func(p space.Point) float64 {
		loss := 1.0
		for i, want := range optimum {
			loss += math.Abs(math.Log(float64(p[i]+1)/want)) / 10
		}
		return loss
	}}
}

// route visits 16 towns on a circle.
func route(t testing.TB) experiment {
	const towns = 16
	places := rand.New(rand.NewPCG(1, 1)).Perm(towns)
	sp := newSpace(t, "", space.Param{Name: "order", Permutation: towns})
	return experiment{Problem: core.Problem{Space: sp, MaxTrials: 150}, loss: func(p space.Point) (length float64) {
		for i, town := range p {
			length += math.Abs(math.Sin(math.Pi*float64(places[town]-places[p[(i+1)%towns]])/towns)) / math.Pi
		}
		return length
	}}
}

// schedule orders jobs to finish the weighty ones early.
func schedule(t testing.TB) experiment {
	const jobs = 12
	sp := newSpace(t, "", space.Param{Name: "order", Permutation: jobs})
	return experiment{Problem: core.Problem{Space: sp, MaxTrials: 100}, loss: func(p space.Point) float64 {
		loss := 1.0
		for place, job := range p {
			loss += math.Abs(float64(int64(place)-job*5%jobs)) / 50
		}
		return loss
	}}
}

func TestSearchesBeatRandom(t *testing.T) {
	const seeds = 3
	for name, landscape := range map[string]func(testing.TB) experiment{
		"tiles": tiles, "flags": flags, "log ranges": logRanges, "route": route, "schedule": schedule,
	} {
		t.Run(name, func(t *testing.T) {
			e := landscape(t)
			e.Parallel = 2
			regret := func(name string) float64 { return e.overSeeds(t, name, seeds, e.best) - 1 }
			random, genetic, bayesian := regret("random"), regret("genetic"), regret("bayesian")
			t.Logf("regret: random %.3f, genetic %.3f, bayesian %.3f", random, genetic, bayesian)
			if genetic > 0.85*random || bayesian > 0.5*random {
				t.Error("too near random")
			}
		})
	}
}

func TestBayesianMaximizesAndSpreadsPendingTrials(t *testing.T) {
	e := tiles(t)
	time := e.loss
	e.Parallel, e.loss = 15, func(p space.Point) float64 { return -100 / time(p) }
	if speed := -e.overSeeds(t, "bayesian", 4, e.best); speed < 95 {
		t.Errorf("reached %.1f of 100", speed)
	}
}

func share(of func(space.Point) bool) func([]space.Point) float64 {
	return func(points []space.Point) (fraction float64) {
		for _, p := range points {
			if of(p) {
				fraction += 1 / float64(len(points))
			}
		}
		return fraction
	}
}

func TestBayesianAvoidsFailuresAndCost(t *testing.T) {
	e := tiles(t)
	plain := e.loss
	far := func(p space.Point) bool { return p[4] == 1 }
	e.MaxTrials, e.loss = 50, func(p space.Point) float64 {
		if far(p) {
			return math.NaN()
		}
		return plain(p)
	}
	if failed := e.overSeeds(t, "bayesian", 4, share(far)); failed > 0.25 {
		t.Errorf("%.2f of the trials were in the failing half", failed)
	}

	e.loss = func(p space.Point) float64 { return plain(space.Point{p[0], p[1], p[2], p[3], 0}) }
	e.cost = func(p space.Point) time.Duration { return time.Second * time.Duration(1+50*p[4]) }
	heeded := e.overSeeds(t, "bayesian", 4, share(far))
	e.Options = []byte(`{"cost_weight":0}`)
	if ignored := e.overSeeds(t, "bayesian", 4, share(far)); heeded > 0.9*ignored {
		t.Errorf("%.2f of the trials were in the costly half, and %.2f with costs ignored", heeded, ignored)
	}
}

func TestBayesianIsNotDrawnToFreeFailures(t *testing.T) {
	e := tiles(t)
	failed := func(p space.Point) bool { return math.IsNaN(e.loss(p)) }
	e.Options, e.cost = []byte(`{"cost_weight":1}`), func(p space.Point) time.Duration {
		if failed(p) {
			return 0
		}
		return time.Minute
	}
	if got := e.overSeeds(t, "bayesian", 4, share(failed)); got > 0.2 {
		t.Errorf("%.2f of the trials failed, which is more than at random", got)
	}
}

func TestPowersOfTwoAreOnlyAPrior(t *testing.T) {
	e := tiles(t)
	plain := e.loss
	e.Space = newSpace(t, "", append(e.Space.Definition().Params, numbers("size", 16, 24, 32, 48, 64))...)
	for _, penalty := range []float64{2, math.NaN()} {
		e.MaxTrials, e.loss = 120, func(p space.Point) float64 {
			if p[5]%2 == 0 {
				return plain(p) * penalty
			}
			return plain(p)
		}
		for _, name := range []string{"genetic", "bayesian"} {
			if best := e.overSeeds(t, name, 4, e.best); best > 1.5 {
				t.Errorf("%s reached %.2f when powers of two cost %v times as much", name, best, penalty)
			}
		}
	}
}

func TestBayesianUsesHintsAndOutgrowsBadOnes(t *testing.T) {
	cold := tiles(t)
	withHints := func(trials int, loss func(space.Point) float64) float64 {
		e, rng := cold, rand.New(rand.NewPCG(1, 2))
		e.MaxTrials = trials
		for range 2000 {
			p, err := e.Space.Sample(rng)
			must(t, err)
			e.Hints = append(e.Hints, core.Hint{Point: p, Loss: loss(p), Failed: math.IsNaN(loss(p))})
		}
		return e.overSeeds(t, "bayesian", 4, e.best)
	}
	if best := withHints(6, func(p space.Point) float64 { return 3 * cold.loss(p) * (1 + float64(p[0])/100) }); best > 1.2 {
		t.Errorf("six trials with good hints reached %.2f", best)
	}
	if best := withHints(cold.MaxTrials, func(p space.Point) float64 { return 1 / cold.loss(p) }); best > 1.1 {
		t.Errorf("a search with reversed hints reached %.2f", best)
	}
}

func TestBayesianUsesFewHints(t *testing.T) {
	e := tiles(t)
	e.MaxTrials = 8
	cold := e.overSeeds(t, "bayesian", 6, e.best)
	related := tiles(t)
	related.MaxTrials, related.loss = 50, func(p space.Point) float64 { return 3 * e.loss(p) * (1 + float64(p[0])/100) }
	for _, p := range related.run(t, "genetic") {
		e.Hints = append(e.Hints, core.Hint{Point: p, Loss: related.loss(p), Failed: math.IsNaN(related.loss(p))})
	}
	if warm := e.overSeeds(t, "bayesian", 6, e.best); warm-1 > (cold-1)/2 {
		t.Errorf("reached %.2f with 50 hints, and %.2f with none", warm, cold)
	}
}
