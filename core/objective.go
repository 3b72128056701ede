package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tunerd/tunerd/core/expr"
)

// timeMetric is the one metric that every executor gives, in milliseconds.
const timeMetric = "time"

// parsedObjective holds an objective's expressions, ready to evaluate.
type parsedObjective struct {
	goal    *expr.Expr
	require []*expr.Expr
	metrics map[string]*expr.Expr
	// order lists the metrics, each after those that it uses.
	order []string
	work  parsedWork
	// taken holds the names that are the job's own, which a built-in rate yields to.
	taken map[string]bool
}

// Check returns an [*InputError] for the first fault. Measured names an executor's
// metrics. While it is nil, any unknown name is taken for one of them.
func (o Objective) Check(params, constants, measured []string) error {
	_, err := o.parse(params, constants, measured)
	return err
}

func (o Objective) expression() string { return cmp.Or(o.Expression, timeMetric) }

func (o Objective) parse(params, constants, measured []string) (*parsedObjective, error) {
	if !slices.Contains([]Combine{"", CombineGeomean, CombineSum, CombineWorst}, o.Combine) {
		return nil, BadInput("workloads.combine", `workloads are combined by "geomean", "sum" or "worst", not %q`, o.Combine)
	}
	given := slices.Concat(params, constants, measured, []string{timeMetric})
	derived := slices.Sorted(maps.Keys(o.Metrics))
	work, failure := o.Work.parse(slices.Concat(params, constants))
	parse := func(key, source string) *expr.Expr {
		e, err := expr.Parse(source)
		if err == nil && measured != nil {
			err = e.CheckNames(slices.Concat(given, derived, work.names()))
		}
		if err != nil && failure == nil {
			failure = BadInput(key, "%v", err)
		}
		return e
	}
	p := &parsedObjective{metrics: map[string]*expr.Expr{}, work: work, taken: map[string]bool{}}
	for _, name := range slices.Concat(given, derived) {
		p.taken[name] = true
	}
	for _, name := range derived {
		if !expr.ValidName(name) {
			return nil, BadInput("metrics."+name, "%q cannot be a name in an expression", name)
		} else if slices.Contains(given, name) {
			return nil, BadInput("metrics."+name, "%q is already a parameter, a constant or a measured metric", name)
		}
		p.metrics[name] = parse("metrics."+name, o.Metrics[name])
	}
	p.goal = parse("objective", o.expression())
	for i, condition := range o.Require {
		p.require = append(p.require, parse(fmt.Sprintf("objective.require[%d]", i), condition))
	}
	for _, name := range derived {
		if failure == nil {
			failure = p.place(name, nil)
		}
	}
	return p, failure
}

// place adds a metric to the order, after those it uses. Path leads to it.
func (p *parsedObjective) place(name string, path []string) error {
	if p.metrics[name] == nil || slices.Contains(p.order, name) {
		return nil
	}
	if slices.Contains(path, name) {
		return BadInput("metrics."+name, "%q depends on itself, through %v", name, path)
	}
	for _, used := range p.metrics[name].Names() {
		if err := p.place(used, append(path, name)); err != nil {
			return err
		}
	}
	p.order = append(p.order, name)
	return nil
}
