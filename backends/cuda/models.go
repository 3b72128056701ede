package cuda

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// multiprocessor holds what differs between architectures.
type multiprocessor struct{ threads, blocks, sharedKiB int64 }

var multiprocessors = map[int64]multiprocessor{
	70: {2048, 32, 96}, 72: {2048, 32, 96}, 75: {1024, 16, 64},
	80: {2048, 32, 164}, 86: {1536, 16, 100}, 87: {1536, 16, 164}, 88: {1536, 16, 100}, 89: {1536, 24, 100},
	90: {2048, 32, 228}, 100: {2048, 32, 228}, 103: {2048, 32, 228}, 110: {1536, 24, 228},
	120: {1536, 24, 100}, 121: {1536, 24, 100},
}

// Models returns a device for each known architecture, by names such as "sm_90". Kernels
// can be built for them on a machine with no GPU.
func Models() (names []string, devices []core.Device) {
	for _, sm := range slices.Sorted(maps.Keys(multiprocessors)) {
		m, reserved := multiprocessors[sm], int64(1024)
		if sm < 80 {
			reserved = 0
		}
		names = append(names, fmt.Sprint("sm_", sm))
		devices = append(devices, core.Device{ID: fmt.Sprint("model-sm_", sm), Label: fmt.Sprintf("cuda/sm_%d/any GPU", sm), Limits: map[string]int64{
			limitMajor: sm / 10, limitMinor: sm % 10, limitWarpSize: 32, limitRegisters: 64 << 10, limitSMRegisters: 64 << 10,
			limitSMThreads: m.threads, limitSMBlocks: m.blocks, limitSMShared: m.sharedKiB << 10, limitReservedShared: reserved,
			kernel.LimitThreads: 1024, kernel.LimitSharedMemory: m.sharedKiB<<10 - reserved,
			kernel.LimitBlock + "x": 1024, kernel.LimitBlock + "y": 1024, kernel.LimitBlock + "z": 64,
			kernel.LimitGrid + "x": math.MaxInt32, kernel.LimitGrid + "y": math.MaxUint16, kernel.LimitGrid + "z": math.MaxUint16,
		}})
	}
	return names, devices
}
