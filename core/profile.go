package core

import (
	"cmp"
	"context"
	"maps"
	"time"
)

// profileShare is how much of a job's time one of its two profiles may add.
const profileShare = 0.025

// profile has the profiler explain the winner and the default, as far as that goes unnoticed.
func (s *scheduler) profile(ctx context.Context, field []*finalist) error {
	if s.job.Profiler == nil {
		return nil
	}
	request := ProfileRequest{
		Device: s.devices[0].Device, Waiting: s.waits.begin,
		Budget: max(time.Nanosecond, time.Duration(profileShare*float64(s.loop.now()))),
	}
	return profileStandings(ctx, &s.result, func(standing *Standing) *Profile {
		for _, f := range field {
			if f.Config.Key() == standing.Config.Key() {
				request.Candidate = *f.subject().candidate(0)
			}
		}
		return s.job.profile(ctx, s.scorer, request, standing)
	})
}

// Explain profiles the winner and the default of a job's result in full, whatever that
// costs, and stores the profiles with the job's run. The job must have a profiler.
func Explain(ctx context.Context, job Job, result *Result) error {
	job.Measure.Timeout = cmp.Or(job.Measure.Timeout, DefaultTimeout)
	job.Measure.BuildTimeout = cmp.Or(job.Measure.BuildTimeout, DefaultBuildTimeout)
	scorer, err := newScorer(&job)
	if err != nil || result.Best == nil {
		return err
	}
	device := usable(job.Description.Devices)[0]
	err = profileStandings(ctx, result, func(standing *Standing) *Profile {
		b, err := job.build(ctx, BuildRequest{Device: device, Config: standing.Config, Timeout: job.Measure.BuildTimeout})
		if err == nil && b.failure != nil {
			err = b.failure
		}
		if err != nil {
			return &Profile{Missing: map[string]string{WholeProfile: "the build failed: " + err.Error()}}
		}
		request := ProfileRequest{Device: device, Candidate: Candidate{Config: standing.Config, Artifact: b.artifacts[0]}}
		return job.profile(ctx, scorer, request, standing)
	})
	if err != nil || job.Cache == nil {
		return err
	}
	info, err := job.RunInfo()
	if err != nil {
		return err
	}
	run, err := job.Cache.Open(ctx, info)
	if err != nil || run.Result == nil {
		return err
	}
	run.Result.Best, run.Result.Default = result.Best, result.Default
	return job.Cache.Finish(ctx, run.ID, *run.Result)
}

func profileStandings(ctx context.Context, result *Result, profile func(*Standing) *Profile) error {
	best, base := &result.Best.Standing, result.Default
	switch best.Profile = profile(best); {
	case base == nil:
	case base.Config.Key() == best.Config.Key():
		base.Profile = best.Profile
	default:
		base.Profile = profile(base)
	}
	return ctx.Err()
}

// profile adds the profiler's findings to what the job knows, on the first workload.
func (j *Job) profile(ctx context.Context, scorer *scorer, request ProfileRequest, standing *Standing) *Profile {
	request.Target, request.Measured = j.Workloads[0].Target, map[string]float64{}
	medians := withoutPrefix(workloadPrefix(0, len(j.Workloads)), standing.Metrics)
	for _, name := range append([]string{timeMetric}, j.Description.Metrics...) {
		if value, ok := medians[name]; ok {
			request.Measured[name] = value
		}
	}
	built := request.Candidate.Artifact.Metrics
	amounts, missing := scorer.work.amounts(metricScope{config: standing.Config, constants: request.Target.Constants}, built[MetricEstimatedBytes])
	if scorer.work[MetricFlops] == nil && built[MetricEstimatedBytes] > 0 {
		missing[MetricGflops] = "[kernel] does not state flops"
	}
	metrics := addWithPrefix(maps.Clone(request.Measured), "", built)
	delete(metrics, MetricEstimatedBytes)
	maps.Copy(metrics, amounts)
	addRates(metrics, amounts, nil)
	for name := range amounts {
		if rate, ok := metrics[rateOf[name]]; ok {
			request.Measured[rateOf[name]] = rate
		}
	}

	found, err := j.Profiler.Profile(ctx, request)
	if err != nil {
		found = Profile{Missing: map[string]string{WholeProfile: err.Error()}}
	}
	metrics = addWithPrefix(metrics, "", found.Metrics)
	maps.Copy(missing, found.Missing)
	maps.DeleteFunc(missing, func(name, _ string) bool {
		_, known := metrics[name]
		return known
	})
	return &Profile{Metrics: metrics, Facts: found.Facts, Missing: missing}
}
