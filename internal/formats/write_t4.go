package formats

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

type t4Result struct {
	Configuration space.Config    `json:"configuration"`
	Times         t4Times         `json:"times"`
	Invalidity    string          `json:"invalidity"`
	Correctness   int             `json:"correctness"`
	Verified      bool            `json:"verified"`
	Measurements  []t4Measurement `json:"measurements"`
	Objectives    []string        `json:"objectives"`
}

type t4Times struct {
	// The schema has the first name, and Kernel Tuner writes the second.
	CompilationTime float64      `json:"compilation_time"`
	Compilation     float64      `json:"compilation"`
	Benchmark       float64      `json:"benchmark"`
	Runtimes        []expr.Value `json:"runtimes"`
}

type t4Measurement struct {
	Name  string     `json:"name"`
	Value expr.Value `json:"value"`
	Unit  string     `json:"unit"`
}

// WriteT4 writes a run's trials as T4 results of version 1.0.0, one on a line.
func WriteT4(w io.Writer, run core.Run) error {
	l, err := newLedger(run)
	if err != nil {
		return err
	}
	metadata, _ := json.Marshal(map[string]string{"timeunit": "milliseconds", "kernel_name": l.kernel, "device_name": l.device})
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `{"schema_version":"1.0.0","metadata":%s,"results":[`, metadata)
	separator := "\n"
	for _, t := range run.Trials {
		result, err := json.Marshal(l.t4Result(t))
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s", separator, result)
		separator = ",\n"
	}
	fmt.Fprint(out, "\n]}\n")
	return out.Flush()
}

func (l *ledger) t4Result(t core.Trial) t4Result {
	result := t4Result{
		Configuration: t.Config, Times: t4Times{t.BuildMS, t.BuildMS, t.MeasureMS, runTimes(t)},
		Invalidity: "correct", Correctness: 1, Verified: t.Verified, Measurements: []t4Measurement{}, Objectives: []string{l.objective},
	}
	for word, status := range invalidities {
		if status == t.Status {
			result.Invalidity, result.Correctness = word, 0
		}
	}
	metrics := l.metrics(t)
	for _, name := range sortedNames(metrics) {
		measurement := t4Measurement{Name: name, Value: expr.Float(metrics[name])}
		if name == TimeMetric || strings.HasSuffix(name, "/"+TimeMetric) {
			measurement.Unit = "ms"
		}
		result.Measurements = append(result.Measurements, measurement)
	}
	return result
}
