package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/command"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/core/stats"
	"github.com/tunerd/tunerd/sdk/lookup"
)

// Options shape a table.
type Options struct {
	// Size names the constants that make a size, in order. Nil has them found.
	Size []string
	// AllowStale keeps the winners of older sources, and marks them.
	AllowStale bool
	// History holds every run of the caches, finished or not, the one used last first. It
	// shows which sources are older, for runs that no pipeline has checked.
	History []core.Run
	// Warn is told of every run that is left out, stale or unverified.
	Warn func(message string)
}

type builder struct {
	Options
	records map[*Run]*record
}

func (b *builder) warn(format string, args ...any) { b.Warn(fmt.Sprintf(format, args...)) }

// Build makes a table of runs with their trials, given the newest first.
func Build(runs []Run, options Options) (*lookup.Table, error) {
	b := &builder{Options: options, records: map[*Run]*record{}}
	table := lookup.Table{Version: lookup.Version}
	for _, runs := range groupBy(b.withWinners(runs), func(run *Run) string { return TargetName(run.Name) }) {
		kernels, err := b.kernelsOf(runs)
		if err != nil {
			return nil, err
		}
		table.Kernels = append(table.Kernels, kernels...)
	}
	if len(table.Kernels) == 0 {
		return nil, core.BadInput("", "no winner is left to export")
	}
	for _, name := range b.Size {
		if !slices.ContainsFunc(table.Kernels, func(k *lookup.Kernel) bool { return slices.Contains(k.Dimensions, name) }) {
			return nil, core.BadInput("--size", "no run has a constant named %q", name)
		}
	}
	// Every output is made from what a reader of the JSON would see.
	text, err := json.Marshal(table)
	if err != nil {
		return nil, err
	}
	return lookup.Parse(text)
}

// groupBy returns groups in the order of their keys, and keeps the order within each.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	byKey := map[string][]T{}
	for _, item := range items {
		k := key(item)
		byKey[k] = append(byKey[k], item)
	}
	for _, k := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[k])
	}
	return groups
}

// kernelsOf returns a kernel for each variant of one target.
func (b *builder) kernelsOf(runs []*Run) (kernels []*lookup.Kernel, err error) {
	if runs, err = b.current(runs); len(runs) == 0 {
		return nil, err
	}
	points := pointsOf(runs)
	layout, err := layOut(points, b.Size)
	if err != nil {
		return nil, err
	}
	for i := range points {
		layout.place(&points[i])
	}
	var shipped []point
	for _, rivals := range groupBy(points, func(p point) string { return fmt.Sprintf("%q %q %d", p.kernel, p.Device, p.size) }) {
		shipped = append(shipped, b.choose(rivals))
	}
	for _, run := range runs {
		if slices.ContainsFunc(shipped, func(p point) bool { return p.Run == run }) {
			b.caution(run)
		}
	}
	for _, points := range groupBy(shipped, func(p point) string { return p.kernel }) {
		result := points[0].Result
		kernels = append(kernels, &lookup.Kernel{
			Name: points[0].kernel, Dimensions: layout.dimensions, Objective: result.Objective, Maximize: result.Maximize,
			Entries: b.entries(points),
		})
	}
	return kernels, nil
}

func (b *builder) caution(run *Run) {
	if run.Outdated != "" {
		b.warn("the winner of %s is stale: %s", run, run.Outdated)
	}
	if command.InPlace(run.workloads[0].Target) {
		b.warn(`%s has no "inputs", so nothing shows whether the program has changed since`, run)
	}
	if !run.Result.Best.Verified {
		b.warn("the winner of %s is UNVERIFIED", run)
	}
	if i := slices.IndexFunc(b.History, run.beatenBy); i >= 0 && !run.ByID {
		b.warn("the winner of %s is worse than that of run %d, which is not the newest; if that one still suits, export it by its id", run, b.History[i].ID)
	}
}

// beatenBy reports whether another search under the same conditions, such as a longer one, found a clearly better winner.
func (r *Run) beatenBy(other core.Run) bool {
	const clearly = 1.05
	if other.Scope != r.Scope || other.Family != r.Family || other.Result == nil || other.Result.Best == nil {
		return false
	}
	mine, theirs := r.Result.Best, other.Result.Best
	return theirs.Config.Key() != mine.Config.Key() && stats.TimesWorse(r.loss(mine.Value), r.loss(theirs.Value)) > clearly
}

// choose takes one of the runs that tuned a kernel for the same device and size.
func (b *builder) choose(rivals []point) point {
	flaws := func(p point) []bool { return []bool{p.Outdated != "", !p.Result.Best.Verified, len(p.workloads) > 1} }
	best := rivals[0]
	for _, p := range rivals[1:] {
		// Values compare only if they were measured under the same conditions.
		if mine, theirs := flaws(p), flaws(best); slices.Equal(mine, theirs) {
			if p.Scope == best.Scope && p.loss(p.Result.Best.Value) < p.loss(best.Result.Best.Value) {
				best = p
			}
		} else if slices.CompareFunc(mine, theirs, falseFirst) < 0 {
			best = p
		}
	}
	for _, p := range rivals {
		if p.Scope != best.Scope {
			b.warn("%s and %s tuned the same size; the table takes the first", best.Run, p.Run)
		}
	}
	return best
}

func falseFirst(a, b bool) int {
	number := map[bool]int{true: 1}
	return number[a] - number[b]
}

// entries gives each tuned device its winners, and each wider pattern a fallback for
// every size that was tuned under it.
func (b *builder) entries(points []point) (entries []lookup.Entry) {
	own, under := map[lookup.Pattern][]point{}, map[lookup.Pattern][]point{}
	for _, p := range points {
		patterns := patternsOf(p.Device)
		own[patterns[0]] = append(own[patterns[0]], p)
		for _, pattern := range patterns {
			under[pattern] = append(under[pattern], p)
		}
	}
	for pattern, points := range under {
		if own[pattern] != nil {
			points = own[pattern]
		}
		for _, points := range groupBy(points, func(p point) string { return fmt.Sprint(p.size) }) {
			entry := b.entry(points)
			if entry.Device = pattern; own[pattern] != nil {
				entry.Value = new(points[0].value())
			}
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b lookup.Entry) int {
		return cmp.Or(depth(b.Device)-depth(a.Device), cmp.Compare(a.Device, b.Device), slices.Compare(a.Size, b.Size))
	})
	return entries
}

func depth(pattern lookup.Pattern) int {
	if pattern == "" {
		return 0
	}
	return 1 + strings.Count(string(pattern), "/")
}

// entry serves the devices of some points, which share a size.
func (b *builder) entry(points []point) lookup.Entry {
	// An older source has no say where the current one was measured.
	if current := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return p.Outdated != "" }); len(current) > 0 {
		points = current
	}
	winner := points[0].Result.Best
	choice := candidate{config: winner.Config, ran: points, verified: winner.Verified}
	if len(points) > 1 {
		choice = b.compromise(points)
	}
	entry := lookup.Entry{Size: points[0].size, Config: stored(choice.config), Verified: choice.verified, Stale: points[0].Outdated != ""}
	for _, p := range choice.ran {
		entry.MeasuredOn = append(entry.MeasuredOn, p.Device)
	}
	return entry
}

// stored and [Config] convert between the two types, whose JSON is the same and always valid.
func stored(config space.Config) (c lookup.Config) {
	text, _ := config.MarshalJSON()
	_ = c.UnmarshalJSON(text)
	return c
}

// Config returns an entry's parameters in order.
func Config(entry *lookup.Entry) (c space.Config) {
	text, _ := entry.Config.MarshalJSON()
	_ = c.UnmarshalJSON(text)
	return c
}
