package cluster

import (
	"context"
	"fmt"
	"sync"

	"github.com/tunerd/tunerd/core"
)

// Job says what the workers are to run a job with.
type Job struct {
	// Executor is the name of one of theirs. It is only for people if Program is set.
	Executor string
	// Program is the path of an executor on this machine, to send them.
	Program string
	// Narrow keeps the devices of one worker that the job may use, or says why there are none.
	Narrow func(core.Description) (core.Description, error)
}

// Executor is a [core.Fleet] for one job. The first target that it describes picks a kind of
// device and toolchain, and from then on it uses the workers that have that.
type Executor struct {
	coordinator *Coordinator
	job         Job

	mu sync.Mutex
	// survey is nil until the kind is picked.
	survey *survey
	kind   kind
}

// Executor returns one for a new job.
func (c *Coordinator) Executor(job Job) *Executor { return &Executor{coordinator: c, job: job} }

// Describe implements [core.Executor]. It waits for a worker that can run the target.
func (e *Executor) Describe(ctx context.Context, target core.Target) (core.Description, error) {
	e.mu.Lock()
	picked := e.kind
	e.mu.Unlock()
	v, err := e.newSurvey(ctx, target)
	if err != nil {
		return core.Description{}, err
	}
	v.label = picked.label
	offers, err := v.await(ctx, false)
	if err != nil {
		return core.Description{}, err
	}
	chosen, description := commonest(offers)
	if picked == (kind{}) && target.Kind != "" {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.survey, e.kind = v, chosen
	}
	return description, nil
}

// Devices returns those of every kind on the workers present. It waits for one.
func (e *Executor) Devices(ctx context.Context) (devices []core.Device, err error) {
	v, err := e.newSurvey(ctx, core.Target{})
	if err != nil {
		return nil, err
	}
	offers, err := v.await(ctx, true)
	for _, o := range offers {
		devices = append(devices, o.description.Devices...)
	}
	return devices, err
}

// Provide is for a caller that is about to overwrite a target's files. Describe has sent them.
func (e *Executor) Provide(core.Target) error { return nil }

func (e *Executor) picked() (*survey, kind) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.survey, e.kind
}

// Workers implements [core.Fleet].
func (e *Executor) Workers() (workers []core.Worker) {
	v, wanted := e.picked()
	offers, _ := v.poll()
	for _, o := range offers {
		if devices := o.devices[wanted]; devices != nil {
			workers = append(workers, core.Worker{ID: o.id(), Name: o.Name, Builds: o.Builds, Devices: devices})
		} else if !o.passedOver.Swap(true) {
			e.coordinator.sayOnce(fmt.Sprintf("not using the worker %s: %s", o.Name, o.unlike(wanted)))
		}
	}
	return workers
}

// Wanted implements [core.Fleet].
func (e *Executor) Wanted() string {
	_, wanted := e.picked()
	return fmt.Sprintf("a worker with %s and the job's toolchain, at %s", wanted.label, e.coordinator.link.hosts)
}

// Build implements [core.Executor]. The binary stays with its worker.
func (e *Executor) Build(ctx context.Context, r core.BuildRequest) (core.Build, error) {
	target := r.Target
	r.Target = core.Target{}
	answer, err := e.call(ctx, r.Device, target, request{Build: &r})
	return answer.Build, err
}

// Measure implements [core.Executor]. The worker builds any candidate that it has not yet.
func (e *Executor) Measure(ctx context.Context, r core.MeasureRequest) (core.Measurement, error) {
	target := r.Target
	r.Target = core.Target{}
	answer, err := e.call(ctx, r.Device, target, request{Measure: &r})
	return answer.Measurement, err
}

func (e *Executor) call(ctx context.Context, device core.Device, target core.Target, question request) (reply, error) {
	v, wanted := e.picked()
	o := v.find(device.Worker)
	if o == nil {
		return reply{}, core.ErrWorkerLost
	}
	answer, err := o.call(ctx, v.posting.of(target), question)
	switch {
	case err != nil:
		return answer, err
	case answer.Error == "":
		return answer, answer.err()
	case v.withdraw(o, wanted, answer.err()):
		// One machine's full disk should not stop the others. A fault of the job's own
		// comes again, and the last worker reports it.
		return answer, core.ErrWorkerLost
	}
	return answer, fmt.Errorf("on the worker %s: %w", o.Name, answer.err())
}
