package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/internal/regress"
)

const (
	// mostFiles is how many changed files are named, and mostLevels how many records are drawn.
	mostFiles  = 8
	mostLevels = 40
	// longSetting is the length past which a changed setting is only named.
	longSetting = 200
)

// Baseline says what was saved.
func Baseline(w io.Writer, style Style, b regress.Baseline, verified bool, path string) {
	s := &sheet{Style: style, lines: []string{style.bold(cleanLine(b.Name)) + " on " + cleanLine(b.Device), ""}}
	s.add("Baseline", configText(b.Config))
	s.add("Measured", fmt.Sprintf("%s  (%s)", objective(b.Objective).named(b.Record().Value), Count(len(b.Values), "sample")))
	if !verified {
		s.add("Verified", style.warning("UNVERIFIED"))
	}
	s.add("File", cleanLine(path))
	writeLines(w, append(s.lines, ""))
}

// Regression shows a comparison with a baseline.
func Regression(w io.Writer, style Style, c regress.Comparison) {
	of := objective(c.Objective)
	s := &sheet{Style: style, lines: []string{style.bold(cleanLine(c.Name)) + " on " + cleanLine(c.Device), ""}}
	s.add("Verdict", style.grade(c.Grade))
	s.add("Change", fmt.Sprintf("%s  (95%% interval %+.1f%% to %+.1f%%, %s)",
		worse(c.Change.Estimate), 100*c.Change.Interval[0], 100*c.Change.Interval[1], chance(c.Change.P)))
	method := "against the stored samples"
	if c.Interleaved {
		method = "in turn with the baseline, built again"
	}
	s.add("Today", fmt.Sprintf("%s  (%s, %s)", of.named(c.Value), Count(c.Samples, "sample"), method))
	s.add("Baseline", fmt.Sprintf("%s  (%s when saved, %s)", of.named(c.Baseline), of.value(c.Saved.Value), moment(date(c.Saved.Time), c.Saved.Label)))
	s.add("Settings", configText(c.Config))
	if !c.Verified {
		s.add("Verified", style.warning("UNVERIFIED"))
	}
	if c.Unmet != "" {
		s.add("Misses", style.bad(cleanLine(c.Unmet)))
	}
	s.add("Changed", differences(c.Differences)...)
	s.add("History", trend(c.Trend)...)
	for _, note := range c.Notes {
		s.add("Note", cleanLine(note))
	}
	writeLines(w, append(s.lines, ""))
}

func (s Style) grade(grade regress.Grade) string {
	switch {
	case grade.Fails():
		return s.bad(string(grade) + " regression")
	case grade == regress.Minor:
		return s.warning("minor regression")
	}
	return s.good(string(grade))
}

func worse(share float64) string {
	if share < 0 {
		return fmt.Sprintf("%.1f%% better", -100*share)
	}
	return fmt.Sprintf("%.1f%% worse", 100*share)
}

func chance(p float64) string {
	if p < 0.001 {
		return "p < 0.001"
	}
	return fmt.Sprintf("p = %.3f", p)
}

func moment(when, label string) string {
	if label == "" {
		return when
	}
	return when + " at " + cleanLine(label)
}

// digest matches a value that tells a reader nothing but that it changed.
var digest = lazy.Regexp(`^"?[0-9a-f]{24,}"?$`)

func differences(all []regress.Difference) []string {
	var lines, files []string
	text := func(value any) string {
		switch value := value.(type) {
		case float64:
			return figure(value)
		case string:
			return cleanLine(value)
		}
		return "none"
	}
	for _, d := range all {
		name, before, after := cleanLine(d.Name), text(d.Before), text(d.After)
		switch {
		case d.Kind == regress.KindFile:
			files = append(files, name)
		case len(before)+len(after) > longSetting && d.Kind == regress.KindSetting || digest().MatchString(before):
			lines = append(lines, name)
		default:
			lines = append(lines, fmt.Sprintf("%s: %s → %s", name, before, after))
		}
	}
	slices.Sort(files)
	files = slices.Compact(files)
	if more := len(files) - mostFiles; more > 0 {
		files = append(files[:mostFiles], "and "+comma(more)+" more")
	}
	return append(fill(files), lines...)
}

func trend(t *regress.Trend) []string {
	if t == nil {
		return nil
	}
	lines := []string{fmt.Sprintf("%s  %s since %s, %s a run on average",
		sparkline(t.Levels[max(0, len(t.Levels)-mostLevels):]), Count(len(t.Levels), "run"), date(t.Since), worse(t.Slope))}
	for _, shift := range t.Shifts {
		lines = append(lines, fmt.Sprintf("%s from run %d, %s", worse(shift.Change), shift.Index+1, moment(date(shift.Time), shift.Label)))
	}
	return lines
}

// sparkline spans at least a tenth of the lowest level, so that noise looks flat.
func sparkline(levels []float64) string {
	bars := []rune("▁▂▃▄▅▆▇█")
	low := slices.Min(levels)
	span := max(slices.Max(levels)-low, low/10)
	var line strings.Builder
	for _, level := range levels {
		line.WriteRune(bars[int((level-low)/span*float64(len(bars)-1)+0.5)])
	}
	return line.String()
}
