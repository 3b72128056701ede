// Package kernel is the harness that all kernel executors share: arguments,
// launch geometry, verification and sampling. A [Backend] adds only a compiler
// and a device.
package kernel

import "github.com/tunerd/tunerd/core"

// Kind is the kind of target that holds a [Spec].
const Kind = "kernel"

// Spec describes a kernel. Its fields follow the pipeline's [kernel], [verify]
// and [limits] tables. Numbers are given as expressions over parameters and
// constants, and ${expression} is substituted in flags, defines and types.
type Spec struct {
	// Sources are compiled as one unit, in order.
	Sources []string          `json:"source"`
	Name    string            `json:"name"`
	Flags   []string          `json:"flags,omitempty"`
	Include []string          `json:"include,omitempty"`
	Defines map[string]string `json:"defines,omitempty"`
	// Language replaces the one that the names of the sources tell.
	Language Language `json:"language,omitempty"`
	// Compiler replaces the executor's own choice.
	Compiler string `json:"compiler,omitempty"`
	// Entry is EntryHost for a host function that launches kernels itself.
	Entry string `json:"entry,omitempty"`
	// ReturnsTime is set when the function returns its own time in milliseconds.
	ReturnsTime bool `json:"returns_time,omitempty"`

	ProblemSize []string `json:"problem_size,omitempty"`
	// GridDiv holds the divisors of each dimension. Nil stands for the block's size.
	GridDiv      [3][]string `json:"grid_div"`
	Block        []string    `json:"block,omitempty"`
	Grid         []string    `json:"grid,omitempty"`
	SharedMemory string      `json:"shared_memory,omitempty"`

	Args      []ArgSpec      `json:"args,omitempty"`
	Reference *ReferenceSpec `json:"reference,omitempty"`
	Verify    VerifySpec     `json:"verify"`
	Limits    LimitsSpec     `json:"limits"`
	// KeepL2 leaves the device's L2 cache unflushed between runs.
	KeepL2 bool `json:"keep_l2,omitempty"`
	// Sensors lists those of [SensorMetrics] that every sample is to have.
	Sensors []string `json:"sensors,omitempty"`
	// Installed sums up the system's headers and libraries that the kernel could use.
	// [Spec.Target] sets it.
	Installed core.Digest `json:"installed,omitempty"`
}

// EntryHost is the [Spec.Entry] of a host function.
const EntryHost = "host"

// Access says what a kernel does to an array. The zero value has it found out.
type Access string

// The declared kinds of access.
const (
	AccessRead  Access = "read"
	AccessWrite Access = "write"
	// AccessScratch is for working memory, whose content is never compared.
	AccessScratch Access = "scratch"
)

// ArgSpec describes an argument: a scalar has a Value, a struct has Fields, and
// an array has a Size or a File.
type ArgSpec struct {
	Name  string `json:"name"`
	Type  string `json:"type,omitempty"`
	Value string `json:"value,omitempty"`
	// Fields are scalars or structs, laid out as a C compiler would.
	Fields []ArgSpec `json:"fields,omitempty"`

	Size   string `json:"size,omitempty"`
	File   string `json:"file,omitempty"`
	Access Access `json:"access,omitempty"`
	// Fill is an expression for every element, and Uniform the two bounds of random
	// ones. With neither, floats are random in [0, 1).
	Fill    string   `json:"fill,omitempty"`
	Uniform []string `json:"uniform,omitempty"`
	// Symbol names a __constant__ array to fill.
	Symbol string `json:"symbol,omitempty"`
	// Expect is a .npy file of the right output.
	Expect string `json:"expect,omitempty"`
	// Slack is a .npy file beside Expect, little-endian and in row-major order, of how
	// much further each element may be off. An infinite one accepts anything.
	Slack string `json:"slack,omitempty"`
}

// ReferenceSpec names a function that takes the kernel's arguments and computes
// the right outputs. C, C++ and Fortran run on the host whatever the executor.
type ReferenceSpec struct {
	Source string `json:"source"`
	Name   string `json:"name"`
	// Block and Grid default to one thread for each point of the problem size.
	Block []string `json:"block,omitempty"`
	Grid  []string `json:"grid,omitempty"`
}

// VerifySpec says how outputs are compared.
type VerifySpec struct {
	Disabled bool     `json:"disabled,omitempty"`
	Atol     *float64 `json:"atol,omitempty"`
	Rtol     *float64 `json:"rtol,omitempty"`
	// Reduce maps an argument to "sum", "min" or "max", which is then compared.
	Reduce  map[string]string `json:"reduce,omitempty"`
	GroupBy []string          `json:"group_by,omitempty"`
}

// LimitsSpec holds conditions on a build. Nil is no limit.
type LimitsSpec struct {
	MaxRegisters    *float64 `json:"max_registers,omitempty"`
	MaxSpillBytes   *float64 `json:"max_spill_bytes,omitempty"`
	MaxSharedMemory *float64 `json:"max_shared_memory,omitempty"`
	// MinOccupancy is a share, from 0 to 1.
	MinOccupancy *float64 `json:"min_occupancy,omitempty"`
}
