package cuda

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/cuda/internal/nvml"
	"github.com/tunerd/tunerd/backends/cuda/internal/nvrtc"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// settings are the environment variables that change code or timings.
var settings = []string{"CUDA_LAUNCH_BLOCKING", "NVRTC_APPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "NVCC_CCBIN"}

func (b *backend) Describe(ctx context.Context, spec *kernel.Spec) (kernel.Platform, error) {
	platform := kernel.Platform{Name: "cuda", Language: kernel.CUDA, Identity: map[string]string{}}
	nvml.Preload()
	api, err := b.driver()
	if err != nil {
		return platform, err
	}
	// Even a job built by nvcc needs NVRTC, for the kernel that compares outputs.
	compiler, err := loadNVRTC()
	if err != nil {
		return platform, err
	}
	if platform.Devices, err = usableDevices(api, compiler); err != nil {
		return platform, err
	}
	// NVRTC does not tell its patch level, and a wheel's file name does not either.
	file, err := os.Stat(compiler.Path)
	if err != nil {
		return platform, err
	}
	platform.Identity["nvrtc"] = fmt.Sprintf("%s %s (%d bytes)", compiler.Version(), compiler.Path, file.Size())
	platform.Identity["headers"] = strings.Join(compiler.Include, ":")
	for _, name := range settings {
		if value := os.Getenv(name); value != "" {
			platform.Identity[name] = value
		}
	}
	host := spec != nil && spec.Entry == kernel.EntryHost
	if !host {
		platform.Metrics = kernel.BuildMetrics
	}
	if spec != nil && spec.Sensors != nil {
		if err := checkSensors(api, platform.Devices[0]); err != nil {
			return platform, err
		}
		platform.Metrics = slices.Concat(platform.Metrics, spec.Sensors)
	}
	if spec != nil && usesNVCC(spec.Compiler, host) {
		err = identifyNVCC(ctx, spec.Compiler, platform.Identity)
	}
	return platform, err
}

// usableDevices lists the GPUs that the compiler can build for, or says why there are none.
func usableDevices(api *driver.API, compiler *nvrtc.Compiler) ([]core.Device, error) {
	driverMajor, version, err := driverVersion(api)
	if err != nil {
		return nil, err
	}
	if compiler.Major > driverMajor {
		return nil, &core.UnavailableError{
			Cause:  fmt.Sprintf("%s makes code for CUDA %d, and the driver runs only CUDA %d", compiler.Path, compiler.Major, driverMajor),
			Remedy: fmt.Sprintf("update the driver, or set CUDA_HOME to a CUDA %d toolkit", driverMajor),
		}
	}
	gpus, err := listGPUs(api)
	if err != nil {
		return nil, err
	}
	var devices []core.Device
	unusable := &core.UnavailableError{Cause: "the NVIDIA driver sees no GPU", Remedy: "check nvidia-smi and CUDA_VISIBLE_DEVICES"}
	for _, gpu := range gpus {
		device, err := gpu.describe(api)
		if err != nil {
			return nil, err
		}
		device.Driver, device.Busy = version, nvml.Watch(gpu.uuid).Processes() > 0
		if slices.Contains(compiler.Archs, int32(capability(device))) {
			devices = append(devices, device)
		} else {
			unusable = cannotTarget(compiler, device)
		}
	}
	if len(devices) == 0 {
		return nil, unusable
	}
	return devices, nil
}

func checkSensors(api *driver.API, device core.Device) error {
	g, err := findGPU(api, device)
	if err != nil {
		return err
	}
	if _, err := nvml.Watch(g.uuid).Energy(); err != nil {
		return &core.UnavailableError{
			Cause:  "energy, power and clocks cannot be measured: " + err.Error(),
			Remedy: "check that nvidia-smi shows the GPU's power, or leave them out of [metrics] and [objective]",
		}
	}
	return nil
}

func loadNVRTC() (*nvrtc.Compiler, error) {
	compiler, err := nvrtc.Load()
	if err != nil {
		return nil, &core.UnavailableError{
			Cause:  "NVRTC cannot be loaded (" + err.Error() + ")",
			Remedy: "install the CUDA toolkit 12 or 13, or conda's cuda-nvrtc, or pip's nvidia-cuda-nvrtc, or set CUDA_HOME to where one is",
		}
	}
	return compiler, nil
}

func cannotTarget(compiler *nvrtc.Compiler, device core.Device) *core.UnavailableError {
	remedy := "set CUDA_HOME to a newer toolkit"
	if capability(device) < int64(compiler.Archs[0]) {
		remedy = "set CUDA_HOME to a CUDA 12 toolkit, which reaches back to sm_50"
	}
	return &core.UnavailableError{
		Cause:  fmt.Sprintf("NVRTC %s (%s) cannot compile for %s", compiler.Version(), compiler.Path, device.Label),
		Remedy: remedy,
	}
}
