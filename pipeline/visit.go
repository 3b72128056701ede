package pipeline

import (
	"cmp"
	"context"

	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/core"
)

// Prepared is a job that is ready to measure.
type Prepared struct {
	core.Job
	Plan *Plan
	// Apart serves another version of the job's target beside it. A third party's executor
	// may load its target once, so that one gets processes of its own.
	Apart core.Executor
}

// CheckVisit refuses a pipeline whose jobs are not each one thing to build and time.
func (p *Pipeline) CheckVisit() error {
	for _, plan := range p.Plans {
		switch {
		case plan.target.replay != nil:
			return p.blame(core.BadInput("replay", "a recording has no source to build and time"), plan.label)
		case plan.IsGraph():
			return p.blame(core.BadInput("graph", "a [graph] has no source of its own to build and time; `tunerd run --emit DIR` writes its kernels"), plan.label)
		case plan.executor.clustered:
			return p.blame(core.BadInput("executor", "both versions must be timed on one device, so not on a cluster; give --executor NAME for this machine's"), plan.label)
		}
	}
	return nil
}

// Visit prepares each job as Run would, without a cache, and calls visit in place of
// tuning it. It stops at the first error. Only [Hooks.Setup] is called.
func (p *Pipeline) Visit(ctx context.Context, hooks Hooks, visit func(Prepared) error) error {
	if err := cmp.Or(p.CheckVisit(), p.checkPlans()); err != nil {
		return err
	}
	r, err := newRunner(ctx, p.uncached(), hooks)
	if err != nil {
		return err
	}
	defer r.close()
	for _, plan := range p.Plans {
		if err := r.visit(ctx, plan, visit); err != nil {
			return p.blame(err, plan.label)
		}
	}
	return nil
}

func (r *runner) visit(ctx context.Context, plan *Plan, visit func(Prepared) error) error {
	defer r.stopExecutors()
	job, err := r.prepare(ctx, plan)
	if err != nil {
		return err
	}
	prepared := Prepared{Job: job, Plan: plan, Apart: job.Executor}
	if _, plugin := job.Executor.(*local.Executor); plugin && plan.executor.program() != "" {
		apart, err := local.New(r.host, plan.executor.command())
		if err != nil {
			return err
		}
		defer apart.Close()
		prepared.Apart = apart
	}
	return visit(prepared)
}
