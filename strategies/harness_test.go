package strategies

import (
	"math"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/bayesian"
	"github.com/tunerd/tunerd/strategies/genetic"
	"github.com/tunerd/tunerd/strategies/grid"
	"github.com/tunerd/tunerd/strategies/native"
	"github.com/tunerd/tunerd/strategies/random"
)

var factories = map[string]strategy.Factory{
	"grid": grid.New, "random": random.New, "genetic": genetic.New, "bayesian": bayesian.New,
}

func numbers(name string, values ...int64) space.Param {
	param := space.Param{Name: name}
	for _, value := range values {
		param.Values = append(param.Values, expr.Int(value))
	}
	return param
}

func between(name string, low, high int64, log bool) space.Param {
	return space.Param{Name: name, Range: &space.Range{Min: expr.Int(low), Max: expr.Int(high), Log: log}}
}

func newSpace(t testing.TB, constraint string, params ...space.Param) *space.Space {
	t.Helper()
	definition := space.Definition{Params: params}
	if constraint != "" {
		definition.Constraints = []space.Constraint{{Source: constraint}}
	}
	sp, err := space.New(definition)
	if err != nil {
		t.Fatal(err)
	}
	return sp
}

// An experiment runs one search natively, and fails the test if a proposal is invalid
// or repeated.
type experiment struct {
	core.Problem
	// loss gives NaN for a failure.
	loss func(space.Point) float64
	// cost may be nil.
	cost func(space.Point) time.Duration
	// told comes before the first Ask.
	told []core.Outcome
}

// run returns the proposals, in order.
func (e experiment) run(t testing.TB, name string) []space.Point {
	t.Helper()
	search, err := native.Strategy{New: factories[name]}.Start(t.Context(), e.Problem)
	must(t, err)
	must(t, search.Tell(t.Context(), e.told))
	seen := map[string]bool{}
	for _, o := range e.told {
		seen[o.Point.Key()] = true
	}
	var proposed []space.Point
	for finished := 0; ; finished++ {
		room := max(1, e.Parallel) - (len(proposed) - finished)
		if e.MaxTrials > 0 {
			room = min(room, e.MaxTrials-len(proposed))
		}
		points, err := search.Ask(t.Context(), room)
		must(t, err)
		for _, p := range points {
			if !e.Space.Valid(p) || seen[p.Key()] {
				t.Fatalf("%s's proposal %d, %v, is invalid or repeated", name, len(proposed), p)
			}
			seen[p.Key()] = true
			proposed = append(proposed, p)
		}
		if finished == len(proposed) {
			return proposed
		}
		must(t, search.Tell(t.Context(), []core.Outcome{e.outcome(proposed[finished])}))
	}
}

func (e experiment) outcome(p space.Point) core.Outcome {
	outcome := core.Outcome{Point: p, Status: core.StatusRunFailed}
	if loss := e.loss(p); !math.IsNaN(loss) {
		outcome.Status, outcome.Loss = core.StatusOK, loss
	}
	if e.cost != nil {
		outcome.BuildCost = e.cost(p)
	}
	return outcome
}

// overSeeds is the mean of a figure over searches with different seeds.
func (e experiment) overSeeds(t testing.TB, name string, seeds int, figure func([]space.Point) float64) float64 {
	t.Helper()
	var sum float64
	for seed := range seeds {
		e.Seed = uint64(seed)
		sum += figure(e.run(t, name))
	}
	return sum / float64(seeds)
}

func (e experiment) best(points []space.Point) float64 {
	best := math.Inf(1)
	for _, p := range points {
		if loss := e.loss(p); loss < best {
			best = loss
		}
	}
	return best
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
