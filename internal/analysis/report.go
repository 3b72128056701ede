package analysis

import (
	"cmp"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// The defaults of [Report.Suggest].
const (
	MostSuggestions = 10
	LeastGain       = 0.05
)

// Report is the analysis of a pipeline's jobs, or of an application.
type Report struct {
	Kernels []Kernel `json:"kernels"`
	// Suggestions are the findings worth acting on, the most rewarding first. In an
	// application their gains are shares of all its kernels' time.
	Suggestions []Finding `json:"suggestions"`

	candidates []Finding
	leastGain  float64
}

// Kernel is the analysis of one kernel.
type Kernel struct {
	Name   string        `json:"name"`
	Device string        `json:"device,omitempty"`
	Config *space.Config `json:"config,omitempty"`
	// Launches, TotalMS and Share are set in an application. The figures below are then
	// those of the longest launch.
	Launches int64   `json:"launches,omitempty"`
	TotalMS  float64 `json:"total_ms,omitempty"`
	Share    float64 `json:"share,omitempty"`

	// Bottleneck is empty if nothing tells it. Verdict says why, either way.
	Bottleneck string        `json:"bottleneck,omitempty"`
	Verdict    string        `json:"verdict"`
	Roofline   *Roofline     `json:"roofline,omitempty"`
	Profile    *core.Profile `json:"profile,omitempty"`
	Default    *core.Profile `json:"default_profile,omitempty"`
	// Findings holds all, however small. Their gains are shares of this kernel's time.
	Findings []Finding `json:"findings"`
	// Effects are on the Objective.
	Objective string   `json:"objective,omitempty"`
	Effects   []Effect `json:"effects,omitempty"`
}

// Finding is something that costs time, and what to do about it.
type Finding struct {
	Kind     string `json:"kind"`
	Kernel   string `json:"kernel"`
	Evidence string `json:"evidence"`
	Action   string `json:"action"`
	// Gain is the share of the time that could be saved at best, and Method how that was estimated.
	Gain   float64 `json:"gain"`
	Method string  `json:"method"`
	Effort Effort  `json:"effort"`
}

// Effort is how much work an action takes.
type Effort string

// The efforts: a changed number, a changed loop, and a changed layout or design.
const (
	Low    Effort = "low"
	Medium Effort = "medium"
	High   Effort = "high"
)

func (f Finding) reward() float64 {
	return f.Gain / map[Effort]float64{Low: 1, Medium: 2, High: 4}[f.Effort]
}

func byReward(a, b Finding) int { return cmp.Compare(b.reward(), a.reward()) }

// Suggest picks the suggestions, leaving out those that gain less than leastGain.
func (r *Report) Suggest(leastGain float64) {
	worthy := slices.DeleteFunc(append([]Finding{}, r.candidates...), func(f Finding) bool { return f.Gain < leastGain })
	slices.SortStableFunc(worthy, byReward)
	r.Suggestions, r.leastGain = worthy[:min(len(worthy), MostSuggestions)], leastGain
}

func newKernel(name string, profile *core.Profile) Kernel {
	k := Kernel{Name: name, Profile: profile, Roofline: RooflineOf(profile), Findings: []Finding{}}
	s := subjectOf(name, profile)
	k.Bottleneck, k.Verdict = s.bottleneck()
	// With no rates, the counters still tell how near the roofs are.
	if l := s.load(); k.Roofline == nil && s.counted() {
		if k.Roofline = (&Roofline{Roof: Memory, Share: l.memory}); l.compute > l.memory {
			k.Roofline = &Roofline{Roof: Compute, Share: l.compute}
		}
	}
	return k
}

// OfResults analyzes the winner of each job that has one.
func OfResults(results []core.Result) *Report {
	r := &Report{Kernels: []Kernel{}}
	for _, result := range results {
		if result.Best == nil {
			continue
		}
		k := newKernel(result.Name, cmp.Or(result.Best.Profile, &core.Profile{Missing: map[string]string{
			core.WholeProfile: "the profiler is switched off, or the job is not a [kernel]",
		}}))
		k.Device, k.Config = result.Device, &result.Best.Config
		k.Objective, k.Effects = result.Objective, Effects(result.Trials, result.Maximize)
		if result.Default != nil && result.Default.Config.Key() != result.Best.Config.Key() {
			k.Default = result.Default.Profile
		}
		k.Findings = append(k.Findings, slices.Concat(subjectOf(k.Name, k.Profile).findings(), edges(result))...)
		slices.SortStableFunc(k.Findings, byReward)
		r.Kernels, r.candidates = append(r.Kernels, k), append(r.candidates, k.Findings...)
	}
	return r
}
