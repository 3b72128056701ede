package wasm

import (
	"fmt"
	"math"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// A checkCase is a search that real use can bring, and that a first draft tends to get wrong.
type checkCase struct {
	name, about string
	params      []space.Param
	constraint  string
	// parallel is the most trials pending at once, if more than one.
	parallel int
	// unbounded tells the strategy of no budget.
	unbounded bool
	// told counts outcomes from before the search, of which the last is still pending.
	told, hints int
	// loss changes the landscape's, which is 1 or more. NaN is a failure.
	loss func(float64) float64
}

func checkCases() []checkCase {
	plane := []space.Param{between("x", 1, 12, false), between("y", 1, 12, false)}
	layout := space.Param{Name: "layout", Values: []expr.Value{expr.String("rows"), expr.String("columns"), expr.String("tiles")}}
	vast := []space.Param{between("buffer", 1, 1<<40, true), between("offset", 0, 1<<62, false)}
	for i := range 200 {
		vast = append(vast, space.Param{Name: fmt.Sprint("flag", i), Values: []expr.Value{expr.Bool(false), expr.Bool(true)}})
	}
	return []checkCase{
		{name: "single", about: "one configuration", params: []space.Param{between("x", 1, 1, false)}},
		{name: "tiny", about: "three configurations, of strings", params: []space.Param{between("x", 1, 1, false), layout}},
		{name: "constrained", about: "most combinations are invalid", params: []space.Param{between("x", 1, 64, false), between("y", 1, 64, false), layout}, constraint: "x * y % 64 == 0"},
		{name: "failing", about: "every trial fails", params: plane, loss: func(float64) float64 { return math.NaN() }},
		{name: "unlistable", about: "200 flags and two wide ranges, with no trial budget", params: vast, unbounded: true},
		{name: "permutation", about: "an order of six items, between two numbers", params: []space.Param{plane[0], {Name: "order", Permutation: 6}, plane[1]}},
		{name: "pending", about: "eight trials at once, which end in any order", params: plane, parallel: 8},
		{name: "resumed", about: "outcomes of points that it never proposed", params: plane, parallel: 2, told: 10},
		{name: "maximized", about: "losses are zero or negative, with ties", params: plane, loss: func(loss float64) float64 { return min(0, math.Floor(loss/20)-3) }},
		{name: "hints", about: "trials of two related jobs, some failed", params: plane, hints: 30},
	}
}

func between(name string, low, high int64, log bool) space.Param {
	return space.Param{Name: name, Range: &space.Range{Min: expr.Int(low), Max: expr.Int(high), Log: log}}
}

func (c checkCase) space() (*space.Space, error) {
	definition := space.Definition{Params: c.params}
	if c.constraint != "" {
		definition.Constraints = []space.Constraint{{Source: c.constraint}}
	}
	return space.New(definition)
}

var failures = []core.Status{core.StatusBuildFailed, core.StatusRunFailed, core.StatusTimeout, core.StatusWrongResult, core.StatusOverLimit}

// outcome is of a bowl with scattered failures.
func (c checkCase) outcome(p space.Point) core.Outcome {
	var sum int64
	loss := 1.0
	for _, slot := range p {
		sum += slot % 12
		loss += math.Pow(float64(slot%12-4), 2)
	}
	if c.loss != nil {
		loss = c.loss(loss)
	}
	if math.IsNaN(loss) || sum%7 == 6 {
		return core.Outcome{Point: p, Status: failures[int(sum)%len(failures)]}
	}
	return core.Outcome{Point: p, Status: core.StatusOK, Loss: loss, BuildCost: time.Second, MeasureCost: time.Millisecond}
}
