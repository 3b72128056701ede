package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"runtime"

	"github.com/tunerd/tunerd/backends/command"
	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// programBuilds is the default for builds at once. Each lets the search propose more trials
// before it hears of any, which a program's long runs make dear.
const programBuilds = 4

// The parts of an identity that set the searches of a program in place apart. Nothing says
// whether its folder has changed, so the trials of one attempt are only hints to the next.
const (
	folderIdentity  = "folder"
	attemptIdentity = "attempt"
)

// fitCommandJob suits a job to a program, if that is what it tunes.
func (r *runner) fitCommandJob(ctx context.Context, plan *Plan, job *core.Job) error {
	spec, is := plan.target.spec.(commandSpec)
	if !is {
		return nil
	}
	job.StopEarly = spec.TimedOutside()
	if spec.InPlace || spec.Build == nil {
		job.Builds = 1
	} else if plan.executor.word == command.Kind {
		job.Builds = cmp.Or(job.Builds, min(programBuilds, runtime.NumCPU()))
	}
	if !spec.InPlace {
		return nil
	}
	folder := string(store.Sum([]byte(r.dir)))
	attempt, err := r.attemptToResume(ctx, job.Name, folder)
	identity := map[string]string{folderIdentity: folder, attemptIdentity: cmp.Or(attempt, rand.Text())}
	maps.Copy(identity, job.Description.Identity)
	job.Description.Identity = identity
	return err
}

// attemptToResume returns that of the job's newest run with a trial, if the user asked to resume.
func (r *runner) attemptToResume(ctx context.Context, name, folder string) (string, error) {
	if !r.options.Resume {
		return "", nil
	}
	opened, err := r.cache()
	listing, ok := opened.(interface {
		Runs(context.Context) ([]cache.Summary, error)
	})
	if err != nil {
		return "", err
	} else if !ok {
		return "", core.BadInput("--resume", "there is no cache file to resume from")
	}
	runs, err := listing.Runs(ctx)
	for _, run := range runs {
		var setup struct{ Identity map[string]string }
		if run.Name == name && run.TrialCount > 0 && json.Unmarshal(run.Setup, &setup) == nil && setup.Identity[folderIdentity] == folder {
			return setup.Identity[attemptIdentity], nil
		}
	}
	return "", err
}
