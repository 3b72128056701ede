package kernel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// manifest is what a build tells the measurer, beside the binary.
type manifest struct {
	Note   []byte
	Launch Launch
	// Foreign marks host code that serves as a device kernel's reference.
	Foreign bool
	// Symbols holds each argument's __constant__ array in this binary, or "".
	Symbols []string
}

// memo is the last compile. Workloads often differ only in their launch.
type memo struct {
	unit    Unit
	setting string
	binary  Binary
}

// Build implements [core.Executor].
func (h *harness) Build(ctx context.Context, request core.BuildRequest) (b core.Build, err error) {
	<-h.start(func() { b.Artifact, err = h.build(ctx, request) })
	if input, ok := errors.AsType[*core.InputError](err); ok {
		// An expression can be wrong for this configuration alone.
		err = &core.Failure{Status: core.StatusBuildFailed, Message: input.Error()}
	}
	b.Failure, err = asFailure(err)
	return b, err
}

func (h *harness) build(ctx context.Context, request core.BuildRequest) (artifact core.Artifact, err error) {
	p, err := h.project(request.Target)
	if err != nil {
		return artifact, err
	}
	spec, m := p.spec, manifest{}
	if request.Reference {
		spec, m.Foreign = spec.referenceSpec()
	}
	in := p.scope(request.Config)
	m.Launch = in.launch(spec)
	args := in.args(spec.Args, p.openNpy)
	unit, err := p.unit(in, spec, m.Launch, args)
	if err != nil {
		return artifact, err
	}
	for i, param := range unit.Params {
		// A reference may take as a plain array what the kernel keeps in a symbol.
		if request.Reference && !strings.Contains(unit.Source, param.Symbol) {
			unit.Params[i].Symbol = ""
		}
		m.Symbols = append(m.Symbols, unit.Params[i].Symbol)
	}
	if !spec.onDevice() {
		m.Launch = Launch{Grid: single, Block: single}
	} else if failure := m.Launch.within(request.Device); failure != nil {
		return artifact, failure
	}

	backend := h.backendFor(m.Foreign)
	if err := h.compile(ctx, backend, unit, p.sourcesKey, request.Device); err != nil {
		return artifact, err
	}
	if artifact.Metrics, err = backend.Inspect(h.compiled.binary, m.Launch, request.Device); err != nil {
		return artifact, err
	}
	if failure := spec.Limits.broken(artifact.Metrics); failure != nil {
		return artifact, failure
	}
	m.Note = h.compiled.binary.Note
	if artifact.Digest, err = h.store.Put(h.compiled.binary.Code); err != nil {
		return artifact, fmt.Errorf("storing a binary (TMPDIR sets the place): %w", err)
	}
	artifact.Data, err = json.Marshal(m)
	identity := fmt.Appendf(nil, "%s %s %s", artifact.Digest, artifact.Data, unit.Name)
	var size int64
	for i := range args {
		identity, size = append(identity, args[i].identity()...), size+args[i].size()
	}
	if size > 0 {
		figures := map[string]float64{core.MetricEstimatedBytes: float64(size)}
		maps.Copy(figures, artifact.Metrics)
		artifact.Metrics = figures
	}
	artifact.Identity = string(store.Sum(identity))
	return artifact, err
}

func (p *project) unit(in *scope, spec *Spec, launch Launch, args []arg) (Unit, error) {
	files, err := p.read(spec.Sources)
	language := cmp.Or(spec.SourceLanguage(), p.spec.SourceLanguage())
	unit := Unit{
		Language: language,
		Source:   assemble(language, in.macros(spec, launch, p.usesGrid), files),
		Name:     in.function("kernel.name", spec.Name),
		Flags:    in.flags(spec.Flags),
		Include:  append(p.spec.searchPath(), "."),
		Dir:      p.dir, Compiler: spec.Compiler, Host: spec.Entry == EntryHost, ReturnsTime: spec.ReturnsTime,
		Params: params(args), Launch: launch,
	}
	unit.OpenMP = p.headersNeedOpenMP || mentionsOpenMP(unit.Source)
	return unit, cmp.Or(err, in.err)
}

// compile leaves the unit's binary in h.compiled.
func (h *harness) compile(ctx context.Context, backend Backend, unit Unit, sourcesKey string, device core.Device) error {
	// Each workload has a tree of its own, often with the same sources in it.
	key, setting := unit, device.Label+sourcesKey
	key.Dir, key.Launch = "", Launch{Block: unit.Launch.Block}
	if h.compiled.setting == setting && reflect.DeepEqual(h.compiled.unit, key) {
		return nil
	}
	binary, err := compileInScratch(ctx, backend, unit, device)
	if err == nil {
		h.compiled = memo{unit: key, setting: setting, binary: binary}
	}
	return err
}

func compileInScratch(ctx context.Context, backend Backend, unit Unit, device core.Device) (binary Binary, err error) {
	if unit.Scratch, err = os.MkdirTemp("", "build-"); err != nil {
		return binary, err
	}
	defer os.RemoveAll(unit.Scratch)
	return backend.Compile(ctx, unit, device)
}
