package core

import "github.com/tunerd/tunerd/core/expr"

// Unmet returns a requirement that a stored standing's figures break, or "". One that needs
// a figure which was not stored cannot be judged, and is passed over.
func (o Objective) Unmet(standing Standing, workloads []Workload) string {
	for w, workload := range workloads {
		in := metricScope{withoutPrefix(workloadPrefix(w, len(workloads)), standing.Metrics), standing.Config, workload.Target.Constants}
		for _, source := range o.Require {
			if condition, err := expr.Parse(source); err == nil {
				if met, err := condition.Eval(in.lookup); err == nil && !met.Truth() {
					return source
				}
			}
		}
	}
	return ""
}
