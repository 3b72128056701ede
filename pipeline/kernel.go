package pipeline

import (
	"path/filepath"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
)

// readKernel reads [kernel], [verify] and [limits]. It checks their form, and
// leaves their meaning to [kernel.Spec.Check].
func readKernel(root node) target {
	table := root.get("kernel").table(kernelShape)
	spec := &kernel.Spec{
		Sources:      listOf(table.need("source").filled(), node.text),
		Name:         table.need("name").text(),
		Language:     kernel.Language(table.get("language").choice("CUDA", "OpenCL", "C", "C++", "Fortran")),
		Flags:        listOf(table.get("flags"), node.text),
		Include:      listOf(table.get("include"), node.text),
		Defines:      mapOf(table.get("defines"), node.macro),
		Compiler:     table.get("compiler").text(),
		Entry:        table.get("entry").text(),
		ReturnsTime:  table.get("returns_time").boolean(false),
		ProblemSize:  formulas(table.get("problem_size")),
		Block:        formulas(table.get("block")),
		Grid:         formulas(table.get("grid")),
		SharedMemory: table.get("shared_memory").formula(),
		Args:         listOf(table.get("args"), readArg),
		Reference:    optional(table.get("reference"), readReference),
		Verify:       readVerify(root.get("verify").table(verifyShape)),
		Limits:       readLimits(root.get("limits").table(limitsShape)),
		KeepL2:       !root.get("measure").get("flush_l2").boolean(true),
	}
	for i, axis := range []string{"x", "y", "z"} {
		spec.GridDiv[i] = listOf(table.get("grid_div_"+axis), node.formula)
	}
	setup := table.get("setup")
	if setup.present() && !setup.isList() {
		setup.fail(`expected a list of arguments, such as ["python3", "make_data.py"], found %s`, setup.describe())
	}
	result := target{
		spec:     spec,
		name:     spec.Name,
		executor: spec.SourceLanguage().Executor(),
		metrics:  kernel.BuildMetrics,
		setup:    listOf(setup.filled(), node.macro),
	}
	if len(spec.Sources) > 0 {
		file := filepath.Base(spec.Sources[len(spec.Sources)-1])
		result.family = strings.TrimSuffix(file, filepath.Ext(file)) + ":" + spec.Name
	}
	return result
}

func formulas(list node) []string { return listOf(list.filled(), node.formula) }

func readArg(table node) kernel.ArgSpec {
	table.table(argShape)
	arg := kernel.ArgSpec{
		Name:   table.need("name").text(),
		Type:   table.get("type").text(),
		Value:  table.get("value").formula(),
		Fields: listOf(table.get("fields").filled(), readArg),
		Size:   table.get("size").formula(),
		File:   table.get("file").text(),
		Access: kernel.Access(table.get("access").text()),
		Symbol: table.get("symbol").text(),
		Expect: table.get("expect").text(),
	}
	if fill := table.get("fill"); fill.isTable() {
		bounds := fill.table(fillShape).need("uniform")
		if arg.Uniform = formulas(bounds); len(arg.Uniform) != 2 {
			bounds.fail("expected two bounds, as in [-1, 1]")
		}
	} else if fill.value != "random" {
		arg.Fill = fill.formula()
	}
	return arg
}

func readReference(table node) kernel.ReferenceSpec {
	table.table(referenceShape)
	return kernel.ReferenceSpec{
		Source: table.need("source").text(),
		Name:   table.need("name").text(),
		Block:  formulas(table.get("block")),
		Grid:   formulas(table.get("grid")),
	}
}

func readVerify(table node) kernel.VerifySpec {
	return kernel.VerifySpec{
		Disabled: !table.get("enabled").boolean(true),
		Atol:     optional(table.get("atol"), node.number),
		Rtol:     optional(table.get("rtol"), node.number),
		Reduce:   mapOf(table.get("reduce"), node.text),
		GroupBy:  listOf(table.get("group_by"), node.text),
	}
}

func readLimits(table node) kernel.LimitsSpec {
	return kernel.LimitsSpec{
		MaxRegisters:    optional(table.get("max_registers"), node.number),
		MaxSpillBytes:   optional(table.get("max_spill_bytes"), node.number),
		MaxSharedMemory: optional(table.get("max_shared_memory"), node.number),
		MinOccupancy:    optional(table.get("min_occupancy"), node.number),
	}
}
