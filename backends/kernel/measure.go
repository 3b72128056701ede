package kernel

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/tunerd/tunerd/core"
)

const (
	// throttleRetries bounds the runs that are discarded for one sample.
	throttleRetries = 3
	throttlePause   = 20 * time.Millisecond
	// coldNegligibleMS is the time above which a first run counts as a sample: cold
	// caches and lazy loading are then a small part of it.
	coldNegligibleMS = 100
)

// Measure implements [core.Executor].
func (h *harness) Measure(ctx context.Context, request core.MeasureRequest) (core.Measurement, error) {
	var m core.Measurement
	var err error
	request.Timeout = cmp.Or(request.Timeout, core.DefaultTimeout)
	done := h.start(func() { m, err = h.measure(ctx, request) })
	if limit := h.watchdog.wait(done, request.Timeout); limit > 0 {
		return core.Measurement{Failure: core.Fail(core.StatusTimeout, "a run took longer than %s", limit), Restart: true}, nil
	}
	// After a device error or an overrun, nothing in this process can be trusted.
	if m.Failure, err = asFailure(err); m.Failure != nil {
		m = core.Measurement{Failure: m.Failure, Restart: true}
	}
	return m, err
}

func (h *harness) measure(ctx context.Context, request core.MeasureRequest) (m core.Measurement, err error) {
	p, err := h.project(request.Target)
	if err != nil {
		return m, err
	}
	if h.bench == nil {
		language := p.spec.SourceLanguage()
		if language.Executor() == "cpu" {
			language = ""
		}
		if h.bench, err = h.openBench(h.backend, request.Device, language); err != nil {
			return m, err
		}
	}
	b := h.bench
	if p.spec.reference() == core.ReferenceGiven {
		// Expected values hold for one set of inputs only.
		request.DataSeed = 0
	}
	b.tidy(request.DataSeed)
	leftOver := b.held > 0
	m.Results, err = b.sampleAll(ctx, p, request)
	if failure, _ := asFailure(err); failure != nil && failure.Transient && leftOver {
		// The memory that ran out may be held for other configurations.
		b.clear()
		m.Results, err = b.sampleAll(ctx, p, request)
	}
	m.Contended = len(request.Candidates) > 0 && b.device.Contended()
	return m, err
}

// sampleAll checks each candidate, then samples those that pass in turn.
func (b *bench) sampleAll(ctx context.Context, p *project, request core.MeasureRequest) ([]core.Measured, error) {
	if request.Reference != nil {
		if _, err := b.truth(p, request, nil); err != nil {
			return nil, err
		}
	}
	results := make([]core.Measured, len(request.Candidates))
	kernels := make([]*loaded, len(request.Candidates))
	for i, candidate := range request.Candidates {
		var err error
		if kernels[i], err = b.prepare(p, request, candidate, &results[i]); err != nil {
			return nil, err
		}
	}
	options := RunOptions{Timed: true, FlushL2: !p.spec.KeepL2}
	for round := range request.Rounds {
		// A run leaves caches, clocks and threads behind it, so none keeps its predecessor.
		for _, i := range rand.Perm(len(kernels)) {
			if results[i].Failure != nil || len(results[i].Samples) > round {
				continue
			}
			if err := cmp.Or(ctx.Err(), b.sample(kernels[i], options, request.Timeout, &results[i])); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// prepare loads, checks and warms up one candidate. A kernel is checked whenever it
// is new to this process or data, since its first run is needed anyway.
func (b *bench) prepare(p *project, request core.MeasureRequest, candidate core.Candidate, result *core.Measured) (*loaded, error) {
	k, err := b.load(p, candidate)
	if err != nil {
		return nil, err
	}
	t, err := b.truth(p, request, k)
	if err != nil {
		return nil, err
	}
	if k.checked != t {
		if result.Failure, err = b.check(k, t, request.Timeout); result.Failure != nil || err != nil {
			return nil, err
		}
	}
	result.Verified = k.verified
	if request.Warmup == 0 && request.Rounds == 1 && k.first.Milliseconds > coldNegligibleMS && !k.first.Throttled && p.spec.Sensors == nil {
		result.Samples = []core.Sample{{"time": k.first.Milliseconds}}
	}
	k.first = Timing{}
	for range request.Warmup {
		if _, err := b.run(k, RunOptions{}, request.Timeout); err != nil {
			return nil, err
		}
	}
	return k, nil
}

func (b *bench) sample(k *loaded, options RunOptions, timeout time.Duration, result *core.Measured) error {
	for try := 0; ; try++ {
		timing, err := b.run(k, options, timeout)
		if err != nil {
			return err
		}
		if timing.Throttled && try < throttleRetries {
			result.Retried++
			time.Sleep(throttlePause << try)
			continue
		}
		if timing.Throttled {
			result.Throttled++
		}
		sample := core.Sample{"time": timing.Milliseconds}
		result.Samples = append(result.Samples, sample)
		if k.project.spec.Sensors != nil {
			return b.sense(k, timeout, sample)
		}
		return nil
	}
}
