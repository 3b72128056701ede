package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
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
}

type summary struct {
	sheet
	Context
	result    core.Result
	objective objective
}

// Summary writes how a job ended.
func Summary(w io.Writer, style Style, result core.Result, context Context) {
	s := summary{sheet{Style: style}, context, result, objective(result.Objective)}
	s.lines = []string{style.title(result.Name, result.Device), ""}
	s.winner()
	s.add("Workloads", s.workloads()...)
	s.add("Warning", s.warnings()...)
	s.lines = append(s.lines, "")
	s.add("Trials", s.trials()...)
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

func (s *summary) winner() {
	best := s.result.Best
	if best == nil {
		s.add("Winner", s.bad("none"))
		return
	}
	label := "Winner"
	if !s.decided() {
		label = "Best yet"
	}
	s.add(label, s.good(s.bold(flags(best.Config))))

	label, spread := "Objective", "95% interval"
	if s.objective.isTime() {
		label = "Time"
	}
	if best.Samples < 6 {
		spread = "range"
	}
	s.add(label, s.bold(s.objective.named(best.Value))+
		s.dim(fmt.Sprintf("  (%s %s, %s)", spread, s.objective.interval(best.Standing), Count(best.Samples, "sample"))))
	s.add("Speed-up", s.speedup()...)
	s.add("Metrics", s.metrics()...)
	s.add("Ties", s.ties()...)
	s.add("Verified", s.verification())
	if s.Space != nil && !s.Only {
		s.add("At edge", edges(s.Space, best.Config)...)
	}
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
	}
	lines := make([]string, len(ties))
	for i, tie := range ties {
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

func (s *summary) verification() string {
	if !s.result.Best.Verified {
		return s.warning(s.bold("UNVERIFIED")) + ": nothing checked its output"
	}
	switch s.result.Reference {
	case core.ReferenceDefault:
		if s.result.Grouped {
			return "against the first output of its group"
		}
		return "against the default configuration's output"
	case core.ReferenceFunction:
		return "against the reference function"
	}
	return "against the expected values"
}

func (s *summary) workloads() []string {
	if len(s.result.Workloads) == 0 {
		return nil
	}
	var rows [][]string
	for _, w := range s.result.Workloads {
		rows = append(rows, []string{
			cleanLine(w.Name), s.objective.value(w.Value), fmt.Sprintf("%.1f%%", 100*w.Loss),
			s.objective.value(w.BestValue), configText(w.Best),
		})
	}
	return s.table([]string{"case", "winner", "loss", "own best", "with"}, rows)
}

func (s *summary) warnings() []string {
	var lines []string
	warn := func(when bool, text string) {
		if when {
			lines = append(lines, s.warning(text))
		}
	}
	r := s.result
	warn(r.Best != nil && !s.decided(), "stopped before the finals, so these figures are rough")
	warn(r.Contended, "contended: another process on the device may have skewed timings")
	warn(r.Throttled > 0, "the device was throttled in "+Count(r.Throttled, "run")+" that had to be kept")
	warn(r.Retried > 0, Count(r.Retried, "throttled run")+" discarded and repeated")
	warn(r.Unsettled && !r.Interrupted, "a second run retries trials that lacked time, memory or a file")
	for _, note := range r.Notes {
		warn(true, cleanLine(note))
	}
	return lines
}

func (s *summary) trials() []string {
	var counts tally
	for _, trial := range s.result.Trials {
		counts.add(trial)
	}
	if counts.total == 0 {
		return []string{"none finished"}
	}
	text := comma(counts.total)
	if s.Space != nil && s.Space.Listed() {
		text += " of " + comma(s.Space.Len())
	}
	if s.result.CacheHit {
		counts.cached = 0
	}
	lines := []string{text + ": " + counts.text(s.Style)}
	for _, line := range fill(counts.notes()) {
		lines = append(lines, s.dim(line))
	}
	return lines
}

func (s *summary) failures() []string {
	causes := core.ExplainFailures(s.result.Trials)
	var lines []string
	for i, cause := range causes {
		if i == mostCauses {
			return append(lines, s.more(len(causes)-i))
		}
		head := s.status(cause.Status, comma(cause.Count)+" "+statusText(cause.Status))
		if cause.Param != "" {
			head += " where " + s.bold(cleanLine(cause.Param)) + " is " + valueList(cause)
		}
		lines = append(lines, head)
		if failure := cause.Example.Failure; failure != nil {
			lines = append(lines, "  "+cleanLine(failure.Message))
		}
		if s.Reproduce != nil {
			lines = append(lines, "  "+s.dim(cleanLine(s.Reproduce(cause.Example.Config))))
		}
	}
	return lines
}

func valueList(cause core.Cause) string {
	const most = 8
	words := make([]string, len(cause.Values))
	for i, value := range cause.Values {
		words[i] = cleanLine(value.String())
	}
	if len(words) > most {
		words = append(words[:most-1], comma(len(words)-most+1)+" others")
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
	return strings.Join(words, "")
}

func (s *summary) spent() []string {
	spent := s.result.Spent
	if s.result.CacheHit {
		return []string{"nothing: answered from the cache"}
	}
	total := seconds(spent.TotalS)
	if spent.WaitS >= 0.05 {
		total += ", and " + seconds(spent.WaitS) + " waiting for other tunerd processes"
	}
	return []string{total, s.dim(fmt.Sprintf("builds %s, measuring %s, finals %s, strategy %s",
		seconds(spent.BuildS), seconds(spent.MeasureS), seconds(spent.FinalsS), seconds(spent.StrategyS)))}
}

// logs adds each failure's whole output.
func (s *summary) logs() {
	for _, trial := range s.result.Trials {
		if failure := trial.Failure; failure != nil {
			s.lines = append(s.lines, "", s.firstLine(trial))
			if log := strings.TrimSpace(Clean(failure.Log)); log != "" {
				s.lines = append(s.lines, log)
			}
		}
	}
}

// firstLine says how a failed trial ended.
func (s Style) firstLine(trial core.Trial) string {
	return s.status(trial.Status, statusText(trial.Status)) + " with " + configText(trial.Config) + ": " + cleanLine(trial.Failure.Message)
}
