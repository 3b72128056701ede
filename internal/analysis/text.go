package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tunerd/tunerd/core"
)

const (
	// shownKernels and shownEffects bound the text. JSON has them all.
	shownKernels = 12
	shownEffects = 8
	// mattersFrom is the least share of the variance that is worth a line.
	mattersFrom = 0.02

	pageWidth, labelWidth = 110, 14
)

// page lays out labelled paragraphs.
type page struct{ strings.Builder }

func (p *page) add(label string, paragraphs ...string) {
	for _, paragraph := range paragraphs {
		line, indent := "", ""
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && labelWidth+len(line)+len(word) >= pageWidth {
				fmt.Fprintf(p, "%-*s%s\n", labelWidth, "  "+label, indent+line[1:])
				label, line, indent = "", "", "  "
			}
			line += " " + word
		}
		if line != "" {
			fmt.Fprintf(p, "%-*s%s\n", labelWidth, "  "+label, indent+line[1:])
			label = ""
		}
	}
}

// Text returns the report for a terminal. Names in it are as the user gave them.
func (r *Report) Text() string {
	var p page
	for i, k := range r.Kernels {
		if i == shownKernels && k.Launches > 0 {
			fmt.Fprintf(&p, "%d shorter kernels are left out; --json has them.\n\n", len(r.Kernels)-i)
			break
		}
		k.write(&p)
		p.WriteString("\n")
	}
	if len(r.Suggestions) == 0 {
		fmt.Fprintf(&p, "No suggestion would gain %s or more, as far as these figures show.\n", percent(r.leastGain))
	} else {
		p.WriteString("Suggestions\n")
	}
	for i, f := range r.Suggestions {
		name := f.Kernel
		if f.Kind != "fusion" {
			name = shortName(name)
		}
		fmt.Fprintf(&p, "\n%d. %s: %s, up to %s gained, %s effort\n", i+1, name, strings.ReplaceAll(f.Kind, "_", " "), percent(f.Gain), f.Effort)
		p.add("Do", f.Action+".")
		p.add("Evidence", f.Evidence)
		p.add("Estimate", f.Method)
	}
	return p.String()
}

func (k Kernel) write(p *page) {
	s := subjectOf(k.Name, k.Profile)
	if p.WriteString(k.Name); k.Device != "" {
		p.WriteString(" on " + k.Device)
	}
	p.WriteString("\n")
	if k.Config != nil {
		p.add("Config", k.Config.String())
	}
	if k.Launches > 0 {
		total := fmt.Sprintf("%d, with %s of the application's kernel time", k.Launches, percent(k.Share))
		if k.Launches > 1 {
			total += "; the figures are those of the longest"
		}
		p.add("Launches", total)
	}
	if k.Bottleneck == "" {
		p.add("Bottleneck", "unknown: "+k.Verdict)
	} else {
		p.add("Bottleneck", k.Bottleneck+": "+k.Verdict)
	}
	p.add("Roofline", k.Roofline.text(s.Facts[core.FactPrecision])...)
	shown := map[string]bool{}
	for _, row := range rows {
		p.add(row.label, s.phrases(row.figures, subjectOf(k.Name, k.Default), shown))
	}
	p.add("Other", s.others(shown))
	p.add("Parameters", effectsText(k.Objective, k.Effects)...)
	var findings []string
	for _, f := range k.Findings {
		findings = append(findings, f.Evidence)
	}
	p.add("Findings", findings...)
	p.add("Missing", s.missing(k.Launches > 0)...)
}

func (r *Roofline) text(precision string) (lines []string) {
	if r == nil {
		return nil
	}
	under := func(rate, peak float64, unit, note string) {
		if line := figure(rate) + " " + unit; rate > 0 && peak > 0 {
			lines = append(lines, fmt.Sprintf("%s, %s of the peak of %s%s", line, percent(rate/peak), figure(peak), note))
		} else if rate > 0 {
			lines = append(lines, line+note)
		}
	}
	var estimate, about string
	if r.Estimated {
		about = "an estimated "
		estimate = " (an estimate from the arguments' sizes; state bytes in [kernel])"
	}
	if precision != "" {
		precision = " in " + precision
	}
	under(r.Bandwidth, r.PeakBandwidth, "GB/s", estimate)
	under(r.Gflops, r.PeakGflops, "GFLOP/s", precision)
	if lines == nil {
		return []string{fmt.Sprintf("at %s of the %s roof", percent(r.Share), r.Roof)}
	} else if r.Intensity > 0 && r.Ridge > 0 {
		lines = append(lines, about+fmt.Sprintf("%s FLOP a byte, under the %s roof; the roofs meet at %s", figure(r.Intensity), r.Roof, figure(r.Ridge)))
	}
	return lines
}

// rows lists the figures to show, as a name and then a format for it. Those that end in
// "%%" are shares.
var rows = []struct {
	label   string
	figures []string
}{
	{"Time", []string{core.MetricTime, "%s ms"}},
	{"Build", []string{core.MetricRegisters, "%s registers", core.MetricSpillBytes, "%s bytes spilled", core.MetricSharedMemory, "%s bytes of shared memory"}},
	{"Launch", []string{core.MetricBlocks, "%s blocks", core.MetricBlockThreads, "%s threads in each", core.MetricWaves, "%s waves"}},
	{"Occupancy", []string{core.MetricAchievedOccupancy, "achieved %s%%", core.MetricOccupancy, "theoretical %s%%"}},
	{"Memory", []string{
		core.MetricL1HitRate, "L1 hits %s%%", core.MetricL2HitRate, "L2 hits %s%%", core.MetricLoadSectors, "%s sectors a load",
		core.MetricStoreSectors, "%s sectors a store", core.MetricBankConflicts, "%s bank conflicts", core.MetricDRAMBandwidth, "DRAM %s GB/s",
	}},
	{"Warps", []string{core.MetricWarpEfficiency, "efficiency %s%%"}},
	{"Mix", []string{
		core.MetricMix + "fp16", "fp16 %s%%", core.MetricMix + "fp32", "fp32 %s%%", core.MetricMix + "fp64", "fp64 %s%%",
		core.MetricMix + "integer", "integer %s%%", core.MetricMix + "conversion", "conversion %s%%",
		core.MetricMix + "memory", "memory %s%%", core.MetricMix + "control", "control %s%%",
	}},
	{"Energy", []string{
		core.MetricEnergy, "%s mJ a run", core.MetricPower, "%s W", core.MetricSMClock, "SMs at %s MHz", core.MetricMemoryClock, "memory at %s MHz",
	}},
}

// inOtherWords holds the figures that the verdict, the roofline or a finding speaks of.
var inOtherWords = []string{
	core.MetricBytes, core.MetricFlops, core.MetricEstimatedBytes, core.MetricBandwidth, core.MetricGflops, core.MetricEstimatedBandwidth,
	core.MetricPeakBandwidth, core.MetricPeakGflops, core.MetricCountedGflops, core.MetricDRAMRead, core.MetricDRAMWritten,
	core.MetricSMUtilization, core.MetricDRAMUtilization, core.MetricCacheUtilization,
	core.MetricLoadEfficiency, core.MetricStoreEfficiency, core.MetricLocalShare, core.MetricSharedWavefronts,
}

// phrases gives the figures that the subject has, each with the default's if that differs.
func (s subject) phrases(figures []string, base subject, shown map[string]bool) string {
	var phrases []string
	for pair := range slices.Chunk(figures, 2) {
		name, format := pair[0], pair[1]
		text := func(of subject) string {
			if strings.HasSuffix(format, "%%") {
				return strings.TrimSuffix(percent(of.Metrics[name]), "%")
			}
			return figure(of.Metrics[name])
		}
		if _, shown[name] = s.Metrics[name]; !shown[name] {
			continue
		}
		phrase := fmt.Sprintf(format, text(s))
		if _, known := base.Metrics[name]; known && text(base) != text(s) {
			phrase += " (default " + text(base) + ")"
		}
		if limiter := s.Facts[core.FactOccupancyLimiter]; name == core.MetricOccupancy && limiter != "" && s.Metrics[name] < 1 {
			phrase += ", limited by " + limiterText(limiter)
		}
		phrases = append(phrases, phrase)
	}
	return strings.Join(phrases, ", ")
}

// others gives what a profiler of the user's own found.
func (s subject) others(shown map[string]bool) string {
	var phrases []string
	for _, name := range slices.Sorted(maps.Keys(s.Metrics)) {
		if !shown[name] && !slices.Contains(inOtherWords, name) {
			phrases = append(phrases, name+" = "+figure(s.Metrics[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Facts)) {
		if name != core.FactOccupancyLimiter && name != core.FactPrecision {
			phrases = append(phrases, name+" = "+s.Facts[name])
		}
	}
	return strings.Join(phrases, ", ")
}

// missing gives each reason once, after the first few figures that it is for.
func (s subject) missing(exported bool) (lines []string) {
	const named = 4
	byReason := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.Missing)) {
		byReason[s.Missing[name]] = append(byReason[s.Missing[name]], name)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		names := byReason[reason]
		if len(names) > named+1 {
			names = append(names[:named], fmt.Sprintf("and %d more", len(names)-named))
		}
		lines = append(lines, strings.Join(names, ", ")+": "+reason)
	}
	if _, known := s.Metrics[core.MetricSharedWavefronts]; exported && (!known || s.Missing[core.MetricWaves] != "") {
		lines = append(lines, `"ncu --set full --csv --page raw" exports the most`)
	}
	return lines
}

func effectsText(objective string, effects []Effect) (lines []string) {
	var slight []string
	for i, e := range effects {
		if i >= shownEffects || e.Share < mattersFrom {
			slight = append(slight, e.Parameter)
			continue
		}
		byMedian := func(a, b Level) int { return cmp.Compare(a.Median, b.Median) }
		low, high := slices.MinFunc(e.Levels, byMedian), slices.MaxFunc(e.Levels, byMedian)
		lines = append(lines, fmt.Sprintf("%s explains %s of the variation in %s, with medians from %s (at %s) to %s (at %s)",
			e.Parameter, percent(e.Share), objective, figure(low.Median), low.Label, figure(high.Median), high.Label))
	}
	if len(slight) > shownEffects {
		slight = []string{fmt.Sprintf("%d others", len(slight))}
	}
	if caveat := Caveat(effects); caveat != "" {
		lines = append(lines, caveat)
	} else if slight != nil {
		lines = append(lines, "little effect: "+strings.Join(slight, ", "))
	}
	return lines
}

func percent(share float64) string {
	if share > 0 && share < 0.0995 {
		return fmt.Sprintf("%.2g%%", math.Round(1000*share)/10)
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// figure gives three significant digits, and all of a whole part.
func figure(x float64) string {
	if math.Abs(x) >= 100 && math.Abs(x) < 1e15 {
		return humanize.Commaf(math.Round(x))
	}
	return fmt.Sprintf("%.3g", x)
}
