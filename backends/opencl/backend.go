// Package opencl is the kernel backend for OpenCL 1.2 and later. It loads the
// system's OpenCL library at run time, so building it needs no cgo and no headers.
package opencl

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// New returns the backend. It loads nothing until first used, and then changes the
// process's environment, so it belongs in a plugin.
func New() kernel.Backend {
	return &backend{hardware: sync.OnceValues(findHardware)}
}

type backend struct {
	hardware func() ([]*hardware, error)
}

// hardware is one device of one platform.
type hardware struct {
	core.Device
	id                        handle
	gpu                       bool
	platform, platformVersion string
	// flushSize is how many bytes to write to be sure of emptying its cache.
	flushSize int64
	// context is made when first needed: it takes memory on a GPU.
	context func() (handle, error)
}

func (b *backend) Describe(_ context.Context, spec *kernel.Spec) (kernel.Platform, error) {
	if err := checkSpec(spec); err != nil {
		return kernel.Platform{}, err
	}
	all, err := b.hardware()
	if err != nil {
		return kernel.Platform{}, err
	}
	platform := kernel.Platform{
		Name:     "opencl",
		Language: kernel.OpenCL,
		Identity: userSettings(),
		Metrics:  []string{kernel.MetricSharedMemory},
	}
	for _, h := range all {
		platform.Devices = append(platform.Devices, h.Device)
		platform.Identity[h.platform] = h.platformVersion
	}
	return platform, nil
}

func checkSpec(spec *kernel.Spec) error {
	switch {
	case spec == nil:
		return nil
	case spec.Compiler != "":
		return core.BadInput("kernel.compiler", "an OpenCL kernel is compiled by the device's driver; remove this key")
	case spec.Entry == kernel.EntryHost:
		return core.BadInput("kernel.entry", "an OpenCL source has no host functions; remove this key")
	case spec.ReturnsTime:
		return core.BadInput("kernel.returns_time", "an OpenCL kernel returns nothing; remove this key")
	}
	return nil
}

// find returns the hardware that Describe gave as device.
func (b *backend) find(device core.Device) (*hardware, error) {
	all, err := b.hardware()
	if err != nil {
		return nil, err
	}
	for _, h := range all {
		// Each platform that runs on the CPU has a device with the ID "host".
		if h.ID == device.ID && h.Label == device.Label {
			return h, nil
		}
	}
	return nil, fmt.Errorf("the OpenCL device %s (%s) is gone", device.Label, device.ID)
}

// findHardware lists the devices of all platforms: GPUs, then accelerators, then CPUs.
func findHardware() ([]*hardware, error) {
	if err := load(); err != nil {
		return nil, err
	}
	defer keepSignalHandlers()()
	var all []*hardware
	for _, platform := range list(cl.GetPlatformIDs) {
		ids := list(func(count uint32, into *handle, found *uint32) status {
			return cl.GetDeviceIDs(platform, clDeviceTypeAll, count, into, found)
		})
		for index, id := range ids {
			h, err := describeHardware(platform, id, index)
			if err != nil {
				return nil, err
			}
			all = append(all, h)
		}
	}
	if len(all) == 0 {
		return nil, &core.UnavailableError{Cause: "no OpenCL driver has a device", Remedy: installDriver}
	}
	slices.SortStableFunc(all, func(a, b *hardware) int { return a.rank() - b.rank() })
	return all, nil
}

// list returns what get enumerates. Having none is an error in OpenCL, and a
// driver without its hardware must not hide the others.
func list(get func(count uint32, into *handle, found *uint32) status) []handle {
	var count uint32
	if get(0, nil, &count) != clSuccess || count == 0 {
		return nil
	}
	handles := make([]handle, count)
	if get(count, &handles[0], nil) != clSuccess {
		return nil
	}
	return handles
}

func (h *hardware) rank() int {
	switch {
	case h.Host:
		return 2
	case h.gpu:
		return 0
	}
	return 1
}

// leastFlush is above the last cache of today's GPUs. Drivers often report the
// size of a nearer one.
const leastFlush = 256 << 20

func describeHardware(platformID, id handle, index int) (*hardware, error) {
	platform := inquire("a platform", cl.GetPlatformInfo, platformID)
	device := inquire("a device", cl.GetDeviceInfo, id)
	kind := answer[uint64](device, clDeviceType)
	h := &hardware{
		id:              id,
		gpu:             kind&clDeviceTypeGPU != 0,
		platform:        platform.text(clPlatformName),
		platformVersion: platform.text(clPlatformVersion),
		flushSize:       min(max(answer[int64](device, clDeviceGlobalMemCacheSize), leastFlush), answer[int64](device, clDeviceMaxMemAllocSize)/4),
	}
	h.context = sync.OnceValues(h.newContext)
	h.Label = label(h.platform, device.text(clDeviceName))
	h.Driver = device.text(clDriverVersion)
	h.Host = kind&clDeviceTypeCPU != 0

	block := answer[[3]int64](device, clDeviceMaxWorkItemSizes)
	h.Limits = map[string]int64{
		kernel.LimitThreads:      answer[int64](device, clDeviceMaxWorkGroupSize),
		kernel.LimitSharedMemory: answer[int64](device, clDeviceLocalMemSize),
		kernel.LimitBlock + "x":  block[0],
		kernel.LimitBlock + "y":  block[1],
		kernel.LimitBlock + "z":  block[2],
		"compute_units":          int64(answer[uint32](device, clDeviceMaxComputeUnits)),
	}

	switch {
	case h.Host:
		h.ID = "host"
	case slices.Contains(strings.Fields(device.text(clDeviceExtensions)), "cl_khr_device_uuid"):
		// CUDA names the same GPU the same way, so the two share its lock.
		uuid := answer[[16]byte](device, clDeviceUUIDKhr)
		h.ID = "gpu-" + hex.EncodeToString(uuid[:])
	default:
		h.ID = fmt.Sprintf("opencl-%08x-%d", crc32.ChecksumIEEE([]byte(h.platform)), index)
	}
	return h, cmp.Or(platform.err, device.err)
}

// label always has three parts, whatever a driver calls itself.
func label(platform, device string) string {
	return "opencl/" + strings.ReplaceAll(platform, "/", "-") + "/" + strings.ReplaceAll(device, "/", "-")
}

func (h *hardware) newContext() (handle, error) {
	var result status
	created := cl.CreateContext(nil, 1, &h.id, nil, nil, &result)
	return created, result.while("opening " + h.Label)
}
