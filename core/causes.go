package core

import (
	"cmp"
	"slices"

	"github.com/tunerd/tunerd/core/expr"
)

// causesPerStatus bounds the explanations given for one status.
const causesPerStatus = 3

// Cause is a set of failed trials of one status.
type Cause struct {
	Status  Status
	Count   int
	Example Trial
	// Param explains them: no trial worked with one of its Values. It is empty for
	// the failures that no single parameter explains.
	Param  string
	Values []expr.Value
}

// ExplainFailures groups failed trials by status and by the parameter that explains them.
func ExplainFailures(trials []Trial) []Cause {
	byStatus := map[Status][]*Trial{}
	for i := range trials {
		t := &trials[i]
		byStatus[t.Status] = append(byStatus[t.Status], t)
	}
	var causes []Cause
	for _, status := range []Status{StatusWrongResult, StatusRunFailed, StatusTimeout, StatusBuildFailed, StatusOverLimit} {
		failed := byStatus[status]
		for n := 0; n < causesPerStatus && len(failed) > 0 && len(byStatus[StatusOK]) > 0; n++ {
			var best Cause
			var rest []*Trial
			for p := range failed[0].Config.Names {
				if cause, others := explainBy(p, failed, byStatus[StatusOK], trials); cause.Count > best.Count ||
					cause.Count == best.Count && len(cause.Values) < len(best.Values) {
					best, rest = cause, others
				}
			}
			if best.Count == 0 {
				break
			}
			causes, failed = append(causes, best), rest
		}
		if len(failed) > 0 {
			causes = append(causes, Cause{Status: status, Count: len(failed), Example: *failed[0]})
		}
	}
	return causes
}

// explainBy returns the failures that one parameter explains, and the others.
func explainBy(p int, failed, worked []*Trial, all []Trial) (cause Cause, others []*Trial) {
	// A value seen once is chance, unless nothing else varies.
	evidence := 1
	if slices.ContainsFunc(all, func(t Trial) bool {
		a, b := t.Config.Values, all[0].Config.Values
		return !slices.EqualFunc(a[:p], b[:p], expr.Value.Equal) || !slices.EqualFunc(a[p+1:], b[p+1:], expr.Value.Equal)
	}) {
		evidence = 2
	}
	counts := map[string]int{}
	for _, t := range failed {
		counts[t.Config.Values[p].String()]++
	}
	for _, t := range worked {
		if delete(counts, t.Config.Values[p].String()); len(counts) == 0 {
			return cause, failed
		}
	}
	listed := map[string]bool{}
	for _, t := range failed {
		value := t.Config.Values[p]
		if counts[value.String()] < evidence {
			others = append(others, t)
			continue
		}
		if cause.Count++; cause.Count == 1 {
			cause.Status, cause.Example, cause.Param = t.Status, *t, t.Config.Names[p]
		}
		if !listed[value.String()] {
			listed[value.String()], cause.Values = true, append(cause.Values, value)
		}
	}
	slices.SortStableFunc(cause.Values, func(a, b expr.Value) int {
		x, _ := a.Float()
		y, _ := b.Float()
		return cmp.Compare(x, y)
	})
	return cause, others
}
