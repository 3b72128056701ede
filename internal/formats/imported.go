package formats

import (
	"iter"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// Trials yields the entries as unverified trials whose value is one metric. An entry that
// ran and lacks that metric is left out.
func (r *Recording) Trials(metric string) iter.Seq[core.Trial] {
	names := make([]string, len(r.Params))
	for i, param := range r.Params {
		names[i] = param.Name
	}
	return func(yield func(core.Trial) bool) {
		for _, e := range r.Entries {
			t := core.Trial{
				Config: space.Config{Names: names, Values: make([]expr.Value, len(names))},
				Status: core.StatusOK, Failure: e.Failure, Metrics: e.Metrics, BuildMS: e.CompileMS, MeasureMS: e.RunMS,
			}
			for i, index := range e.Point {
				t.Config.Values[i] = unflattened(r.Params[i].Values[index])
			}
			if value, measured := e.Metrics[metric]; measured {
				t.Value = &value
			} else if e.Failure != nil {
				t.Status = e.Failure.Status
			} else {
				continue
			}
			if !yield(t) {
				return
			}
		}
	}
}

// unflattened gives back a list, such as a permutation, that a recording holds as a string.
func unflattened(value expr.Value) expr.Value {
	var list expr.Value
	if value.Kind() == expr.KindString && strings.HasPrefix(value.String(), "[") && list.UnmarshalJSON([]byte(value.String())) == nil {
		if list.String() == value.String() {
			return list
		}
	}
	return value
}
