package core

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/core/stats"
)

// score is what samples come to under a job's objective. A loss is the objective,
// negated if that is maximized, so that less is always better.
type score struct {
	losses []float64
	loss   float64
	// byWorkload holds each workload's median loss.
	byWorkload []float64
	metrics    map[string]float64
	unmet      string
}

// A scorer turns samples into scores.
type scorer struct {
	*parsedObjective
	workloads []Workload
	combine   Combine
	// sign turns a value into a loss, and back.
	sign float64
}

func newScorer(job *Job) (*scorer, error) {
	var constants []string
	for _, w := range job.Workloads {
		for name := range w.Target.Constants {
			constants = append(constants, name)
		}
	}
	parsed, err := job.Objective.parse(job.Space.Names(), constants, append([]string{timeMetric}, job.Description.Metrics...))
	s := &scorer{parsedObjective: parsed, workloads: job.Workloads, combine: job.Objective.Combine, sign: 1}
	if job.Objective.Maximize {
		s.sign = -1
	}
	return s, err
}

// workloadPrefix starts the names of one workload's metrics, where there are several.
func workloadPrefix(index, of int) string {
	if of == 1 {
		return ""
	}
	return strconv.Itoa(index) + "/"
}

func (s *scorer) score(config space.Config, built map[string]float64, samples []Sample) (score, error) {
	result := score{metrics: map[string]float64{}}
	values := make([][]float64, len(samples)) // by sample, then by workload
	for w, workload := range s.workloads {
		prefix := workloadPrefix(w, len(s.workloads))
		in := metricScope{config: config, constants: workload.Target.Constants}
		series := map[string][]float64{}
		fixed := withoutPrefix(prefix, built)
		amounts, _ := s.work.amounts(in, fixed[MetricEstimatedBytes])
		delete(fixed, MetricEstimatedBytes)
		var losses []float64
		for i, sample := range samples {
			in.metrics = maps.Clone(fixed)
			maps.Copy(in.metrics, withoutPrefix(prefix, sample))
			addRates(in.metrics, amounts, s.taken)
			value, err := s.evaluate(in)
			if err != nil {
				return result, err
			}
			for name, x := range in.metrics {
				series[name] = append(series[name], x)
			}
			values[i], losses = append(values[i], value), append(losses, s.sign*value)
		}
		result.byWorkload = append(result.byWorkload, stats.Median(losses))
		for name, all := range series {
			in.metrics[name] = stats.Median(all)
			// An amount of work is stated, and so is no result.
			if _, stated := amounts[name]; !stated || s.taken[name] {
				result.metrics[prefix+name] = in.metrics[name]
			}
		}
		for _, condition := range s.require {
			met, err := condition.Eval(in.lookup)
			if err != nil {
				return result, fmt.Errorf("the requirement %q: %w", condition, err)
			} else if !met.Truth() {
				result.unmet = cmp.Or(result.unmet, condition.String())
			}
		}
	}
	for _, each := range values {
		value := s.combined(each)
		if !finite(value) {
			return result, fmt.Errorf("the workloads' values %v have no %s", each, cmp.Or(s.combine, CombineGeomean))
		}
		result.losses = append(result.losses, s.sign*value)
	}
	result.loss = stats.Median(result.losses)
	return result, nil
}

// evaluate adds the derived metrics to one sample's, and returns its objective. A
// metric that has no value is left out, and matters only if the objective uses it.
func (s *scorer) evaluate(in metricScope) (float64, error) {
	var cause error
	for _, name := range s.order {
		if value, err := in.number(s.metrics[name]); err == nil {
			in.metrics[name] = value
		} else if cause == nil {
			cause = fmt.Errorf("the metric %s: %w", name, err)
		}
	}
	value, err := in.number(s.goal)
	if err != nil {
		return 0, fmt.Errorf("the objective has no value: %w", cmp.Or(cause, err))
	}
	return value, nil
}

func (s *scorer) combined(values []float64) float64 {
	if len(values) == 1 {
		return values[0]
	}
	var sum, logs, weights float64
	worst := math.Inf(-1)
	for i, value := range values {
		weight := cmp.Or(s.workloads[i].Weight, 1)
		sum, logs, weights = sum+weight*value, logs+weight*math.Log(value), weights+weight
		// More weight makes a workload look worse: slower, or of less throughput.
		worst = max(worst, s.sign*value*math.Pow(weight, s.sign))
	}
	switch s.combine {
	case CombineSum:
		return sum
	case CombineWorst:
		return s.sign * worst
	}
	return math.Exp(logs / weights)
}

func withoutPrefix(prefix string, set map[string]float64) map[string]float64 {
	metrics := map[string]float64{}
	for name, value := range set {
		if own, ok := strings.CutPrefix(name, prefix); ok {
			metrics[own] = value
		}
	}
	return metrics
}

// addWithPrefix copies one workload's metrics into a trial's, less those that are
// not numbers. It makes the map if need be.
func addWithPrefix(into map[string]float64, prefix string, metrics map[string]float64) map[string]float64 {
	if into == nil && len(metrics) > 0 {
		into = make(map[string]float64, len(metrics))
	}
	for name, value := range metrics {
		into[prefix+name] = value
	}
	maps.DeleteFunc(into, func(_ string, value float64) bool { return !finite(value) })
	return into
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

type metricScope struct {
	metrics   map[string]float64
	config    space.Config
	constants map[string]expr.Value
}

func (m metricScope) lookup(name string) (expr.Value, bool) {
	if value, ok := m.metrics[name]; ok {
		return expr.Float(value), true
	}
	if value, ok := m.config.Get(name); ok {
		return value, true
	}
	value, ok := m.constants[name]
	return value, ok
}

func (m metricScope) number(e *expr.Expr) (float64, error) {
	value, err := e.Eval(m.lookup)
	if err != nil {
		return 0, err
	}
	x, ok := value.Float()
	if !ok || !finite(x) {
		return 0, fmt.Errorf("%s is %s, not a finite number", e, value)
	}
	return x, nil
}
