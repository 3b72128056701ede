package opencl

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"runtime"
	"unsafe"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// note is what Compile learns for Inspect and Load.
type note struct {
	Name string `json:"name"`
	// Options are for drivers that finish compiling when they load a binary.
	Options string `json:"options,omitempty"`
	// LocalParam is the index of the __local pointer parameter, or -1.
	LocalParam    int      `json:"local_param"`
	LocalMemory   int64    `json:"local_memory"`
	MaxThreads    int64    `json:"max_threads"`
	RequiredBlock [3]int64 `json:"required_block"`
}

func readNote(binary kernel.Binary) (note, error) {
	var n note
	err := json.Unmarshal(binary.Note, &n)
	return n, err
}

func (b *backend) Compile(_ context.Context, unit kernel.Unit, device core.Device) (kernel.Binary, error) {
	h, err := b.find(device)
	if err != nil {
		return kernel.Binary{}, err
	}
	defer keepSignalHandlers()()
	// The compiler runs in this process, and finds includes from its working directory.
	if err := os.Chdir(unit.Dir); err != nil {
		return kernel.Binary{}, err
	}
	with, err := sourceOptions(unit)
	if err != nil {
		return kernel.Binary{}, err
	}
	p, err := h.fromSource(unit.Source)
	if err != nil {
		return kernel.Binary{}, err
	}
	defer p.release()
	if err := p.build(with, unit.Name); err != nil {
		return kernel.Binary{}, err
	}
	n, err := p.describe(unit, with)
	if err != nil {
		return kernel.Binary{}, err
	}
	h.specializeFor(unit.Launch)
	var binary kernel.Binary
	if binary.Code, err = p.code(); err != nil {
		return kernel.Binary{}, err
	}
	binary.Note, err = json.Marshal(n)
	return binary, err
}

func (p *program) describe(unit kernel.Unit, with options) (note, error) {
	n := note{Name: unit.Name, Options: binaryOptions(unit.Flags)}
	group := inquirePart("the kernel", cl.GetKernelWorkGroupInfo, p.kernel, p.hardware.id)
	n.LocalMemory = answer[int64](group, clKernelLocalMemSize)
	n.MaxThreads = answer[int64](group, clKernelWorkGroupSize)
	n.RequiredBlock = answer[[3]int64](group, clKernelCompileWorkGroupSize)
	var err error
	n.LocalParam, err = p.checkSignature(unit, with)
	return n, cmp.Or(group.err, err)
}

func (p *program) code() ([]byte, error) {
	q := inquire("the program", cl.GetProgramInfo, p.id)
	code := make([]byte, answer[uintptr](q, clProgramBinarySizes))
	if len(code) == 0 {
		return nil, cmp.Or(q.err, fmt.Errorf("the driver of %s gives no program binaries", p.hardware.Label))
	}
	var pinner runtime.Pinner
	defer pinner.Unpin()
	into := &code[0]
	pinner.Pin(into)
	q.ask(clProgramBinaries, unsafe.Sizeof(into), unsafe.Pointer(&into), nil)
	return code, q.err
}

func (*backend) Inspect(binary kernel.Binary, launch kernel.Launch, device core.Device) (map[string]float64, error) {
	n, err := readNote(binary)
	if err != nil {
		return nil, err
	}
	threads := launch.Block[0] * launch.Block[1] * launch.Block[2]
	local := n.LocalMemory + launch.SharedMemory
	switch most := device.Limits[kernel.LimitSharedMemory]; {
	case n.LocalParam >= 0 && launch.SharedMemory == 0:
		return nil, kernel.Mismatch(-1, "the __local parameter of %s needs its size in bytes as shared_memory", n.Name)
	case threads > n.MaxThreads:
		return nil, core.Fail(core.StatusOverLimit, "a work-group of %d is over this kernel's limit of %d", threads, n.MaxThreads)
	case n.RequiredBlock != [3]int64{} && n.RequiredBlock != launch.Block:
		return nil, core.Fail(core.StatusOverLimit, "the work-group is %v, but the kernel's reqd_work_group_size is %v", launch.Block, n.RequiredBlock)
	case local > most:
		return nil, core.Fail(core.StatusOverLimit, "%d bytes of local memory are over the device's limit of %d", local, most)
	}
	for axis, groups := range launch.Grid {
		if groups > math.MaxInt64/launch.Block[axis] {
			return nil, core.Fail(core.StatusOverLimit, "%d work-groups of %d overflow the global size", groups, launch.Block[axis])
		}
	}
	return map[string]float64{kernel.MetricSharedMemory: float64(local)}, nil
}

// workItems returns OpenCL's global size, which counts threads and not blocks.
func workItems(launch kernel.Launch) (global [3]uintptr) {
	for axis := range global {
		global[axis] = uintptr(launch.Grid[axis] * launch.Block[axis])
	}
	return global
}
