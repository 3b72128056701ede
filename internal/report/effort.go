package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
)

// hintLines says what a search started warm from, if it did.
func hintLines(sources []core.HintSource) []string {
	lines := make([]string, len(sources))
	for i, source := range sources {
		lead := "and"
		if i == 0 {
			lead = "started warm from"
		}
		lines[i] = cleanLine(fmt.Sprintf("%s %s of %s on %s", lead, Count(source.Trials, "trial"), source.Name, source.Device))
	}
	return lines
}

func (s *summary) tally() (counts tally) {
	for _, trial := range s.result.Trials {
		counts.add(trial)
	}
	return counts
}

func (s *summary) trials() []string {
	counts := s.tally()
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
	causes := explainFailures(s.result.Trials)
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
		if s.Reproduce != nil && !s.replayed() {
			lines = append(lines, "  "+s.dim(cleanLine(s.Reproduce(cause.Example.Config))))
		}
	}
	return lines
}

// explainFailures counts a run that was stopped early as one that worked, as it did until then.
func explainFailures(trials []core.Trial) []core.Cause {
	if !slices.ContainsFunc(trials, failed) {
		return nil
	}
	for i, copied := 0, false; i < len(trials); i++ {
		if ShownStatus(&trials[i]) == statusOutrun {
			if !copied {
				trials, copied = slices.Clone(trials), true
			}
			trials[i].Status = core.StatusOK
		}
	}
	return core.ExplainFailures(trials)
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
	switch spent {
	case core.Spent{}:
		return nil
	case core.Spent{TotalS: spent.TotalS}:
		return []string{total}
	}
	parts := fmt.Sprintf("builds %s, measuring %s, finals %s", seconds(spent.BuildS), seconds(spent.MeasureS), seconds(spent.FinalsS))
	if s.replayed() {
		return []string{total + " of modelled time", s.dim(parts), s.dim("not charged: " + seconds(spent.StrategyS) + " in the strategy")}
	}
	if spent.WaitS >= 0.05 {
		total += ", and " + seconds(spent.WaitS) + " waiting for other tunerd processes"
	}
	return []string{total, s.dim(parts + ", strategy " + seconds(spent.StrategyS))}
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
	return s.verdict(trial) + " with " + configText(trial.Config) + ": " + cleanLine(trial.Failure.Message)
}
