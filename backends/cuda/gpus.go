package cuda

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// LimitMultiprocessors is the key of their count among a device's limits.
const LimitMultiprocessors = "multiprocessors"

// Keys of a device's limits, beyond those that the harness knows.
const (
	limitMajor          = "compute_major"
	limitMinor          = "compute_minor"
	limitWarpSize       = "warp_size"
	limitL2Size         = "l2_size"
	limitRegisters      = "max_registers_per_block"
	limitSMRegisters    = "max_registers_per_sm"
	limitSMThreads      = "max_threads_per_sm"
	limitSMBlocks       = "max_blocks_per_sm"
	limitSMShared       = "max_shared_memory_per_sm"
	limitReservedShared = "reserved_shared_memory"
)

var limitAttributes = map[string]driver.Attribute{
	kernel.LimitThreads:      driver.MaxThreadsPerBlock,
	kernel.LimitSharedMemory: driver.MaxSharedPerBlockOptIn,
	kernel.LimitBlock + "x":  driver.MaxBlockX,
	kernel.LimitBlock + "y":  driver.MaxBlockY,
	kernel.LimitBlock + "z":  driver.MaxBlockZ,
	kernel.LimitGrid + "x":   driver.MaxGridX,
	kernel.LimitGrid + "y":   driver.MaxGridY,
	kernel.LimitGrid + "z":   driver.MaxGridZ,
	LimitMultiprocessors:     driver.Multiprocessors,
	limitMajor:               driver.ComputeMajor,
	limitMinor:               driver.ComputeMinor,
	limitWarpSize:            driver.WarpSize,
	limitL2Size:              driver.L2Size,
	limitRegisters:           driver.MaxRegistersPerBlock,
	limitSMRegisters:         driver.MaxRegistersPerSM,
	limitSMThreads:           driver.MaxThreadsPerSM,
	limitSMBlocks:            driver.MaxBlocksPerSM,
	limitSMShared:            driver.MaxSharedPerSM,
	limitReservedShared:      driver.ReservedSharedPerBlock,
}

type gpu struct {
	handle driver.Device
	uuid   [16]byte
}

func (g gpu) id() string { return fmt.Sprintf("gpu-%x", g.uuid) }

func listGPUs(api *driver.API) ([]gpu, error) {
	var count int32
	result := api.DeviceCount(&count)
	gpus := make([]gpu, count)
	for i := range gpus {
		result = cmp.Or(result, api.DeviceAt(&gpus[i].handle, int32(i)))
		result = cmp.Or(result, api.DeviceUUID(&gpus[i].uuid, gpus[i].handle))
	}
	return gpus, api.Check("listing the GPUs", result)
}

func findGPU(api *driver.API, wanted core.Device) (gpu, error) {
	gpus, err := listGPUs(api)
	if i := slices.IndexFunc(gpus, func(g gpu) bool { return g.id() == wanted.ID }); i >= 0 {
		return gpus[i], err
	}
	return gpu{}, cmp.Or(err, fmt.Errorf("%s (%s) is no longer visible", wanted.Label, wanted.ID))
}

// describe needs no context, so it takes none of the GPU's memory or time.
func (g gpu) describe(api *driver.API) (core.Device, error) {
	var name [256]byte
	result := api.DeviceName(&name[0], int32(len(name)), g.handle)
	device := core.Device{ID: g.id(), Limits: map[string]int64{}}
	for key, attribute := range limitAttributes {
		var value int32
		result = cmp.Or(result, api.Attribute(&value, attribute, g.handle))
		device.Limits[key] = int64(value)
	}
	device.Label = fmt.Sprintf("cuda/sm_%d/%s", capability(device), unix.ByteSliceToString(name[:]))
	return device, api.Check("describing a GPU", result)
}

// capability is as in 90, for sm_90.
func capability(device core.Device) int64 {
	return 10*device.Limits[limitMajor] + device.Limits[limitMinor]
}
