// Package export makes a table of tuned configurations from stored runs, and writes
// it as JSON, as a C header or through a template.
package export

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/sdk/lookup"
)

// A job's name is its target's, followed by the settings of its place in a matrix.
var (
	setting         = lazy.Regexp(`(?:^| )([\pL_][\pL\pN_]*)=`)
	executorSetting = lazy.Regexp(` executor=\S+`)
)

// TargetName is a job's name without its place in a matrix.
func TargetName(job string) string {
	if at := setting().FindStringIndex(job); at != nil && at[0] > 0 {
		return job[:at[0]]
	}
	return job
}

// point is one workload of a run.
type point struct {
	*Run
	index    int
	workload core.Workload
	// kernel and size place it in the table.
	kernel string
	size   []int64
}

func pointsOf(runs []*Run) (points []point) {
	for _, run := range runs {
		for i, workload := range run.workloads {
			points = append(points, point{Run: run, index: i, workload: workload})
		}
	}
	return points
}

// value is the winner's at this point.
func (p point) value() float64 {
	if p.index < len(p.Result.Workloads) {
		return p.Result.Workloads[p.index].Value
	}
	return p.Result.Best.Value
}

// layout says what each constant that sets a target's points apart is to the table.
type layout struct {
	// dimensions make a size. variants, such as a type, make kernels of their own, since
	// no other value is near to one.
	dimensions, variants []string
}

// layOut takes the given dimensions, or else finds them.
func layOut(points []point, given []string) (layout, error) {
	varied := variedConstants(points)
	isSize := func(name string) bool {
		return !slices.ContainsFunc(points, func(p point) bool { return p.extent(name) == 0 })
	}
	l := layout{dimensions: []string{}}
	if given != nil {
		// One list serves kernels that have different constants.
		for _, name := range given {
			if isSize(name) {
				l.dimensions = appendNew(l.dimensions, name)
			} else if slices.ContainsFunc(points, func(p point) bool { return p.has(name) }) {
				return l, core.BadInput("--size", "%s is not a positive integer in every run of %s", name, TargetName(points[0].Name))
			}
		}
	} else {
		for _, name := range slices.Concat(varied, problemConstants(points[0].workload.Target)) {
			if isSize(name) {
				l.dimensions = appendNew(l.dimensions, name)
			}
		}
	}
	if len(l.dimensions) > lookup.MaxDimensions {
		return l, core.BadInput("--size", "a size may have at most %d dimensions, and %s has %d", lookup.MaxDimensions, TargetName(points[0].Name), len(l.dimensions))
	}
	l.variants = slices.DeleteFunc(varied, func(name string) bool { return slices.Contains(l.dimensions, name) })
	return l, nil
}

func (l layout) place(p *point) {
	p.kernel, p.size = TargetName(p.Name)+executorSetting().FindString(p.Name), []int64{}
	for _, name := range l.variants {
		if p.has(name) {
			p.kernel += " " + name + "=" + p.workload.Target.Constants[name].Macro()
		}
	}
	for _, name := range l.dimensions {
		p.size = append(p.size, p.extent(name))
	}
}

func (p point) has(constant string) bool {
	_, ok := p.workload.Target.Constants[constant]
	return ok
}

// extent returns a constant that is a positive integer, or else 0.
func (p point) extent(constant string) int64 {
	value := p.workload.Target.Constants[constant]
	if n, ok := value.Int(); ok && value.Kind() == expr.KindInt {
		return max(n, 0)
	}
	return 0
}

// variedConstants lists those that a matrix or workloads set, in the pipeline's order,
// and then any others that have two values.
func variedConstants(points []point) (names []string) {
	first, differ := map[string]expr.Value{}, map[string]bool{}
	for _, p := range points {
		for _, match := range setting().FindAllStringSubmatch(p.Name+" "+p.workload.Name, -1) {
			if p.has(match[1]) {
				names = appendNew(names, match[1])
			}
		}
		for name, value := range p.workload.Target.Constants {
			if other, seen := first[name]; !seen {
				first[name] = value
			} else if !other.Equal(value) {
				differ[name] = true
			}
		}
	}
	return appendNew(names, slices.Sorted(maps.Keys(differ))...)
}

// problemConstants lists the names that a kernel's problem_size reads.
func problemConstants(target core.Target) (names []string) {
	if spec := kernel.SpecOf(target); spec != nil {
		for _, source := range spec.ProblemSize {
			if size, err := expr.Parse(source); err == nil {
				names = append(names, size.Names()...)
			}
		}
	}
	return names
}

func appendNew(list []string, names ...string) []string {
	for _, name := range names {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}

// patternsOf returns the patterns that a device's label falls under: its own, those of
// its architecture and its backend, and the empty one.
func patternsOf(label string) []lookup.Pattern {
	parts := strings.SplitN(strings.ToValidUTF8(label, "\ufffd"), "/", 3)
	var patterns []lookup.Pattern
	for n := len(parts); n >= 0; n-- {
		patterns = append(patterns, lookup.Pattern(regexp.QuoteMeta(strings.Join(parts[:n], "/"))))
	}
	return slices.Compact(patterns)
}
