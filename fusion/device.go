package fusion

import (
	"fmt"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion/codegen"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/planner"
)

// tightRegisters is where a GPU starts to keep only a few warps on a multiprocessor.
const tightRegisters = 64

// dialects go by the first part of a device's label.
var dialects = map[string]codegen.Dialect{"cuda": codegen.CUDA, "opencl": codegen.OpenCL, "cpu": codegen.C}

func dialectOf(device core.Device) codegen.Dialect {
	family, _, _ := strings.Cut(device.Label, "/")
	return dialects[family]
}

// Plan groups a graph's operators within a device's limits and the user's.
func Plan(g *graph.Graph, device core.Device, limits kernel.LimitsSpec) (*planner.Plan, error) {
	dialect := dialectOf(device)
	if dialect == "" {
		return nil, core.BadInput("executor", "a [graph] runs on a cuda, opencl or cpu device, not on %s", device.Label)
	}
	return planner.New(g, func(group *graph.Group) (tight bool, err error) {
		usage := codegen.Estimate(group, dialect, device)
		if most := limits.MaxRegisters; most != nil && float64(usage.Registers) > *most {
			return false, fmt.Errorf("needs about %d registers a thread, and max_registers is %g", usage.Registers, *most)
		}
		if most := limits.MaxSharedMemory; most != nil && float64(usage.SharedBytes) > *most {
			return false, fmt.Errorf("needs about %d bytes of shared memory, and max_shared_memory is %g", usage.SharedBytes, *most)
		}
		return usage.Registers > tightRegisters, codegen.Fits(group, dialect, device)
	}), nil
}
