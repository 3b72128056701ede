package fusion

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/planner"
	"github.com/tunerd/tunerd/fusion/report"
)

// A launch is a kernel in its place in the graph.
type launch struct {
	*planner.Choice
	*candidate
	name string
}

// A verdict is the plan that the measurements chose.
type verdict struct {
	chosen    []launch
	decisions []report.Decision
}

// time is infinite for a kernel that does not work.
func (t *tuning) time(choices ...*planner.Choice) (total float64) {
	for _, choice := range choices {
		if t.of[choice].Error != "" {
			return math.Inf(1)
		}
		total += t.of[choice].Median
	}
	return total
}

// fastest returns the kernels that compute the choices in the least time.
func (t *tuning) fastest(choices []*planner.Choice) (kernels []*planner.Choice) {
	for _, choice := range choices {
		if parts := t.fastest(choice.Parts); parts != nil && t.time(parts...) < t.time(choice) {
			kernels = append(kernels, parts...)
		} else {
			kernels = append(kernels, choice)
		}
	}
	return kernels
}

func (t *tuning) decide() (v verdict, err error) {
	kernels := t.fastest(t.plan.Choices)
	for i, choice := range kernels {
		if t.of[choice].Error != "" {
			return v, t.of[choice].failure()
		}
		v.chosen = append(v.chosen, launch{choice, t.of[choice], "k" + strconv.Itoa(i+1)})
	}
	v.decisions = t.explain([]report.Decision{}, t.plan.Choices)
	for _, r := range t.plan.Rejections {
		v.decisions = append(v.decisions, report.Decision{Chain: kindsOf(r.Ops), Results: namesOf(r.Results), Pattern: string(r.Pattern), Reason: r.Reason})
	}
	return v, nil
}

// explain adds a decision for each group, and for the parts of one that lost.
func (t *tuning) explain(decisions []report.Decision, choices []*planner.Choice) []report.Decision {
	for _, choice := range choices {
		if choice.Parts == nil {
			continue
		}
		parts := t.fastest(choice.Parts)
		own, apart := t.time(choice), t.time(parts...)
		d := report.Decision{Chain: chainOf(choice), Results: namesOf(choice.Outputs), Pattern: string(choice.Pattern), Fused: own <= apart}
		switch broken := slices.IndexFunc(parts, func(part *planner.Choice) bool { return t.of[part].Error != "" }); {
		case t.of[choice].Error != "":
			d.Reason = t.of[choice].Error
		case broken >= 0:
			d.Reason = "its parts were not timed: " + t.of[parts[broken]].Error
		default:
			d.Reason = fmt.Sprintf("measured %s as one kernel and %s as %d", report.Duration(own), report.Duration(apart), len(parts))
			if choice.Close != "" {
				d.Reason += "; a close choice, since " + choice.Close
			}
		}
		if decisions = append(decisions, d); !d.Fused {
			decisions = t.explain(decisions, choice.Parts)
		}
	}
	return decisions
}

// chainOf names a choice's primitives.
func chainOf(choice *planner.Choice) (chain []string) {
	for _, op := range choice.Ops {
		chain = append(chain, kindsOf(op.Primitives())...)
	}
	return chain
}

func namesOf(tensors []*graph.Tensor) []string {
	names := make([]string, len(tensors))
	for i, t := range tensors {
		names[i] = t.Name
	}
	return names
}
