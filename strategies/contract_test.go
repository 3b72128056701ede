package strategies

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/strategies/native"
)

func sum(p space.Point) (total float64) {
	for i, slot := range p {
		total += float64(slot) * float64(i+1)
	}
	return total
}

var losses = map[string]func(space.Point) float64{
	"positive":    func(p space.Point) float64 { return 1 + sum(p) },
	"zero":        func(space.Point) float64 { return 0 },
	"negative":    func(p space.Point) float64 { return -sum(p) },
	"both signs":  func(p space.Point) float64 { return sum(p) - 5 },
	"extreme":     func(p space.Point) float64 { return math.Sin(sum(p)) * math.MaxFloat64 },
	"infinite":    func(p space.Point) float64 { return 1 / math.Mod(sum(p), 3) },
	"some fail":   func(p space.Point) float64 { return math.Sqrt(math.Sin(sum(p))) },
	"all failing": func(space.Point) float64 { return math.NaN() },
}

func smallSpaces(t *testing.T) map[string]*space.Space {
	layout := space.Param{Name: "layout", Values: []expr.Value{expr.String("a"), expr.String("b"), expr.Int(3)}}
	return map[string]*space.Space{
		"no parameters": newSpace(t, ""),
		"one point":     newSpace(t, "", numbers("x", 7), space.Param{Name: "order", Permutation: 1}),
		"constrained":   newSpace(t, "x * y <= 48", numbers("x", 8, 1, 3, 24), numbers("y", 1, 2, 6, 16), layout),
		"diagonal":      newSpace(t, "x == y", between("x", 1, 25, false), between("y", 1, 25, false)),
		"log range":     newSpace(t, "", between("x", 1, 50, true)),
		"permutation":   newSpace(t, "order[0] != 1", space.Param{Name: "order", Permutation: 4}, numbers("x", 0, -1)),
	}
}

func TestSmallSpacesAreTriedWhole(t *testing.T) {
	for spaceName, sp := range smallSpaces(t) {
		for lossName, loss := range losses {
			for name := range factories {
				for _, parallel := range []int{1, 5, 100} {
					e := experiment{Problem: core.Problem{Space: sp, Parallel: parallel}, loss: loss}
					if got := len(e.run(t, name)); got != sp.Len() {
						t.Errorf("%s, %s, %s, %d at once: tried %d of %d", name, spaceName, lossName, parallel, got, sp.Len())
					}
				}
			}
		}
	}
}

func TestPointsOfOthersAreNotProposed(t *testing.T) {
	sp := smallSpaces(t)["constrained"]
	e := experiment{Problem: core.Problem{Space: sp, Parallel: 2}, loss: losses["some fail"]}
	others := 0
	for row := 0; row < sp.Len(); row += 3 {
		p := sp.Row(row, make(space.Point, sp.Width()))
		e.Hints = append(e.Hints, core.Hint{Point: p, Source: row % 2, Loss: float64(row), Failed: row == 3})
		e.told = append(e.told, core.Outcome{Point: p, Status: core.StatusPending})
		if row%2 == 0 {
			e.told = append(e.told, e.outcome(p), e.outcome(p))
		}
		others++
	}
	for name := range factories {
		if got := len(e.run(t, name)); got != sp.Len()-others {
			t.Errorf("%s tried %d points, not the %d that were left", name, got, sp.Len()-others)
		}
	}
}

func hugeSpace(t testing.TB) *space.Space {
	rate := space.Param{Name: "rate", Range: &space.Range{Min: expr.Float(1e-6), Max: expr.Float(1), Log: true}}
	return newSpace(t, "a % 3 != 1", between("a", -1<<50, 1<<50, false), between("b", 1, 1<<40, true), rate,
		space.Param{Name: "order", Permutation: 30})
}

func TestSeedRepeatsASearchOfAnUnlistedSpace(t *testing.T) {
	e := experiment{Problem: core.Problem{Space: hugeSpace(t), MaxTrials: 40, Parallel: 3}, loss: losses["some fail"]}
	for name := range factories {
		e.Seed = 1
		first, again := e.run(t, name), e.run(t, name)
		e.Seed = 2
		other := e.run(t, name)
		if len(first) != e.MaxTrials || !slices.EqualFunc(first, again, slices.Equal) {
			t.Errorf("%s stopped early or did not repeat itself", name)
		}
		if slices.EqualFunc(first, other, slices.Equal) != (name == "grid") {
			t.Errorf("%s: only grid should ignore the seed", name)
		}
	}
}

func TestGridGoesInOrder(t *testing.T) {
	for _, sp := range []*space.Space{smallSpaces(t)["permutation"], hugeSpace(t)} {
		var want space.Point
		e := experiment{Problem: core.Problem{Space: sp, MaxTrials: 30, Parallel: 4}, loss: sum}
		for i, got := range e.run(t, "grid") {
			if want, _ = sp.Next(want); !slices.Equal(got, want) {
				t.Fatalf("proposal %d is %v, not %v", i, got, want)
			}
		}
	}
}

func TestRandomIsUniformToTheEnd(t *testing.T) {
	const size, seeds = 60, 300
	e := experiment{Problem: core.Problem{Space: newSpace(t, "", between("x", 1, size, false))}, loss: sum}
	for _, position := range []int{0, size - 2, size - 1} {
		mean := e.overSeeds(t, "random", seeds, func(points []space.Point) float64 { return float64(points[position][0]) })
		// The standard error is 1.
		if math.Abs(mean-(size-1)/2.0) > 4 {
			t.Errorf("proposal %d has the mean index %.1f", position, mean)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for _, c := range []struct{ name, options, key, cause string }{
		{"grid", `{"x":1}`, "x", "this strategy has none"},
		{"genetic", `{"populaton":8}`, "populaton", `did you mean "population"?`},
		{"genetic", `{"elitism":8}`, "elitism", "this strategy has crossover, mutation, population"},
		{"genetic", `{"population":1}`, "population", "must be from 2 to 10000, not 1"},
		{"genetic", `{"population":2.5}`, "population", "whole number"},
		{"bayesian", `{"cost_weight":"high"}`, "cost_weight", `must be a number, not "high"`},
	} {
		problem := core.Problem{Space: newSpace(t, ""), Options: []byte(c.options)}
		_, err := native.Strategy{New: factories[c.name]}.Start(t.Context(), problem)
		input, ok := errors.AsType[*core.InputError](err)
		if !ok || input.Key != "search.options."+c.key || !strings.Contains(input.Cause, c.cause) {
			t.Errorf("%s with %s: %v", c.name, c.options, err)
		}
	}
}

func TestExtremeOptionsStillTryASpaceWhole(t *testing.T) {
	sp := smallSpaces(t)["constrained"]
	for options, name := range map[string]string{
		`{"population":2,"crossover":1,"mutation":1}`:     "genetic",
		`{"population":10000,"crossover":0,"mutation":0}`: "genetic",
		`{"initial_trials":1,"cost_weight":1}`:            "bayesian",
	} {
		e := experiment{Problem: core.Problem{Space: sp, Options: []byte(options)}, loss: sum}
		if got := len(e.run(t, name)); got != sp.Len() {
			t.Errorf("%s with %s tried %d of %d", name, options, got, sp.Len())
		}
	}
}
