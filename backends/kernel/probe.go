package kernel

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tunerd/tunerd/core"
)

// A Probe runs a kernel that another process built, for a profiler.
type Probe struct {
	Spec   *Spec
	Launch Launch
	// Float64 is set when most of the bytes of the kernel's float arrays are of that type.
	Float64 bool

	harness *harness
	request core.MeasureRequest
}

// NewProbe reads a request's kernel. It leaves the device alone.
func NewProbe(backend Backend, request core.ProfileRequest) (*Probe, error) {
	spec, err := decodeSpec(request.Target)
	if err != nil {
		return nil, err
	}
	m, err := decodeManifest(request.Candidate.Artifact)
	if err != nil || m.Launch.Block[0] == 0 {
		return nil, fmt.Errorf("the built-in profiler cannot read what this executor built for %s", spec.Name)
	}
	// Nothing is compared, so no reference is needed.
	running := *spec
	running.Sensors, running.Verify = SensorMetrics, VerifySpec{Disabled: true}
	if request.Target.Spec, err = json.Marshal(running); err != nil {
		return nil, err
	}
	in := &scope{config: request.Candidate.Config, constants: request.Target.Constants}
	p := &Probe{Spec: spec, Launch: m.Launch, harness: newHarness(backend, nil), request: core.MeasureRequest{
		Target: request.Target, Device: request.Device, Candidates: []core.Candidate{request.Candidate},
		Timeout: cmp.Or(request.Timeout, core.DefaultTimeout),
	}}
	project, err := p.harness.project(request.Target)
	if err != nil {
		return nil, err
	}
	var lead int64
	for _, a := range in.args(spec.Args, project.openNpy) {
		if a.Type == Float64 {
			lead += a.size()
		} else if a.Type.Float() {
			lead -= a.size()
		}
	}
	p.Float64 = lead > 0
	return p, in.err
}

// RunOnce launches the kernel, and no other.
func (p *Probe) RunOnce(ctx context.Context) error {
	_, err := p.measure(ctx, 0)
	return err
}

// Sense returns a sample with the [SensorMetrics].
func (p *Probe) Sense(ctx context.Context) (core.Sample, error) {
	samples, err := p.measure(ctx, 1)
	if err != nil {
		return nil, err
	}
	return samples[0], nil
}

func (p *Probe) measure(ctx context.Context, rounds int) ([]core.Sample, error) {
	p.request.Rounds = rounds
	m, err := p.harness.Measure(ctx, p.request)
	if err != nil {
		return nil, err
	}
	if m.Failure == nil {
		m.Failure = m.Results[0].Failure
	}
	if m.Failure != nil {
		return nil, m.Failure
	}
	return m.Results[0].Samples, nil
}
