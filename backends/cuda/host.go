package cuda

import (
	"context"
	"fmt"
	"time"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/native"
)

// lastErrorSource reports a failed launch, which is known only to the copy of the
// CUDA runtime inside the library.
const lastErrorSource = `
extern "C" __attribute__((visibility("default"))) const char *` + lastErrorName + `(const char **name) {
  cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) return "";
  *name = cudaGetErrorName(error);
  return cudaGetErrorString(error);
}
`

const lastErrorName = "tunerd_last_error"

func compileHost(ctx context.Context, unit kernel.Unit, arch string, flags []string) (kernel.Binary, error) {
	for i, param := range unit.Params {
		if param.Symbol != "" {
			return kernel.Binary{}, kernel.Mismatch(i, "argument %s: a host function fills its own symbols, with cudaMemcpyToSymbol", param.Name)
		}
	}
	wrapper, err := native.Wrapper(unit)
	if err != nil {
		return kernel.Binary{}, err
	}
	// Hidden symbols keep one configuration's templates and statics from another's.
	flags = append([]string{"-shared", "-Xcompiler=-O2,-fPIC,-fvisibility=hidden", "-Xlinker=-s"}, flags...)
	code, log, err := runNVCC(ctx, unit, unit.Source+wrapper+lastErrorSource, arch, flags)
	if err := native.Blame(unit, log, err); err != nil {
		return kernel.Binary{}, err
	}
	return note{Host: true, ReturnsTime: unit.ReturnsTime}.attach(code)
}

// hostFunction launches kernels itself, through the CUDA runtime.
type hostFunction struct {
	device      *device
	library     *native.Library
	lastError   func(name **byte) string
	returnsTime bool
	warm        bool
	args        []kernel.Argument
	arrays      []uintptr
}

func (d *device) loadHost(code []byte, n note, args []kernel.Argument) (kernel.Kernel, error) {
	library, err := native.Open(code)
	if err != nil {
		return nil, err
	}
	lastError, err := library.Symbol(lastErrorName)
	if err != nil {
		library.Close()
		return nil, err
	}
	h := &hostFunction{device: d, library: library, returnsTime: n.ReturnsTime, args: args, arrays: make([]uintptr, len(args))}
	purego.RegisterFunc(&h.lastError, lastError)
	for i, arg := range args {
		if arg.Array {
			h.arrays[i] = uintptr(addressOf(arg.Buffer))
		}
	}
	return h, nil
}

// Run times from an idle GPU to an idle GPU by the host's clock. Events would miss
// work on other streams, and a function that waits for the GPU cannot be gated.
func (h *hostFunction) Run(options kernel.RunOptions) (kernel.Timing, error) {
	d := h.device
	if options.FlushL2 {
		if err := d.flushL2(); err != nil {
			return kernel.Timing{}, err
		}
	}
	if err := d.check("preparing the buffers", d.api.Synchronize()); err != nil {
		return kernel.Timing{}, err
	}
	start := time.Now()
	_, returned := h.library.Call(h.args, h.arrays)
	result := d.api.Synchronize()
	milliseconds := time.Since(start).Seconds() * 1e3
	if err := d.check("running the host function", result); err != nil {
		return kernel.Timing{}, err
	}
	var name *byte
	if text := h.lastError(&name); name != nil {
		return kernel.Timing{}, fmt.Errorf("running the host function: %s (%s)", text, unix.BytePtrToString(name))
	}
	if h.returnsTime {
		milliseconds = returned
	}
	if !h.warm {
		// The first call starts the runtime and its libraries, so it must never pass
		// for a long run. A negative time still marks a failure.
		h.warm, milliseconds = true, min(milliseconds, 0)
	}
	return kernel.Timing{Milliseconds: milliseconds, Throttled: options.Timed && d.monitor.Throttled()}, nil
}

func (h *hostFunction) Unload() { h.library.Close() }
