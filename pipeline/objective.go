package pipeline

import (
	"errors"
	"slices"

	"github.com/tunerd/tunerd/core"
)

// objectiveSpec is [objective] and [metrics].
type objectiveSpec struct {
	core.Objective
	// key is that of the expression.
	key string
}

func readObjective(table, metrics, workloads node) objectiveSpec {
	goal, maximize := table.get("minimize"), table.get("maximize")
	if maximize.present() {
		if goal.present() {
			maximize.fail(`give "minimize" or "maximize", not both`)
		}
		goal = maximize
	}
	return objectiveSpec{key: goal.key, Objective: core.Objective{
		Expression: goal.text(),
		Maximize:   maximize.present(),
		Require:    listOf(table.get("require"), node.text),
		Metrics:    mapOf(metrics, node.formula),
		Combine:    core.Combine(workloads.get("combine").text()),
	}}
}

// checkObjective checks the objective under one workload. With nil for the measured
// metrics, unknown names pass.
func (plan *Plan) checkObjective(w workload, measured []string) error {
	err := plan.objective.Check(plan.Space.Names(), w.all.names(), measured)
	if input, ok := errors.AsType[*core.InputError](err); ok && input.Key == "objective" {
		input.Key = plan.objective.key
	}
	return err
}

// possibleMetrics returns all that the executor might measure, or nil if only it can tell.
func (plan *Plan) possibleMetrics() []string {
	if plan.executor.program() != "" {
		return nil
	}
	// A derived metric may take a name that this executor turns out not to use.
	return slices.DeleteFunc(append([]string{}, plan.target.metrics...), func(name string) bool {
		_, derived := plan.objective.Metrics[name]
		return derived
	})
}
