package regress

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/stats"
)

// Settings are those of one use of the gate.
type Settings struct {
	// Label names today's source, as a commit does.
	Label     string
	TimeLimit time.Duration
}

// Save measures a job's winner afresh, and makes it the job's baseline on this kind of device.
func (all *Baselines) Save(ctx context.Context, job core.Job, result core.Result, settings Settings) (Baseline, error) {
	b := Baseline{
		Name: job.Name, Device: result.Device, Saved: time.Now().UTC(), Label: settings.Label,
		Config: result.Best.Config, Anchor: result.Best.Config, Objective: result.Objective, Maximize: result.Maximize,
	}
	i := slices.IndexFunc(result.Trials, func(t core.Trial) bool { return t.Config.Key() == b.Config.Key() && t.Reference != "" })
	if i >= 0 {
		if err := json.Unmarshal([]byte(result.Trials[i].Reference), &b.Anchor); err != nil {
			return b, err
		}
	}
	sampler, err := core.NewSampler(ctx, job, b.Config, b.Anchor)
	if err != nil {
		return b, err
	}
	precise := func() (bool, error) {
		b.Values, b.Metrics, err = figures(sampler)
		return err == nil && stats.Summarize(b.Values).Tight(tight), err
	}
	if err := (&sampling{today: sampler}).run(ctx, settings.TimeLimit, precise); err != nil {
		return b, err
	}
	if _, err := precise(); err != nil {
		return b, err
	}
	sampler.AddEnergy(ctx, b.Metrics)
	b.Environment = environment(job.Description, sampler.Device())
	for _, w := range job.Workloads {
		b.Workloads = append(b.Workloads, workload{Name: w.Name, Weight: w.Weight, Target: w.Target})
	}
	all.put(b)
	return b, cmp.Or(ctx.Err(), all.keepFiles(job))
}

func environment(description core.Description, device core.Device) map[string]string {
	found := map[string]string{"executor": description.Name, "device": device.Label}
	if device.Driver != "" {
		found["driver"] = device.Driver
	}
	maps.Copy(found, description.Identity)
	// These only keep the searches of a program in place apart.
	delete(found, "attempt")
	delete(found, "folder")
	return found
}
