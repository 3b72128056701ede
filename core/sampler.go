package core

import (
	"cmp"
	"context"
	"time"

	"github.com/tunerd/tunerd/core/space"
)

// A Sampler measures one configuration of a job, with no search and no cache. A
// [*Failure] from its functions is the configuration's own.
type Sampler struct {
	job            Job
	scorer         *scorer
	own, reference *subject
	built          built
	samples        []Sample
	// Verified is set once the configuration's outputs have passed a check.
	Verified bool
	// Contended is set when another process used the device during a measurement.
	Contended bool
	// Unmet is the first requirement that the latest [Sampler.Figures] miss.
	Unmet string
}

// NewSampler builds a configuration, and its reference under the configuration anchor.
func NewSampler(ctx context.Context, job Job, config, anchor space.Config) (*Sampler, error) {
	job.Measure.Timeout = cmp.Or(job.Measure.Timeout, DefaultTimeout)
	scorer, err := newScorer(&job)
	if err != nil {
		return nil, err
	}
	s := &Sampler{job: job, scorer: scorer}
	if s.own, s.built, err = s.build(ctx, config, false); err != nil {
		return nil, err
	}
	switch kind := job.Description.Reference; {
	case kind == ReferenceDefault && anchor.Key() == config.Key():
		s.reference = s.own
	case kind == ReferenceDefault || kind == ReferenceFunction:
		s.reference, _, err = s.build(ctx, anchor, kind == ReferenceFunction)
	}
	return s, err
}

// Device is where the sampler measures.
func (s *Sampler) Device() Device { return usable(s.job.Description.Devices)[0] }

func (s *Sampler) build(ctx context.Context, config space.Config, reference bool) (*subject, built, error) {
	timeout := cmp.Or(s.job.Measure.BuildTimeout, DefaultBuildTimeout)
	b, err := s.job.build(ctx, BuildRequest{Device: s.Device(), Config: config, Reference: reference, Timeout: timeout})
	if err == nil && b.failure != nil {
		err = b.failure
	}
	return &subject{config: config, artifacts: b.artifacts}, b, err
}

// Take adds one sample. The first is preceded by verification and warming up.
func (s *Sampler) Take(ctx context.Context) error {
	request := MeasureRequest{Device: s.Device(), Rounds: 1, Timeout: s.job.Measure.Timeout, DataSeed: s.job.Measure.DataSeed}
	if s.samples == nil {
		request.Verify, request.Warmup = true, s.job.Measure.Warmup
	}
	m := measured{results: map[*subject]*Measured{}}
	for w := range s.job.Workloads {
		if err := s.job.measure(ctx, request, w, batch{reference: s.reference, subjects: []*subject{s.own}}, &m); err != nil {
			return err
		}
	}
	got := m.results[s.own]
	if got.Failure != nil {
		return got.Failure
	}
	s.samples = append(s.samples, got.Samples...)
	s.Verified, s.Contended = s.Verified || got.Verified, s.Contended || m.contended
	return nil
}

// Figures returns the objective of each sample so far, and the median of each metric.
func (s *Sampler) Figures() (values []float64, metrics map[string]float64, err error) {
	of, err := s.scorer.score(s.own.config, s.built.metrics, s.samples)
	for _, loss := range of.losses {
		values = append(values, s.scorer.sign*loss)
	}
	s.Unmet = of.unmet
	return values, of.metrics, err
}

// energyBudget leaves a profiler the time to read sensors, and not hardware counters.
const energyBudget = 5 * time.Second

// AddEnergy adds that of the first workload to the sampler's metrics, if a GPU's profile has it.
func (s *Sampler) AddEnergy(ctx context.Context, metrics map[string]float64) {
	name := workloadPrefix(0, len(s.job.Workloads)) + MetricEnergy
	if _, known := metrics[name]; known || s.job.Profiler == nil || s.Device().Host {
		return
	}
	request := ProfileRequest{Device: s.Device(), Candidate: *s.own.candidate(0), Budget: energyBudget}
	if energy, ok := s.job.profile(ctx, s.scorer, request, &Standing{Config: s.own.config, Metrics: metrics}).Metrics[MetricEnergy]; ok {
		metrics[name] = energy
	}
}
