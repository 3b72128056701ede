package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// How many lines a list may take. The JSON has them all.
const (
	mostTies   = 5
	mostCauses = 8
)

// Context is what a report needs beyond a job's result.
type Context struct {
	// Space may be nil. The summary then leaves out its size and edges.
	Space *space.Space
	// Reproduce returns a shell command that tries a configuration again. It may be nil.
	Reproduce func(space.Config) string
	// Only is set when a configuration was picked by hand. Every trial is then
	// shown, each failure with its log.
	Only bool
	// Combine is how several workloads make one value, if that is known.
	Combine core.Combine
	// Unclosed is set for a replay of an interrupted run's cache.
	Unclosed bool
	// NoMacros is set when parameters are not macros, so the winner is not given as flags.
	NoMacros bool
	// CommandLines returns a program's build and run, to paste. It may be nil, and either may be empty.
	CommandLines func(space.Config) (build, run string)

	// state is set for a report, which may be of a run that has no result.
	state State
}

type summary struct {
	sheet
	Context
	result    core.Result
	objective objective
}

func newSummary(style Style, result core.Result, context Context) *summary {
	return &summary{sheet{Style: style}, context, result, objective(result.Objective)}
}

// Summary writes how a job ended.
func Summary(w io.Writer, style Style, result core.Result, context Context) {
	s := newSummary(style, result, context)
	s.lines = []string{style.title(result.Name, result.Device), ""}
	s.winner()
	s.add("Workloads", s.workloads()...)
	s.add("Warning", s.warnings()...)
	s.lines = append(s.lines, "")
	s.add("Trials", s.trials()...)
	s.add("Hints", hintLines(result.Hints)...)
	if context.Only {
		s.add("", style.trialTable(s.objective, result.Trials)...)
	} else {
		s.add("Failures", s.failures()...)
	}
	s.add("Spent", s.spent()...)
	if context.Only {
		s.logs()
	}
	writeLines(w, s.lines)
}

func (s Style) title(name, device string) string {
	if device == "" {
		return s.bold(cleanLine(name))
	}
	return s.bold(cleanLine(name)) + " on " + cleanLine(device)
}

// decided reports whether the job got through its finals.
func (s *summary) decided() bool { return len(s.result.Finalists) > 0 }

func (s *summary) replayed() bool { return replay.Replayed(s.result.Device) }

var combinations = map[core.Combine]string{
	"":                  "over all workloads",
	core.CombineGeomean: "the weighted geometric mean of the workloads",
	core.CombineSum:     "the weighted sum of the workloads",
	core.CombineWorst:   "the worst of the workloads, after weighting",
}

func (s *summary) winner() {
	best := s.result.Best
	if best == nil {
		s.add("Winner", s.bad("none"))
		if s.state != "" {
			s.add("", s.whyNone())
		}
		return
	}
	label := "Winner"
	if !s.decided() {
		label = "Best yet"
	}
	text := flags(best.Config)
	if s.NoMacros {
		text = configText(best.Config)
	}
	s.add(label, s.good(s.bold(text)))
	if s.CommandLines != nil {
		build, run := s.CommandLines(best.Config)
		if build != "" {
			s.add("Build", cleanLine(build))
		}
		s.add("Run", cleanLine(run))
	}

	if label = "Objective"; s.objective.isTime() {
		label = "Time"
	}
	s.add(label, s.bold(s.objective.named(best.Value))+s.dim("  ("+s.basis()+")"))
	if len(s.result.Workloads) > 0 {
		s.add("", s.dim(combinations[s.Combine]))
	}
	if s.result.FinalsWorker != "" {
		s.add("", s.dim("measured on the worker "+cleanLine(s.result.FinalsWorker)))
	}
	s.add("Speed-up", s.speedup()...)
	s.add("Metrics", s.metrics()...)
	s.add("Ties", s.ties()...)
	s.add("Verified", s.verification())
	if s.Space != nil && !s.Only {
		s.add("At edge", edges(s.Space, best.Config)...)
	}
}

const onlyHints = "another tuner measured these trials, so they only serve as hints"

func (s *summary) whyNone() string {
	switch {
	case s.state == Imported:
		return onlyHints
	case len(s.result.Trials) == 0:
		return "no trial has finished"
	case s.tally().unmet > 0:
		return "no trial that worked meets the requirements"
	case s.tally().byStatus[core.StatusOK] > 0:
		return "the run stopped without one"
	}
	return "no trial has worked"
}

// basis says what the winner's figure rests on.
func (s *summary) basis() string {
	best, spread := s.result.Best, "95% interval"
	switch {
	case s.replayed():
		return "as recorded"
	case best.Samples == 0:
		return "as the search measured it"
	case best.Samples < 6:
		spread = "range"
	}
	return fmt.Sprintf("%s %s, %s", spread, s.objective.interval(best.Value, best.Interval), Count(best.Samples, "sample"))
}

func (s *summary) speedup() []string {
	best, plain := s.result.Best, s.result.Default
	if plain == nil {
		return nil
	}
	key := plain.Config.Key()
	if key == best.Config.Key() {
		return []string{"none: nothing beat the default"}
	}
	text := "the default gave " + s.objective.named(plain.Value)
	if best.Speedup != nil {
		text = s.bold(times(*best.Speedup)) + " over the default's " + s.objective.value(plain.Value)
	}
	if slices.ContainsFunc(best.Ties, func(tie space.Config) bool { return tie.Key() == key }) {
		text += ", which is within the noise"
	}
	return []string{text, s.dim("the default is " + configText(plain.Config))}
}

func (s *summary) metrics() []string {
	var parts []string
	metrics := s.result.Best.Metrics
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		switch metric := objective(name); {
		case metric == s.objective || metric.isTime() && s.objective.isTime() || strings.Contains(name, "/"):
		case metric.isTime():
			parts = append(parts, "time = "+metric.value(metrics[name]))
		default:
			parts = append(parts, metric.named(metrics[name]))
		}
	}
	return fill(parts)
}

func (s *summary) ties() []string {
	if !s.decided() {
		return nil
	}
	ties := s.result.Best.Ties
	if len(ties) == 0 {
		return []string{"none"}
	} else if s.state != "" {
		return s.tiesBesideFinalists()
	}
	lines := make([]string, len(ties))
	for i, tie := range ties[:min(len(ties), mostTies)] {
		lines[i] = configText(tie)
	}
	return s.shorten(lines, mostTies)
}

func (s Style) shorten(lines []string, most int) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most], s.more(len(lines)-most))
}

func (s Style) more(n int) string { return s.dim("and " + comma(n) + " more; --json has them all") }

// indexOf finds a configuration's trial, or returns -1.
func indexOf(trials []core.Trial, config space.Config) int {
	key := config.Key()
	for i := range trials {
		// Keys are dear, so values in the same order are compared first.
		other := trials[i].Config
		if !slices.EqualFunc(other.Values, config.Values, expr.Value.Equal) && slices.Equal(other.Names, config.Names) {
			continue
		}
		if other.Key() == key {
			return i
		}
	}
	return -1
}

func (s *summary) workloads() []string {
	if len(s.result.Workloads) == 0 {
		return nil
	}
	table := workloadTable(s.result)
	return s.table(table.Heading, table.Rows)
}

func workloadTable(result core.Result) Table {
	table, of := Table{Title: "Workloads", Heading: []string{"case", "with winner", "loss", "own best", "with"}}, objective(result.Objective)
	for _, w := range result.Workloads {
		table.Rows = append(table.Rows, []string{cleanLine(w.Name), of.value(w.Value), percent(w.Loss), of.value(w.BestValue), configText(w.Best)})
	}
	return table
}
