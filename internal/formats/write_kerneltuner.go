package formats

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// cacheFields are an entry's own, which share one object with its parameters.
var cacheFields = []string{TimeMetric, "times", "compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time", "timestamp"}

// WriteKernelTuner writes a run's trials as a cache that Kernel Tuner can simulate or go on from.
func WriteKernelTuner(w io.Writer, run core.Run) error {
	l, err := newLedger(run)
	if err != nil {
		return err
	}
	for _, name := range l.params {
		if slices.Contains(cacheFields, name) {
			return fmt.Errorf("a Kernel Tuner cache cannot hold a parameter named %q; use the format t4 or csv", name)
		}
	}
	header, err := json.Marshal(struct {
		Device      string       `json:"device_name"`
		Kernel      string       `json:"kernel_name"`
		ProblemSize []expr.Value `json:"problem_size,omitempty"`
		Keys        []string     `json:"tune_params_keys"`
		Params      space.Config `json:"tune_params"`
		Objective   string       `json:"objective"`
	}{l.device, l.kernel, l.problemSize, append([]string{}, l.params...), l.triedValues(), l.objective})
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `%s,"cache":{`, header[:len(header)-1])
	separator := "\n"
	for _, t := range run.Trials {
		key, entry := l.cacheEntry(t)
		quoted, _ := json.Marshal(key)
		fields, _ := entry.MarshalJSON()
		fmt.Fprintf(out, "%s%s:%s", separator, quoted, fields)
		separator = ",\n"
	}
	// Kernel Tuner tells a closed cache by these three characters, and cuts them to go on.
	fmt.Fprint(out, "}\n}")
	return out.Flush()
}

// hashable makes a permutation the text of its macro, since Kernel Tuner puts values in sets.
func hashable(value expr.Value) expr.Value {
	if value.Kind() == expr.KindList {
		return expr.String(value.Macro())
	}
	return value
}

// triedValues gives each parameter the list of values that some trial has, in order.
func (l *ledger) triedValues() space.Config {
	lists := space.Config{Names: l.params}
	for _, name := range l.params {
		var values []expr.Value
		seen := map[string]bool{}
		for _, t := range l.Trials {
			if value, _ := t.Config.Get(name); !seen[value.Quoted()] {
				seen[value.Quoted()], values = true, append(values, hashable(value))
			}
		}
		slices.SortFunc(values, compareValues)
		lists.Values = append(lists.Values, expr.List(values...))
	}
	return lists
}

var cacheFailures = map[core.Status]string{core.StatusOverLimit: "InvalidConfig", core.StatusBuildFailed: "CompilationFailedConfig"}

// cacheEntry uses a configuration as an object that keeps its order.
func (l *ledger) cacheEntry(t core.Trial) (key string, entry space.Config) {
	add := func(name string, value expr.Value) {
		if !slices.Contains(entry.Names, name) {
			entry.Names, entry.Values = append(entry.Names, name), append(entry.Values, value)
		}
	}
	words := make([]string, len(l.params))
	for i, name := range l.params {
		value, _ := t.Config.Get(name)
		add(name, hashable(value))
		words[i] = hashable(value).String()
	}
	// Verifying is part of measuring, and Kernel Tuner's time limit needs all three.
	add("compile_time", expr.Float(t.BuildMS))
	add("verification_time", expr.Float(0))
	add("benchmark_time", expr.Float(t.MeasureMS))
	if t.Value == nil {
		word := expr.String(cmp.Or(cacheFailures[t.Status], "RuntimeFailedConfig"))
		add(TimeMetric, word)
		add(l.objective, word)
	} else if times := runTimes(t); len(times) > 0 {
		add("times", expr.List(times...))
	}
	metrics := l.metrics(t)
	for _, name := range sortedNames(metrics) {
		add(name, expr.Float(metrics[name]))
	}
	return strings.Join(words, ","), entry
}
