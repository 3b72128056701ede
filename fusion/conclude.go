package fusion

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/fusion/planner"
	"github.com/tunerd/tunerd/fusion/report"
)

const slowestListed = 10

func primitivesOf(choices ...*planner.Choice) (primitives []*planner.Choice) {
	for _, choice := range choices {
		primitives = append(primitives, choice.Primitives()...)
	}
	return primitives
}

func bytesOf(choices ...*planner.Choice) (total int64) {
	for _, choice := range choices {
		for _, t := range slices.Concat(choice.Inputs, choice.Outputs) {
			total += t.Bytes()
		}
	}
	return total
}

// speedup compares kernels with their tuned primitives, if those were all measured.
func (t *tuning) speedup(choices ...*planner.Choice) *float64 {
	if ratio := t.time(primitivesOf(choices...)...) / t.time(choices...); ratio > 0 && !math.IsInf(ratio, 0) {
		return &ratio
	}
	return nil
}

func (t *tuning) describe(choice *planner.Choice, name string) report.Kernel {
	k := report.Kernel{
		Name: name, Pattern: string(choice.Pattern), Chain: chainOf(choice),
		Inputs: namesOf(choice.Inputs), Outputs: namesOf(choice.Outputs), Bytes: bytesOf(choice), Tuned: t.of[choice].Tuned,
	}
	if choice.Parts != nil {
		k.Speedup = t.speedup(choice)
	}
	return k
}

// conclude fills in the result, under the names that the graph has now.
func (t *tuning) conclude(v verdict) error {
	chosen := t.fastest(t.plan.Choices)
	unfused := primitivesOf(chosen...)
	r := &report.Report{
		Kernels: len(chosen), Speedup: t.speedup(chosen...), Time: t.time(chosen...), Verified: true,
		Operators: len(unfused), Bytes: bytesOf(chosen...), BytesSaved: bytesOf(unfused...) - bytesOf(chosen...),
		Patterns: t.patterns(chosen), Decisions: v.decisions, Others: []report.Kernel{},
	}
	if r.Speedup != nil {
		r.UnfusedTime = new(t.time(unfused...))
	}
	listed := map[*candidate]bool{}
	for _, l := range v.chosen {
		k := t.describe(l.Choice, l.name)
		r.Plan, r.Verified, listed[l.candidate] = append(r.Plan, k), r.Verified && k.Verified, true
		if l.Parts != nil {
			r.Groups, r.FusedOperators = r.Groups+1, r.FusedOperators+len(k.Chain)
		}
		if !k.Verified && !t.Verify.Disabled && !t.result.CacheHit {
			t.result.Notes = append(t.result.Notes, k.Name+" gives NaN or loses its precision on random inputs, so nothing checks it.")
		}
	}
	r.FusionRate = float64(r.FusedOperators) / float64(r.Operators)
	byTime := slices.SortedStableFunc(slices.Values(r.Plan), func(a, b report.Kernel) int { return cmp.Compare(b.Median, a.Median) })
	for _, k := range byTime[:min(slowestListed, len(byTime))] {
		r.Slowest = append(r.Slowest, k.Name)
	}
	for _, top := range t.plan.Choices {
		top.Walk(func(choice *planner.Choice) {
			if !listed[t.of[choice]] {
				listed[t.of[choice]], r.Others = true, append(r.Others, t.describe(choice, "u"+strconv.Itoa(len(r.Others)+1)))
			}
		})
	}
	t.rank(chosen, unfused)
	t.result.Best.Speedup, t.result.Best.Verified = r.Speedup, r.Verified
	encoded, err := json.Marshal(r)
	t.result.Details = map[string]json.RawMessage{report.Detail: encoded}
	return err
}

func (t *tuning) patterns(chosen []*planner.Choice) (patterns []report.Pattern) {
	for left := slices.Clone(chosen); len(left) > 0; {
		pattern := left[0].Pattern
		alike := slices.DeleteFunc(slices.Clone(left), func(c *planner.Choice) bool { return c.Pattern != pattern })
		left = slices.DeleteFunc(left, func(c *planner.Choice) bool { return c.Pattern == pattern })
		p := report.Pattern{Pattern: string(pattern), Count: len(alike), Total: t.time(alike...), Least: math.Inf(1)}
		for _, choice := range alike {
			p.Least, p.Greatest = min(p.Least, t.time(choice)), max(p.Greatest, t.time(choice))
		}
		if p.Mean = p.Total / float64(p.Count); alike[0].Parts != nil {
			p.Speedup = t.speedup(alike...)
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// rank makes a trial of each distinct plan that works: no group fused, all of them,
// and the fastest mixture. A plan's interval adds up those of its kernels.
func (t *tuning) rank(chosen, unfused []*planner.Choice) {
	names, plans := []string{"unfused", "fused", "mixed"}, [][]*planner.Choice{unfused, t.plan.Choices, chosen}
	for i, plan := range plans {
		if math.IsInf(t.time(plan...), 0) || slices.ContainsFunc(plans[:i], func(other []*planner.Choice) bool { return slices.Equal(plan, other) }) {
			continue
		}
		standing := core.Standing{
			Config: space.Config{Names: []string{"plan"}, Values: []expr.Value{expr.String(names[i])}},
			Value:  t.time(plan...), Samples: math.MaxInt, Metrics: map[string]float64{"time": t.time(plan...)},
		}
		verified := true
		for _, choice := range plan {
			c := t.of[choice]
			standing.Interval = [2]float64{standing.Interval[0] + c.Interval[0], standing.Interval[1] + c.Interval[1]}
			standing.Samples, verified = min(standing.Samples, c.Runs), verified && c.Verified
		}
		if i == 0 {
			t.result.Default = &standing
		}
		if slices.Equal(plan, chosen) {
			t.result.Best = &core.Winner{Standing: standing, Ties: []space.Config{}}
		}
		t.result.Finalists = append(t.result.Finalists, standing)
		t.result.Trials = append(t.result.Trials, core.Trial{
			Config: standing.Config, Status: core.StatusOK, Value: new(standing.Value), Metrics: standing.Metrics,
			Cached: t.result.CacheHit, ElapsedS: t.result.Spent.TotalS, Verified: verified,
		})
	}
	slices.SortStableFunc(t.result.Finalists, func(a, b core.Standing) int { return cmp.Compare(a.Value, b.Value) })
	best := t.result.Best
	for _, other := range t.result.Finalists {
		if other.Config.Key() != best.Config.Key() && other.Interval[0] <= best.Interval[1] {
			best.Ties = append(best.Ties, other.Config)
		}
	}
}
