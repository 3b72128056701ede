package kernel

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core"
)

const (
	// keptKernels is enough for the finals of a job with a few workloads.
	keptKernels = 64
	// spareBytes is how far arrays may pile up beyond four sets of arguments, as they
	// do where sizes follow the configuration.
	spareBytes = 1 << 30
)

// A bench is an open device with what has been put on it. All of that can be made
// again from any request, so it is dropped whenever it grows too large.
type bench struct {
	*harness
	device  Device
	info    core.Device
	backend Backend
	// language is that of the device's code, or empty if it runs host code.
	language Language
	seed     uint64

	arrays  map[string]*array
	kernels []*loaded // the one used last is last
	truths  map[truthKey]*truth
	matcher matcher
	// held counts the bytes of all arrays and truths, and largest those of the
	// largest set of arguments.
	held, largest int64
	scratch       [2][]byte
}

// loaded is a kernel bound to its arguments.
type loaded struct {
	Kernel
	project  *project
	identity string
	// arrays follows the order of the arguments, with nil for one passed by value.
	arrays []*array
	// changes lists the arrays to restore after a run. It is known once checked.
	changes []*array
	checked *truth
	// verified is set if that check covered every output.
	verified bool
	// first is the time of the run that was checked, until a sample may take it.
	first Timing
}

func (h *harness) openBench(backend Backend, info core.Device, language Language) (*bench, error) {
	device, err := backend.Open(info)
	if err != nil {
		return nil, err
	}
	return &bench{
		harness: h, device: device, info: info, backend: backend, language: language,
		arrays: map[string]*array{}, truths: map[truthKey]*truth{},
		scratch: [2][]byte{make([]byte, chunkBytes), make([]byte, chunkBytes)},
	}, nil
}

// tidy makes room between requests, and drops data of another seed.
func (b *bench) tidy(seed uint64) {
	if seed != b.seed || b.held > 8*b.largest+spareBytes {
		b.clear()
	}
	b.seed = seed
	for ; len(b.kernels) > keptKernels; b.kernels = b.kernels[1:] {
		b.kernels[0].Unload()
	}
}

func (b *bench) clear() {
	b.matcher.forget()
	for _, k := range b.kernels {
		k.Unload()
	}
	for _, a := range b.arrays {
		a.free()
	}
	for _, t := range b.truths {
		t.free()
	}
	b.kernels, b.held = nil, 0
	clear(b.arrays)
	clear(b.truths)
}

func decodeManifest(artifact core.Artifact) (m manifest, err error) {
	err = json.Unmarshal(artifact.Data, &m)
	return m, err
}

func (b *bench) load(p *project, candidate core.Candidate) (*loaded, error) {
	identity := candidate.Artifact.Identity
	if i := slices.IndexFunc(b.kernels, func(k *loaded) bool { return k.identity == identity && k.project == p }); i >= 0 {
		k := b.kernels[i]
		b.kernels = append(slices.Delete(b.kernels, i, i+1), k)
		return k, nil
	}
	m, err := decodeManifest(candidate.Artifact)
	if err != nil {
		return nil, err
	}
	code, err := os.ReadFile(b.store.Path(candidate.Artifact.Digest))
	if err != nil {
		return nil, err
	}
	in := p.scope(candidate.Config)
	args := in.args(p.spec.Args, p.openNpy)
	if in.err != nil {
		return nil, in.err
	}
	k := &loaded{project: p, identity: identity, arrays: make([]*array, len(args))}
	arguments := make([]Argument, len(args))
	var total int64
	for i, a := range args {
		arguments[i] = Argument{Param: a.Param, Bytes: a.bytes}
		if !a.Array {
			continue
		}
		if k.arrays[i], err = b.array(a, i); err != nil {
			return nil, err
		}
		arguments[i].Buffer, arguments[i].Length, arguments[i].Symbol = k.arrays[i].live, a.size(), m.Symbols[i]
		total += a.size()
	}
	b.largest = max(b.largest, total)
	// Loading may compile, and runs a library's constructors.
	end := b.watchdog.watch(core.DefaultBuildTimeout)
	k.Kernel, err = b.device.Load(Binary{Code: code, Note: m.Note}, m.Launch, arguments)
	if end(); err != nil {
		return nil, fault(err)
	}
	b.kernels = append(b.kernels, k)
	return k, nil
}

// array returns the argument's memory, holding its initial content.
func (b *bench) array(a arg, index int) (*array, error) {
	key := a.identity()
	if b.arrays[key] == nil {
		made, err := newArray(b.device, a, index, b.seed)
		if err != nil {
			return nil, err
		}
		b.arrays[key] = made
		b.held += a.size()
	}
	return b.arrays[key], b.arrays[key].restore()
}

// run restores the kernel's arguments and runs it once.
func (b *bench) run(k *loaded, options RunOptions, timeout time.Duration) (Timing, error) {
	for _, a := range k.arrays {
		if a == nil {
			continue
		}
		if err := a.restore(); err != nil {
			return Timing{}, err
		}
	}
	for _, a := range k.changes {
		a.stale = true
	}
	end := b.watchdog.watch(timeout)
	timing, err := k.Run(options)
	end()
	if err == nil && !(timing.Milliseconds >= 0 && timing.Milliseconds < 1e300) {
		err = core.Fail(core.StatusRunFailed, "returned the time %g, which marks a failure", timing.Milliseconds)
	}
	return timing, fault(err)
}

// fault blames the configuration for an error of its kernel.
func fault(err error) error {
	if _, ok := errors.AsType[*core.Failure](err); err == nil || ok {
		return err
	}
	return core.Fail(core.StatusRunFailed, "%v", err)
}
