package cuda

import (
	"strings"

	"github.com/tunerd/tunerd/backends/cuda/internal/cubin"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

var (
	toolkitHeader = lazy.Regexp(`cannot open source file "(cuda[_./]|cub/|thrust/|crt/|nv/|mma\.h|cooperative_groups)`)
	// nameError matches errors in the text that is added to name the entry and symbols.
	nameError = lazy.Regexp(`^(?:__nv_name_map|<kernel\.name>)\(\d+\): error[^:]*: (.*)`)
)

// explain improves on the first line of a compiler's complaint.
func explain(failure *core.Failure) *core.Failure {
	if overLimit := tooMuchShared(failure.Log); overLimit != nil {
		return overLimit
	}
	switch name := nameError().FindStringSubmatch(failure.Message); {
	case name != nil:
		failure.Message = "the kernel's name or a symbol does not fit the source: " + name[1]
		failure.InputKey = "kernel.name"
	case toolkitHeader().MatchString(failure.Message):
		failure.Message += "; install the toolkit's headers (conda: cuda-cudart-dev, cuda-crt and cuda-cccl), or set CUDA_HOME"
	case strings.Contains(failure.Message, "cannot open source file") || strings.Contains(failure.Message, "JIT mode"):
		failure.Message += `; host code and its headers need compiler = "nvcc"`
	}
	return failure
}

// tooMuchShared tells from a failed build's log whether it broke a limit of the device.
func tooMuchShared(log string) *core.Failure {
	if size := cubin.LargestShared(log); size > defaultSharedMemory {
		return core.Fail(core.StatusOverLimit, "the kernel declares %d bytes of shared memory, and only dynamic shared memory can pass %d", size, defaultSharedMemory)
	}
	return nil
}

// blame returns a build failure that is the fault of the job's description.
func blame(key, format string, args ...any) *core.Failure {
	failure := core.Fail(core.StatusBuildFailed, format, args...)
	failure.InputKey = key
	return failure
}
