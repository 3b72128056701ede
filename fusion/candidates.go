package fusion

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/stats"
	"github.com/tunerd/tunerd/fusion/codegen"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/planner"
	"github.com/tunerd/tunerd/fusion/report"
	"github.com/tunerd/tunerd/sdk/store"
)

const (
	// The tuned kernels are timed in turn, passes times over, so that drift falls on all alike.
	passes = 3
	// A turn takes about turnMS, in a number of runs between these.
	turnMS, leastRuns, mostRuns = 30, 3, 30
)

// A candidate is a kernel that a plan could use, in every place that has such a group.
type candidate struct {
	report.Tuned
	group  *graph.Group
	code   codegen.Kernel
	family string

	job      core.Job
	artifact core.Artifact
	samples  []float64
}

func (c *candidate) failure() error { return fmt.Errorf("%s: %s", c.Job, c.Error) }

// generate writes the source of each distinct group.
func (t *tuning) generate() {
	t.of = map[*planner.Choice]*candidate{}
	known := map[string]*candidate{}
	for _, top := range t.plan.Choices {
		top.Walk(func(choice *planner.Choice) {
			signature := choice.Signature() + choice.Untried
			if known[signature] == nil {
				known[signature] = t.newCandidate(choice, signature)
				t.candidates = append(t.candidates, known[signature])
			}
			t.of[choice] = known[signature]
		})
	}
}

func (t *tuning) newCandidate(choice *planner.Choice, signature string) *candidate {
	const named = 3
	kinds := kindsOf(choice.Ops)
	c := &candidate{group: choice.Group, family: "fused:" + strings.Join(kinds, " ")}
	if len(kinds) > named+1 {
		kinds = append(kinds[:named], "etc")
	}
	c.Job = fmt.Sprintf("%s-%.8s", strings.Join(kinds, "-"), store.Sum([]byte(signature)))
	if c.Error = choice.Untried; c.Error == "" {
		var err error
		if c.code, err = codegen.Generate(choice.Group, dialectOf(t.Device), t.Device); err != nil {
			c.Error = err.Error()
		}
		c.code.Spec.Sources = []string{"kernel" + c.code.Extension}
	}
	return c
}

func kindsOf(ops []*graph.Op) []string {
	kinds := make([]string, len(ops))
	for i, op := range ops {
		kinds[i] = string(op.Kind)
	}
	return kinds
}

// recall takes every kernel's figures from a stored result, if that still stands.
func (t *tuning) recall(stored *core.Result) bool {
	if stored == nil || stored.Unsettled || stored.Contended && !t.Device.Busy {
		return false
	}
	r, ok := report.Of(*stored)
	if !ok {
		return false
	}
	tuned := map[string]report.Tuned{}
	for _, k := range slices.Concat(r.Plan, r.Others) {
		tuned[k.Job] = k.Tuned
	}
	for _, c := range t.candidates {
		c.Tuned = tuned[c.Job]
	}
	t.result.Notes, t.result.Spent, t.result.Contended = stored.Notes, stored.Spent, stored.Contended
	return true
}

// measure tunes each kernel, and then times the winners side by side.
func (t *tuning) measure(ctx context.Context) error {
	working := func() []*candidate {
		return slices.DeleteFunc(slices.Clone(t.candidates), func(c *candidate) bool { return c.Error != "" })
	}
	untuned := working()
	for i, c := range untuned {
		if err := t.tune(ctx, c, i, len(untuned)); err != nil {
			return err
		}
	}
	for range passes {
		for _, c := range working() {
			if err := t.sample(ctx, c); err != nil {
				return err
			}
		}
	}
	for _, c := range working() {
		summary := stats.Summarize(c.samples)
		c.Runs, c.Median, c.Interval = len(c.samples), summary.Median, [2]float64{summary.Low, summary.High}
		c.Mean, c.Deviation = stat.MeanStdDev(c.samples, nil)
	}
	return nil
}

func (t *tuning) tune(ctx context.Context, c *candidate, index, count int) error {
	var e *exam
	if !t.Verify.Disabled {
		e = drawExam(ctx, c.group, t.DataSeed)
		c.Verified = e.loose() <= allLoose
	}
	k, err := t.lay(ctx, c, e)
	if err != nil {
		return err
	}
	if c.job, err = t.Tuner.Prepare(ctx, k); err != nil {
		return err
	}
	result, err := t.Tuner.Tune(ctx, c.job, index, count)
	if t.account(c, result); err != nil {
		return err
	} else if result.Best == nil {
		cause := core.Fail(core.StatusTimeout, "the budget ended before any trial did")
		if len(result.Trials) > 0 {
			cause = result.Trials[0].Failure
		}
		t.blame(c, "no configuration worked", cause)
		return nil
	}
	c.Config, c.Median, c.Verified = result.Best.Config, result.Best.Value, c.Verified && result.Best.Verified
	alone, err := c.standalone()
	if err != nil {
		return err
	}
	c.Launch = (*report.Launch)(alone.Launch)
	build, err := c.job.Executor.Build(ctx, core.BuildRequest{
		Target: c.job.Workloads[0].Target, Device: t.Device, Config: c.Config, Timeout: c.job.Measure.BuildTimeout,
	})
	c.artifact = build.Artifact
	t.blame(c, "its winner did not build again", build.Failure)
	return err
}

// account adds a kernel's job to the graph's.
func (t *tuning) account(c *candidate, result core.Result) {
	c.Trials = len(result.Trials)
	if i := slices.IndexFunc(result.Trials, func(trial core.Trial) bool { return trial.Status == core.StatusWrongResult }); i >= 0 {
		t.result.Notes = append(t.result.Notes, fmt.Sprintf("%s gave a wrong result with %s, which was left out: %s.",
			c.Job, result.Trials[i].Config, result.Trials[i].Failure.Message))
	}
	if spent := &t.result.Spent; !result.CacheHit {
		spent.BuildS, spent.MeasureS = spent.BuildS+result.Spent.BuildS, spent.MeasureS+result.Spent.MeasureS
		spent.FinalsS, spent.StrategyS = spent.FinalsS+result.Spent.FinalsS, spent.StrategyS+result.Spent.StrategyS
		spent.WaitS += result.Spent.WaitS
	}
}

// blame rules a kernel out. As any job with no winner, it is tried again by the next run.
func (t *tuning) blame(c *candidate, what string, failure *core.Failure) {
	if failure != nil {
		c.Error, t.result.Unsettled = what+": "+failure.Message, true
	}
}

// run checks a tuned kernel on a job's data, and times it.
func (t *tuning) run(ctx context.Context, c *candidate, job core.Job, warmup, rounds int) (core.Measured, error) {
	m, err := job.Executor.Measure(ctx, core.MeasureRequest{
		Target: job.Workloads[0].Target, Device: t.Device, Candidates: []core.Candidate{{Config: c.Config, Artifact: c.artifact}},
		Verify: true, Warmup: warmup, Rounds: rounds, Timeout: job.Measure.Timeout,
	})
	if t.result.Contended = t.result.Contended || m.Contended; err != nil || m.Failure != nil {
		return core.Measured{Failure: m.Failure}, err
	}
	return m.Results[0], nil
}

func (t *tuning) sample(ctx context.Context, c *candidate) error {
	rounds := int(math.Round(max(leastRuns, min(mostRuns, turnMS/c.Median))))
	rounds = cmp.Or((c.job.Measure.Samples+passes-1)/passes, rounds)
	measured, err := t.run(ctx, c, c.job, max(1, c.job.Measure.Warmup), rounds)
	for _, sample := range measured.Samples {
		c.samples = append(c.samples, sample["time"])
	}
	t.blame(c, "its winner did not run again", measured.Failure)
	return err
}
