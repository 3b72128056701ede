package t1

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/internal/lazy"
)

const maxArguments = 1024

var (
	// typeName splits a vector type, such as float4, from its width.
	typeName    = lazy.Regexp(`^(?:(bool|u?int(?:8|16|32|64)|custom)|(half|float|double)(2|4|8|16)?)$`)
	typeRenames = map[string]string{"bool": "uint8", "half": "float16", "float": "float32", "double": "float64"}
)

// An argument is one that is being converted.
type argument struct {
	*table
	n *node
	// element is the pipeline's type, of which each of T1's elements has width. That is "" for one.
	element, width string
}

func (c *converter) arguments(kernelTable *table, list *node, sizes *sizer, language kernel.Language) {
	if len(list.items()) > maxArguments {
		list.fail("a kernel may have at most %d arguments", maxArguments)
	}
	if len(list.items()) == 0 || list.fault != nil {
		return
	}
	kernelTable.setList("args", list, list.items(), func(i int, n *node) string {
		a := argument{table: c.inline(fmt.Sprintf("kernel.args[%d]", i), n), n: n}
		name := cmp.Or(n.get("Name").text(), fmt.Sprint("arg", i))
		a.set("name", quote(name), n.get("Name"))
		a.readType()
		// Every array that a kernel changes is verified, whether or not it is marked.
		n.get("Output").formula()
		switch memory := n.need("MemoryType"); memory.choice("Scalar", "Vector", "Local", "Symbol") {
		case "Scalar":
			a.scalar()
		case "Local":
			memory.refuse("local memory cannot be an argument; declare it in the kernel, or in CUDA give SharedMemory")
			n.settled = true
		case "Symbol":
			if language != kernel.CUDA {
				memory.refuse("only CUDA has symbols")
			}
			a.array(cmp.Or(sizes.size(n.get("Size")), "1"))
			a.set("symbol", quote(name), memory)
		default:
			a.array(sizes.size(n.need("Size")))
			// In OpenCL, constant memory is an ordinary argument.
			if kind := n.get("MemType"); kind.text() != "Constant" {
				kind.note(`not used; only "Constant" is known`)
			} else if language == kernel.CUDA {
				a.set("symbol", quote(name), kind)
			}
		}
		return a.inline()
	})
}

func (a *argument) readType() {
	typed := a.n.need("Type")
	parts := typeName().FindStringSubmatch(typed.text())
	if parts == nil {
		typed.fail("unknown type %.60q; the types are bool, int8 to int64, uint8 to uint64, and half, float and double with their vectors", typed.text())
		return
	}
	a.element, a.width = cmp.Or(typeRenames[parts[1]+parts[2]], parts[1]), parts[3]
	if a.element == "custom" {
		typed.refuse(`its layout is unknown; a pipeline describes a struct with "fields"`)
	}
	// Any other type has its own size.
	a.n.get("TypeSize").number()
	a.set("type", quote(a.element), typed)
}

func (a *argument) access() string {
	return a.n.get("AccessType").choice("ReadOnly", "WriteOnly", "ReadWrite")
}

func (a *argument) scalar() {
	a.access()
	if a.width != "" {
		a.n.get("Type").refuse("a vector type cannot be passed by value")
	}
	switch a.fillType() {
	case "Random":
		a.n.get("FillType").note("not used; a scalar is its FillValue")
		fallthrough
	case "", "Constant":
		a.set("value", formula(a.n.need("FillValue").formula()), a.n.get("FillValue"))
	}
}

func (a *argument) array(size string) {
	if a.width != "" {
		size = fmt.Sprintf("%s * (%s)", a.width, size)
	}
	a.set("size", formula(size), a.n.get("Size"))
	if access := a.access(); strings.HasSuffix(access, "Only") {
		a.set("access", quote(strings.ToLower(strings.TrimSuffix(access, "Only"))), a.n.get("AccessType"))
	}
	how, value := a.fillType(), a.n.get("FillValue")
	switch {
	case how == "Constant" || how == "" && value.present():
		a.set("fill", formula(a.n.need("FillValue").formula()), value)
	case how == "Random":
		a.random(value)
	}
	a.n.get("RandomSeed").note(`not used; random values follow from "data_seed" in a pipeline's [measure]`)
}

// random takes FillValue for the upper bound, as KTT does.
func (a *argument) random(value *node) {
	bound, isFloat := "1", kernel.Type(a.element).Float()
	switch {
	case value.number() > 0:
		bound = strconv.FormatFloat(value.number(), 'f', -1, 64)
	case !isFloat:
		a.n.get("FillType").refuse("random integers need a FillValue over 0 as their bound, since random indices overrun")
		return
	default:
		value.note("not used, since it cannot bound random values; they are from 0 to 1")
	}
	if !isFloat || bound != "1" || a.access() == "WriteOnly" {
		a.set("fill", "{ uniform = [0, "+formula(bound)+"] }", value)
	}
}

// fillType refuses the ways to fill that run a program or read a file.
func (a *argument) fillType() string {
	n := a.n.get("FillType")
	how := n.choice("Constant", "Random", "Generator", "Script", "BinaryRaw", "BinaryHDF")
	const advice = `save the values as .npy, and name that in "file" in a pipeline`
	switch how {
	case "Generator", "Script":
		n.refuse("%.60q is not run, since nothing in a T1 file is; %s", a.n.get("DataSource").text(), advice)
	case "BinaryRaw", "BinaryHDF":
		n.refuse("%.60q is not read; %s", a.n.get("DataSource").text(), advice)
	}
	return how
}
