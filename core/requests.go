package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tunerd/tunerd/core/space"
)

// built is one configuration's build for all workloads.
type built struct {
	artifacts []Artifact
	metrics   map[string]float64
	identity  string
	failure   *Failure
	cost      time.Duration
}

// startBuild builds on the one worker that the finals have.
func (s *scheduler) startBuild(config space.Config, reference bool, then func(built)) {
	s.startBuildOn(s.workers[0], config, reference, then)
}

// startBuildOn builds a configuration, or the reference function under it.
func (s *scheduler) startBuildOn(w *worker, config space.Config, reference bool, then func(built)) {
	ctx := s.ctx
	request := BuildRequest{
		Device: w.devices[0].Device, Config: config, Reference: reference,
		Timeout: s.job.Measure.BuildTimeout, Waiting: s.waits.begin,
	}
	s.building++
	w.building++
	s.loop.start(func() (time.Duration, func()) {
		b, err := s.job.build(ctx, request)
		return b.cost, func() {
			s.building--
			w.building--
			s.result.Spent.BuildS += b.cost.Seconds()
			if s.heard(w, err) {
				then(b)
			}
		}
	})
}

func (j *Job) build(ctx context.Context, request BuildRequest) (all built, err error) {
	var identities []string
	for w, workload := range j.Workloads {
		request.Target = workload.Target
		b, err := j.Executor.Build(ctx, request)
		if all.cost += b.Cost; err != nil || b.Failure != nil {
			return built{failure: checked(b.Failure, StatusBuildFailed, workload), cost: all.cost}, err
		}
		all.artifacts, identities = append(all.artifacts, b.Artifact), append(identities, b.Artifact.Identity)
		all.metrics = addWithPrefix(all.metrics, workloadPrefix(w, len(j.Workloads)), b.Artifact.Metrics)
	}
	if !slices.Contains(identities, "") {
		all.identity = strings.Join(identities, " ")
	}
	return all, nil
}

// checked returns a copy of an executor's failure that is fit to store, and names
// its workload.
func checked(failure *Failure, fallback Status, workload Workload) *Failure {
	if failure == nil {
		return nil
	}
	f := *failure
	if !slices.Contains([]Status{StatusOverLimit, StatusBuildFailed, StatusRunFailed, StatusTimeout, StatusWrongResult}, f.Status) {
		f.Status = fallback
	}
	f.Transient = f.Transient || f.Status == StatusTimeout
	f.Signature = slices.DeleteFunc(slices.Clone(f.Signature), func(x float64) bool { return !finite(x) })
	if workload.Name != "" {
		f.Message = fmt.Sprintf("%s (for %s)", f.Message, workload.Name)
	}
	return &f
}

// subject is a configuration with its artifact for each workload.
type subject struct {
	config    space.Config
	artifacts []Artifact
}

func (c *subject) candidate(workload int) *Candidate {
	if c == nil {
		return nil
	}
	return &Candidate{Config: c.config, Artifact: c.artifacts[workload]}
}

// batch is subjects that share a reference.
type batch struct {
	reference *subject
	subjects  []*subject
}

// measured holds the results of some batches, with all workloads merged.
type measured struct {
	results map[*subject]*Measured
	// failure is that of a batch with no subjects.
	failure   *Failure
	contended bool
	cost      time.Duration
}

// startMeasure samples batches on a device, which is held until then has returned.
func (s *scheduler) startMeasure(d *device, request MeasureRequest, batches []batch, then func(measured)) {
	ctx := s.ctx
	request.Device, request.Timeout, request.Waiting = d.Device, cmp.Or(request.Timeout, s.job.Measure.Timeout), s.waits.begin
	request.DataSeed += s.job.Measure.DataSeed
	if request.Verify {
		request.Warmup = s.job.Measure.Warmup
	}
	d.measuring, d.opened = true, true
	s.loop.start(func() (time.Duration, func()) {
		m := measured{results: map[*subject]*Measured{}}
		var err error
		for w := range s.job.Workloads {
			for _, b := range batches {
				if err == nil {
					err = s.job.measure(ctx, request, w, b, &m)
				}
			}
		}
		return m.cost, func() {
			d.measuring = false
			s.result.Spent.MeasureS += m.cost.Seconds()
			if s.heard(d.worker, err) {
				then(m)
			}
		}
	})
}

// measure adds one workload's samples of a batch to all.
func (j *Job) measure(ctx context.Context, request MeasureRequest, w int, b batch, all *measured) error {
	workload := j.Workloads[w]
	subjects := slices.DeleteFunc(slices.Clone(b.subjects), func(c *subject) bool { return all.results[c] != nil && all.results[c].Failure != nil })
	if len(subjects) == 0 && len(b.subjects) > 0 {
		return nil
	}
	request.Target, request.Reference, request.Candidates = workload.Target, b.reference.candidate(w), nil
	for _, c := range subjects {
		request.Candidates = append(request.Candidates, *c.candidate(w))
	}
	m, err := j.Executor.Measure(ctx, request)
	all.cost, all.contended = all.cost+m.Cost, all.contended || m.Contended
	switch {
	case err != nil:
		return err
	case m.Failure != nil && len(subjects) > 1:
		// Only measuring each alone shows whose crash it was.
		for i := range subjects {
			if err := j.measure(ctx, request, w, batch{b.reference, subjects[i : i+1]}, all); err != nil {
				return err
			}
		}
		return nil
	case m.Failure != nil && len(subjects) == 0:
		all.failure = cmp.Or(all.failure, checked(m.Failure, StatusRunFailed, workload))
		return nil
	case m.Failure != nil:
		m.Results = []Measured{{Failure: m.Failure}}
	case len(m.Results) != len(subjects):
		return fmt.Errorf("the executor gave %d results for %d candidates", len(m.Results), len(subjects))
	}
	for i, c := range subjects {
		got := m.Results[i]
		if got.Failure == nil && len(got.Samples) != request.Rounds {
			return fmt.Errorf("the executor gave %d samples when asked for %d", len(got.Samples), request.Rounds)
		}
		if w == 0 {
			all.results[c] = &Measured{Samples: make([]Sample, request.Rounds), Verified: true}
		}
		merged := all.results[c]
		merged.Failure, merged.Verified = checked(got.Failure, StatusRunFailed, workload), merged.Verified && got.Verified
		merged.Retried, merged.Throttled = merged.Retried+got.Retried, merged.Throttled+got.Throttled
		for round := 0; got.Failure == nil && round < request.Rounds; round++ {
			merged.Samples[round] = addWithPrefix(merged.Samples[round], workloadPrefix(w, len(j.Workloads)), got.Samples[round])
		}
	}
	return nil
}
