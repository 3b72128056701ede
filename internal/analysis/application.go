package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/nsight"
)

// OfApplication analyzes an application's kernels, the one that takes the most time first.
// Each launch is judged by itself, since a kernel may run at many sizes.
func OfApplication(launches []*nsight.Launch) *Report {
	type group struct {
		longest  *nsight.Launch
		launches int64
		time     float64
		savings  savings
	}
	weight := timeOf
	if !slices.ContainsFunc(launches, func(l *nsight.Launch) bool { return timeOf(l) > 0 }) {
		weight = func(l *nsight.Launch) float64 { return float64(l.Count) }
	}
	var groups []*group
	var total float64
	byName := map[string]*group{}
	for _, l := range launches {
		g := byName[l.Kernel]
		if g == nil {
			g = &group{longest: l}
			byName[l.Kernel], groups = g, append(groups, g)
		}
		if l.Profile.Metrics[core.MetricTime] > g.longest.Profile.Metrics[core.MetricTime] {
			g.longest = l
		}
		g.launches, g.time, total = g.launches+l.Count, g.time+weight(l), total+weight(l)
		for _, f := range subjectOf(l.Kernel, &l.Profile).findings() {
			g.savings.add(f, f.Gain*weight(l))
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(b.time, a.time) })

	r := &Report{}
	for _, g := range groups {
		k := newKernel(g.longest.Kernel, &g.longest.Profile)
		k.Launches, k.Share, k.Findings = g.launches, g.time/total, append(k.Findings, g.savings.over(g.time)...)
		if timeOf(g.longest) > 0 {
			k.TotalMS = g.time
		}
		for _, f := range k.Findings {
			if f.Gain *= k.Share; len(groups) > 1 {
				f.Method += "; times the kernel's " + percent(k.Share) + " of the application"
			}
			r.candidates = append(r.candidates, f)
		}
		r.Kernels = append(r.Kernels, k)
	}
	r.candidates = append(r.candidates, fusions(launches).over(total)...)
	return r
}

func timeOf(l *nsight.Launch) float64 { return l.Profile.Metrics[core.MetricTime] * float64(l.Count) }

// savings sums what each finding would save over many launches. The launch that would
// save the most gives the evidence.
type savings struct {
	index map[[2]string]int
	sums  []saving
}

type saving struct {
	Finding
	sum, most float64
	launches  int
}

func (s *savings) add(f Finding, saved float64) {
	key := [2]string{f.Kind, f.Kernel}
	i, seen := s.index[key]
	if !seen {
		if s.index == nil {
			s.index = map[[2]string]int{}
		}
		i, s.index[key], s.sums = len(s.sums), len(s.sums), append(s.sums, saving{Finding: f})
	}
	own := &s.sums[i]
	if own.sum, own.launches = own.sum+saved, own.launches+1; saved > own.most {
		own.Finding, own.most = f, saved
	}
}

// over returns the findings, with gains as shares of a time.
func (s *savings) over(time float64) (findings []Finding) {
	for _, own := range s.sums {
		if own.Gain = ratio(own.sum, time); own.launches > 1 {
			own.Method += fmt.Sprintf("; summed likewise over %d launches", own.launches)
		}
		findings = append(findings, own.Finding)
	}
	slices.SortStableFunc(findings, byReward)
	return findings
}

// fusions finds memory-bound kernels that follow each other on a stream.
func fusions(launches []*nsight.Launch) *savings {
	found := &savings{}
	last := map[string]*nsight.Launch{}
	for _, second := range launches {
		first := last[second.Queue]
		if last[second.Queue] = second; first == nil || first.ID < 0 || second.ID <= first.ID || first.Kernel == second.Kernel {
			continue
		}
		if f, saved := fuse(subjectOf(first.Kernel, &first.Profile), subjectOf(second.Kernel, &second.Profile)); saved > 0 {
			found.add(f, saved)
		}
	}
	return found
}

// fuse returns the milliseconds saved if what the first kernel writes and the second reads
// never went through DRAM.
func fuse(first, second subject) (f Finding, saved float64) {
	for _, s := range []subject{first, second} {
		if bottleneck, _ := s.bottleneck(); bottleneck != Memory {
			return f, 0
		}
	}
	f = Finding{
		Kind: "fusion", Kernel: shortName(first.name) + " + " + shortName(second.name), Effort: High,
		Evidence: fmt.Sprintf("they run one after the other, with DRAM at %s and %s of its limit", percent(first.load().memory), percent(second.load().memory)),
		Action:   "If the second reads what the first writes, fuse them, by hand or as a [graph]",
	}
	t1, t2 := first.get(core.MetricTime), second.get(core.MetricTime)
	moved := func(s subject) float64 { return s.get(core.MetricDRAMRead) + s.get(core.MetricDRAMWritten) }
	if passed := min(first.get(core.MetricDRAMWritten), second.get(core.MetricDRAMRead)); passed >= 0 {
		f.Method = fmt.Sprintf("the time to write and read again %s MB, the lesser of what the first writes and the second reads", figure(passed/1e6))
		return f, or(passed*(t1/moved(first)+t2/moved(second)), 0)
	}
	f.Method = "the shorter kernel's time, as if half of its traffic were passed between them and so moved twice"
	return f, or(min(t1, t2), 0)
}

// shortName leaves out a kernel's parameters.
func shortName(signature string) string {
	depth := 0
	for i := len(signature) - 1; i > 0 && strings.HasSuffix(signature, ")"); i-- {
		switch signature[i] {
		case ')':
			depth++
		case '(':
			if depth--; depth == 0 {
				return strings.TrimPrefix(signature[:i], "void ")
			}
		}
	}
	return signature
}
