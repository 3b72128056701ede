package formats

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
)

// A ledger is a run in the terms that other tuners' files share.
type ledger struct {
	core.Run
	params []string
	// kernel and device are named as Kernel Tuner would name them.
	kernel, device string
	// problemSize is nil if the run has none, or several.
	problemSize []expr.Value
	// objective is the name under which each trial's value is written.
	objective string
}

func newLedger(run core.Run) (*ledger, error) {
	if len(run.Trials) == 0 {
		return nil, fmt.Errorf("run %d has no trials", run.ID)
	}
	label := strings.SplitN(run.Device, "/", 3)
	l := &ledger{Run: run, params: run.Trials[0].Config.Names, kernel: run.Name, device: label[len(label)-1], objective: run.ValuesOf()}
	if !expr.ValidName(l.objective) || slices.Contains(l.params, l.objective) {
		l.objective = "objective"
	}
	l.readSetup()
	return l, nil
}

// readSetup finds a kernel's name and size. Other targets have neither.
func (l *ledger) readSetup() {
	workloads := l.Workloads()
	if len(workloads) == 0 {
		return
	}
	spec := kernel.SpecOf(workloads[0].Target)
	if spec == nil {
		return
	}
	if l.kernel = spec.Name; len(workloads) == 1 {
		for _, source := range spec.ProblemSize {
			l.problemSize = append(l.problemSize, sizeOf(source, workloads[0].Target.Constants))
		}
	}
}

// sizeOf gives a size that depends on parameters as its expression, as Kernel Tuner does.
func sizeOf(source string, constants map[string]expr.Value) expr.Value {
	if parsed, err := expr.Parse(source); err == nil {
		value, err := parsed.Eval(func(name string) (expr.Value, bool) { value, ok := constants[name]; return value, ok })
		if whole, ok := value.Int(); ok && err == nil {
			return expr.Int(whole)
		}
	}
	return expr.String(source)
}

// metrics returns a trial's, with its objective. The time of several workloads is their sum.
func (l *ledger) metrics(t core.Trial) map[string]float64 {
	if t.Value == nil {
		return nil
	}
	metrics := map[string]float64{}
	maps.Copy(metrics, t.Metrics)
	for i := 0; ; i++ {
		part, ok := t.Metrics[fmt.Sprint(i, "/", TimeMetric)]
		if !ok {
			break
		}
		metrics[TimeMetric] += part
	}
	metrics[l.objective] = *t.Value
	return metrics
}

// runTimes returns the time of each run. Floats keep their point, since Python tells 2 from 2.0.
func runTimes(t core.Trial) []expr.Value {
	times := []expr.Value{}
	for _, sample := range t.Samples {
		if time, ok := sample[TimeMetric]; ok {
			times = append(times, expr.Float(time))
		}
	}
	return times
}

func sortedNames[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
