package opencl

import (
	"cmp"
	"strings"
	"unsafe"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// program is an OpenCL program for one device and, once built, its one kernel of interest.
type program struct {
	hardware   *hardware
	id, kernel handle
}

func (h *hardware) fromSource(source string) (*program, error) {
	return h.newProgram([]byte(source), func(context handle, text **byte, size *uintptr, result *status) handle {
		return cl.CreateProgramWithSource(context, 1, text, size, result)
	})
}

func (h *hardware) fromBinary(code []byte) (*program, error) {
	return h.newProgram(code, func(context handle, code **byte, size *uintptr, result *status) handle {
		return cl.CreateProgramWithBinary(context, 1, &h.id, size, code, nil, result)
	})
}

func (h *hardware) newProgram(content []byte, create func(handle, **byte, *uintptr, *status) handle) (*program, error) {
	context, err := h.context()
	if err != nil {
		return nil, err
	}
	var result status
	start, size := unsafe.SliceData(content), uintptr(len(content))
	p := &program{hardware: h, id: create(context, &start, &size, &result)}
	return p, result.while("creating a program")
}

// build compiles the program and finds the named kernel.
func (p *program) build(with options, name string) error {
	switch result := cl.BuildProgram(p.id, 1, &p.hardware.id, with.text, nil, nil); result {
	case clSuccess:
	case clBuildProgramFailure:
		return kernel.BuildFailure(cmp.Or(with.unalias(p.log()), result.String()))
	case clInvalidBuildOptions:
		failure := core.Fail(core.StatusBuildFailed, "the OpenCL driver refuses the options %q", with.text)
		failure.Log, failure.InputKey = p.log(), "kernel.flags"
		return failure
	default:
		return result.while("building a program")
	}

	var result status
	p.kernel = cl.CreateKernel(p.id, name, &result)
	if result == clInvalidKernelName {
		names := inquire("the program", cl.GetProgramInfo, p.id).text(clProgramKernelNames)
		failure := core.Fail(core.StatusBuildFailed, "no kernel is named %q; the source has %s", name, cmp.Or(strings.ReplaceAll(names, ";", ", "), "none"))
		failure.InputKey = "kernel.name"
		return failure
	}
	return result.while("creating the kernel")
}

func (p *program) log() string {
	return inquirePart("the build", cl.GetProgramBuildInfo, p.id, p.hardware.id).text(clProgramBuildLog)
}

func (p *program) release() {
	if p.kernel != 0 {
		cl.ReleaseKernel(p.kernel)
	}
	cl.ReleaseProgram(p.id)
}
