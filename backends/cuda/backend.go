// Package cuda is the kernel backend for NVIDIA GPUs.
package cuda

import (
	"os/exec"
	"sync"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/cuda/internal/toolkit"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

type backend struct {
	// driver is never called to build, so builders leave the GPU alone.
	driver func() (*driver.API, error)
}

// New returns the backend on the default binding. It loads nothing until used.
func New() kernel.Backend { return NewWithBinding(driver.Load) }

// NewWithBinding returns the backend on another binding of the driver.
func NewWithBinding(load func() (*driver.API, error)) kernel.Backend {
	return &backend{driver: sync.OnceValues(func() (*driver.API, error) { return startDriver(load) })}
}

// NsightCompute returns the path of ncu, or "".
func NsightCompute() string {
	if path, err := exec.LookPath("ncu"); err == nil {
		return path
	}
	return toolkit.Program("ncu")
}

func startDriver(load func() (*driver.API, error)) (*driver.API, error) {
	api, err := load()
	if err != nil {
		return nil, &core.UnavailableError{
			Cause:  "the NVIDIA driver cannot be loaded (" + err.Error() + ")",
			Remedy: "install driver 525 or later, or add the folder of its libcuda.so.1 to LD_LIBRARY_PATH",
		}
	}
	result := api.Init(0)
	if err := api.Check("starting the NVIDIA driver", result); err != nil {
		remedy := "check that nvidia-smi works, and reinstall the driver if not"
		if result == driver.NoDevice {
			remedy = "check CUDA_VISIBLE_DEVICES, and in a container that it was given a GPU"
		}
		return nil, &core.UnavailableError{Cause: err.Error(), Remedy: remedy}
	}
	return api, nil
}
