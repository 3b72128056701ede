package kernel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"runtime"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/executor"
	"github.com/tunerd/tunerd/sdk/store"
)

// revision is part of every cache key. Raise it with any change to the harness or
// a backend that could change a stored trial's time or verdict.
const revision = "2"

// Serve is the main function of a kernel executor's plugin. The host backend runs
// references written in C, C++ or Fortran.
func Serve(backend, host Backend) { executor.Serve(newHarness(backend, host)) }

func newHarness(backend, host Backend) *harness {
	h := &harness{
		backend: backend, host: host, store: store.FromEnvironment(),
		work: make(chan func()), projects: map[core.Digest]*project{},
	}
	go func() {
		// A GPU's context belongs to a thread.
		runtime.LockOSThread()
		for task := range h.work {
			task()
		}
	}()
	return h
}

// harness is a [core.Executor] on a [Backend]. Its state belongs to one thread.
type harness struct {
	backend, host Backend
	store         store.Store
	work          chan func()
	projects      map[core.Digest]*project
	compiled      memo
	bench         *bench
	watchdog      watchdog
}

// start runs a task on the harness's thread. The channel closes when it is done.
func (h *harness) start(task func()) <-chan struct{} {
	done := make(chan struct{})
	h.work <- func() {
		task()
		close(done)
	}
	return done
}

func (h *harness) project(target core.Target) (*project, error) {
	encoded, err := json.Marshal(target)
	if err != nil {
		return nil, err
	}
	key := store.Sum(encoded)
	if h.projects[key] == nil {
		h.projects[key], err = newProject(target, h.store)
	}
	return h.projects[key], err
}

// Describe implements [core.Executor].
func (h *harness) Describe(ctx context.Context, target core.Target) (d core.Description, err error) {
	<-h.start(func() { d, err = h.describe(ctx, target) })
	return d, err
}

func (h *harness) describe(ctx context.Context, target core.Target) (core.Description, error) {
	var spec *Spec
	if target.Kind != "" {
		var err error
		if spec, err = decodeSpec(target); err != nil {
			return core.Description{}, err
		}
	}
	platform, err := h.backend.Describe(ctx, spec)
	d := core.Description{
		Name: platform.Name, Identity: map[string]string{"harness": revision},
		Devices: platform.Devices, Metrics: platform.Metrics, EnforcesTimeout: true,
	}
	maps.Copy(d.Identity, platform.Identity)
	if err != nil || spec == nil {
		return d, err
	}
	if language := spec.SourceLanguage(); cmp.Or(language.Executor(), d.Name) != d.Name {
		return d, core.BadInput("kernel.source", "the %s executor cannot run %s; that takes the %s executor", d.Name, language, language.Executor())
	}
	var options map[string]any
	if _ = json.Unmarshal(target.Options, &options); len(options) > 0 {
		return d, core.BadInput("executor.options", "the %s executor takes no options", d.Name)
	}
	if len(spec.Sensors) > 0 && !slices.Contains(d.Metrics, spec.Sensors[0]) {
		return d, core.BadInput("objective", "energy, power and clocks come from NVML, so the cuda executor has them and the %s executor does not", d.Name)
	}
	d.Reference, d.GroupBy = spec.reference(), spec.Verify.GroupBy
	if d.Reference == core.ReferenceFunction {
		reference, foreign := spec.referenceSpec()
		toolchain, err := h.backendFor(foreign).Describe(ctx, reference)
		if err != nil {
			return d, err
		}
		for name, value := range toolchain.Identity {
			if value != d.Identity[name] {
				d.Identity["reference "+name] = value
			}
		}
	}
	return d, spec.Limits.checkKnown(platform)
}

func (h *harness) backendFor(foreign bool) Backend {
	if foreign {
		return h.host
	}
	return h.backend
}

// asFailure separates a configuration's fault from an error that stops the job.
func asFailure(err error) (*core.Failure, error) {
	if failure, ok := errors.AsType[*core.Failure](err); ok {
		return failure, nil
	}
	return nil, err
}
