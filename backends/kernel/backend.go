package kernel

import (
	"context"

	"github.com/tunerd/tunerd/core"
)

// A Backend is a compiler and a kind of device.
//
// A process either builds or measures, one request at a time, and every call
// comes from one OS thread. An error that is a [*core.Failure] is the fault of
// one configuration. So is any error from Load or Run, after which the process is
// replaced. Other errors stop the job.
type Backend interface {
	// Describe finds the toolchain and devices for spec, or just the devices if
	// spec is nil. What is missing is a [*core.UnavailableError].
	Describe(ctx context.Context, spec *Spec) (Platform, error)
	// Compile should not need the device itself, only its label and limits. It
	// refuses arguments that do not fit the signature with [Mismatch].
	Compile(ctx context.Context, unit Unit, device core.Device) (Binary, error)
	// Inspect gives the figures of a binary under one launch, by the Metric names,
	// or an over_limit failure if the device could not run it.
	Inspect(binary Binary, launch Launch, device core.Device) (map[string]float64, error)
	Open(device core.Device) (Device, error)
}

// Platform is what a backend runs on.
type Platform struct {
	// Name is the executor's: "cuda", "opencl" or "cpu".
	Name string
	// Language is that of device code, or empty if the device runs host code.
	Language Language
	// Identity holds the toolchain's versions, and settings from the environment
	// that could change a result.
	Identity map[string]string
	Devices  []core.Device
	// Metrics names what Inspect gives, and the spec's sensors if each device is a [Meter].
	Metrics []string
}

// Keys of [core.Device.Limits] that the harness checks before a build. A missing
// key is no limit.
const (
	LimitThreads      = "max_threads"
	LimitSharedMemory = "max_shared_memory"
	// LimitBlock and LimitGrid are followed by "x", "y" or "z".
	LimitBlock = "max_block_"
	LimitGrid  = "max_grid_"
)

// Names of the figures that [LimitsSpec] bounds.
const (
	MetricRegisters    = core.MetricRegisters
	MetricSpillBytes   = core.MetricSpillBytes
	MetricSharedMemory = core.MetricSharedMemory
	MetricOccupancy    = core.MetricOccupancy
)

// BuildMetrics names all that a built-in backend's Inspect may give.
var BuildMetrics = []string{MetricRegisters, MetricSpillBytes, MetricSharedMemory, MetricOccupancy}

// Unit is one configuration's source, ready to compile.
type Unit struct {
	Language Language
	// Source has the macros defined, and #line marks that keep the user's lines.
	Source string
	// Name may be qualified or templated, with parameters substituted.
	Name  string
	Flags []string
	// Include lists folders to search, by their path from Dir.
	Include []string
	// Dir is a private copy of the pipeline's folder, and the working directory.
	Dir string
	// Scratch is an empty folder, removed after the build.
	Scratch     string
	Compiler    string
	Host        bool
	ReturnsTime bool
	// OpenMP is set when host code needs it switched on.
	OpenMP bool
	Params []Param
	// Launch is for drivers that specialize code. The binary must run under any grid.
	Launch Launch
}

// Param is what a kernel's signature must accept for one argument.
type Param struct {
	Name string
	// Type is of the scalar or of each element. A struct has Fields instead.
	Type   Type
	Fields []Param
	Array  bool
	// Size is that of a scalar or struct, in bytes.
	Size int
	// Symbol names a __constant__ array to fill. The kernel may also take the array
	// as a parameter: either all such arguments are in its signature or none.
	Symbol string
}

// Mismatch returns the failure for arguments that do not fit a kernel's
// signature. Index is the argument's, or -1 if it is the count that is wrong.
func Mismatch(index int, format string, args ...any) *core.Failure {
	failure := core.Fail(core.StatusBuildFailed, format, args...)
	failure.InputKey = "kernel.args"
	if index >= 0 {
		failure.InputKey = argKey(index)
	}
	return failure
}

// Binary is a compiled unit. Equal binaries under one launch are measured once.
type Binary struct {
	Code []byte
	// Note is a small message from Compile to Inspect and Load.
	Note []byte
}

// Launch is a kernel's geometry. Host code has ones.
type Launch struct {
	// Grid counts blocks, not threads.
	Grid, Block [3]int64
	// SharedMemory is the dynamic part, in bytes.
	SharedMemory int64
}

// Threads counts those of one block.
func (l Launch) Threads() int64 { return l.Block[0] * l.Block[1] * l.Block[2] }

// GuardSize is how many bytes lie before and after each buffer, to catch overruns.
const GuardSize = 16 << 10

// A Device holds buffers and runs kernels. Its calls take effect in order.
type Device interface {
	// Alloc fails with a transient failure when memory runs out.
	Alloc(size int64) (Buffer, error)
	// Load binds a binary to its arguments, whose buffers are already filled.
	Load(binary Binary, launch Launch, args []Argument) (Kernel, error)
	// Contended reports whether another process is known to be using the device.
	Contended() bool
}

// A Buffer is an array in device memory. A kernel sees offset 0, and offsets from
// -GuardSize to the size plus GuardSize are valid.
type Buffer interface {
	Read(offset int64, into []byte) error
	Write(offset int64, from []byte) error
	Fill(offset, size int64, value byte) error
	// CopyFrom copies all of a buffer of the same size and device, less its guards.
	CopyFrom(source Buffer) error
	Free()
}

// Argument is a parameter with its value: an array's Buffer and Length in bytes,
// or else Bytes.
type Argument struct {
	Param
	Buffer Buffer
	Length int64
	Bytes  []byte
}

// A Kernel is loaded code with its arguments.
type Kernel interface {
	// Run launches once and waits. The harness holds the deadline.
	Run(options RunOptions) (Timing, error)
	Unload()
}

// RunOptions says how to run once.
type RunOptions struct {
	// Timed asks for a sample's care, such as keeping launch latency out. A kernel's
	// first run is never timed, though a long one may be kept as a sample.
	Timed   bool
	FlushL2 bool
}

// Timing is the outcome of one run.
type Timing struct {
	Milliseconds float64
	// Throttled is set when the device was slowed down, for heat or power.
	Throttled bool
}
