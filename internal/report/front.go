package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/core"
)

// buildTime is the metric that every built trial has, in milliseconds.
const buildTime = "build_time"

// Goal is a metric, and which way is better.
type Goal struct {
	Metric   string `json:"metric"`
	Maximize bool   `json:"maximize"`
}

// Metric holds one metric of every trial, or nil where a trial lacks it.
type Metric struct {
	Goal
	Values []*float64 `json:"values"`
	Varies bool       `json:"varies"`
}

// Front is the trials that no other beats on both of two metrics.
type Front struct {
	Goals [2]Goal `json:"goals"`
	// Points are in order, from the best by the first metric.
	Points []FrontPoint `json:"points"`
}

// FrontPoint is a trial with its two metrics.
type FrontPoint struct {
	Trial  int        `json:"trial"`
	Values [2]float64 `json:"values"`
}

func (d *Document) metricColumns(workloads []core.Workload) []Metric {
	columns := map[string][]*float64{}
	set := func(name string, i int, value float64) {
		column := columns[name]
		if column == nil {
			column = make([]*float64, len(d.Trials))
			columns[name] = column
		}
		column[i] = &value
	}
	objective := make([]*float64, len(d.Trials))
	for i := range d.Trials {
		trial := &d.Trials[i]
		if objective[i] = trial.Value; trial.Value != nil && trial.BuildMS > 0 {
			set(buildTime, i, trial.BuildMS)
		}
		for name, value := range trial.Metrics {
			if name != d.Objective {
				set(name, i, value)
			}
		}
	}
	metrics := []Metric{{Goal{d.Objective, d.Maximize}, objective, varies(objective)}}
	// Build time comes last, so that it is the last choice for a front.
	for _, name := range slices.SortedFunc(maps.Keys(columns), func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, buildTime), strings.Count(b, buildTime)), cmp.Compare(a, b))
	}) {
		metrics = append(metrics, Metric{Goal{metricTitle(name, workloads), moreIsBetter(name)}, columns[name], varies(columns[name])})
	}
	return metrics
}

// metricTitle turns "1/time" into "N=512: time".
func metricTitle(name string, workloads []core.Workload) string {
	prefix, rest, found := strings.Cut(name, "/")
	if i, err := strconv.Atoi(prefix); found && err == nil && 0 <= i && i < len(workloads) {
		return workloads[i].Name + ": " + rest
	}
	return name
}

func varies(values []*float64) bool {
	first := slices.IndexFunc(values, func(x *float64) bool { return x != nil })
	return slices.ContainsFunc(values, func(x *float64) bool { return x != nil && *x != *values[first] })
}

// likelyFront sets the objective against the first metric that pulls another way.
func (d *Document) likelyFront() (front *Front) {
	if !d.Metrics[0].Varies {
		return nil
	}
	for _, other := range d.Metrics[1:] {
		if other.Varies {
			if front = d.frontOf([2]Metric{d.Metrics[0], other}); len(front.Points) > 1 {
				break
			}
		}
	}
	return front
}

// ChooseFront replaces the front. Each word names a metric or is "objective", and may
// start with "min:" or "max:".
func (d *Document) ChooseFront(words [2]string) error {
	var pair [2]Metric
	for i, word := range words {
		name, least := strings.CutPrefix(strings.TrimSpace(word), "min:")
		name, most := strings.CutPrefix(name, "max:")
		found := slices.IndexFunc(d.Metrics, func(m Metric) bool { return m.Metric == name })
		if found < 0 && name != "objective" {
			var known []string
			for _, m := range d.Metrics {
				known = append(known, m.Metric)
			}
			return fmt.Errorf("%s has no metric %q; it has %s", d.Name, name, strings.Join(known, ", "))
		}
		pair[i] = d.Metrics[max(found, 0)]
		pair[i].Maximize = most || pair[i].Maximize && !least
	}
	d.Front = d.frontOf(pair)
	return nil
}

func (d *Document) frontOf(pair [2]Metric) *Front {
	lossOf := func(p FrontPoint, i int) float64 { return loss(p.Values[i], pair[i].Maximize) }
	order := func(a, b FrontPoint) int {
		return cmp.Or(cmp.Compare(lossOf(a, 0), lossOf(b, 0)), cmp.Compare(lossOf(a, 1), lossOf(b, 1)), a.Trial-b.Trial)
	}
	var points []FrontPoint
	for i := range d.Trials {
		if x, y := pair[0].Values[i], pair[1].Values[i]; x != nil && y != nil && eligible(&d.Trials[i]) {
			points = append(points, FrontPoint{i + 1, [2]float64{*x, *y}})
		}
	}
	// What the best by the first metric beats need not be sorted, and that is often all.
	if len(points) > 0 {
		first := slices.MinFunc(points, order)
		points = slices.DeleteFunc(points, func(p FrontPoint) bool { return p != first && lossOf(p, 1) >= lossOf(first, 1) })
	}
	slices.SortFunc(points, order)
	front := &Front{[2]Goal{pair[0].Goal, pair[1].Goal}, []FrontPoint{}}
	for _, p := range points {
		if n := len(front.Points); n == 0 || lossOf(p, 1) < lossOf(front.Points[n-1], 1) {
			front.Points = append(front.Points, p)
		}
	}
	return front
}
