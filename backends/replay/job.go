package replay

import (
	"cmp"
	"context"

	"github.com/tunerd/tunerd/core"
)

// Job makes a job a replay of the recording. It fills in the name, the space and the
// workload where those are missing. A job that is to have a cache must have it by now.
func (e *Executor) Job(job core.Job) core.Job {
	job.Name, job.Space = cmp.Or(job.Name, e.Kernel()), cmp.Or(job.Space, e.space)
	if job.Workloads == nil {
		job.Workloads = []core.Workload{{Target: e.Target()}}
	}
	job.Family, job.Executor, job.Description = e.Family(), e, e.description()
	job.VirtualClock, job.Repeatable, job.NoDefault = true, true, true
	if job.Cache != nil {
		job.Cache = oneScope{job.Cache, string(e.recording.Digest)}
	}
	return job
}

// oneScope files all replays of a recording together, whatever their settings. Otherwise
// one would be a hint for the next, which would see values that it had not paid for.
type oneScope struct {
	core.Cache
	scope string
}

func (c oneScope) Open(ctx context.Context, info core.RunInfo) (core.Run, error) {
	info.Scope = c.scope
	run, err := c.Cache.Open(ctx, info)
	if run.Result != nil {
		run.Result.Unsettled = false // What timed out in a recording always will.
	}
	return run, err
}
