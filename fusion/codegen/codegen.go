// Package codegen turns a group of operators into an ordinary kernel job.
//
// Each form of loop is one template, written over a few names that every dialect
// defines: a vector of lanes, a block of threads, shared memory and a barrier. In C a
// block is one thread with wide vectors, and its shared memory is that thread's stack.
package codegen

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/fusion/graph"
)

// Dialect is the language of a kernel's source.
type Dialect = kernel.Language

// The dialects.
const (
	CUDA   = kernel.CUDA
	OpenCL = kernel.OpenCL
	C      = kernel.C
)

// entry is the name of every kernel's function.
const entry = "fused"

// Kernel is a job that lacks only a file for its source, and data. Nothing in it
// depends on the names of tensors.
type Kernel struct {
	// Source compiles as it is, with the default of any parameter that is not defined.
	Source string
	// Extension is that of a file for the source, with its dot.
	Extension string
	// Spec has no Sources. Its arguments are the group's inputs, then its outputs.
	Spec kernel.Spec
	// Space has a valid default.
	Space space.Definition
}

// A generator gathers what the templates need for one group.
type generator struct {
	target
	group *graph.Group
	// arrays names the arguments, and values the variables that hold each tensor's elements.
	arrays, values map[*graph.Tensor]string
	tuning
	// form names the loop's template, and loop holds what only that template reads.
	form string
	loop any
	// sizes are the macros that describe the problem.
	sizes []definition
	// blocks counts the blocks, as an expression over the parameters.
	blocks string
	// depth counts the multiplications for each element of a product.
	depth int
	// largest bounds the indices that the kernel forms.
	largest int
}

type definition struct{ Name, Value string }

// Generate makes the kernel that computes a group on a device.
func Generate(group *graph.Group, dialect Dialect, device core.Device) (Kernel, error) {
	if err := Fits(group, dialect, device); err != nil {
		return Kernel{}, err
	}
	g := newGenerator(group, targetOf(group, dialect, device))
	switch form := group.Form(); {
	case form == graph.FormAttention:
		g.attention()
	case form == graph.FormProduct:
		g.product()
	case group.Domain.Last() > 1 && (form == graph.FormRows || slices.ContainsFunc(group.Ops, isMask)):
		g.rows()
	default:
		g.elementwise()
	}
	if dialect == C {
		g.tuneTeam()
	} else if g.largest >= maxShortIndex {
		g.require("%s < 2**31", g.blocks)
	}
	if err := g.settleDefaults(); err != nil {
		return Kernel{}, err
	}
	source, err := g.source()
	return Kernel{Source: source, Extension: dialects[dialect].extension, Spec: g.spec(), Space: g.definition}, err
}

func isMask(op *graph.Op) bool { return op.Kind == graph.CausalMask }

func newGenerator(group *graph.Group, t target) *generator {
	g := &generator{target: t, group: group, arrays: map[*graph.Tensor]string{}, values: map[*graph.Tensor]string{}}
	for i, input := range group.Inputs {
		g.arrays[input], g.values[input] = fmt.Sprint("in", i), fmt.Sprint("x", i)
		g.largest = max(g.largest, input.Shape.Size())
	}
	for i, output := range group.Outputs {
		g.arrays[output] = fmt.Sprint("out", i)
	}
	for i, op := range group.Ops {
		g.values[op.Out] = fmt.Sprint("t", i)
	}
	g.largest = max(g.largest, group.Domain.Size())
	return g
}

// maxShortIndex leaves room in 32 bits for the tiles that reach past an array's end.
const maxShortIndex = 1 << 30

func (g *generator) size(name string, value int) {
	text := strconv.Itoa(value)
	if value >= maxShortIndex {
		text = "((idx)" + text + ")"
	}
	g.sizes, g.largest = append(g.sizes, definition{name, text}), max(g.largest, value)
}

func (g *generator) spec() kernel.Spec {
	spec := kernel.Spec{Name: entry, Block: []string{blockX, blockY}, Grid: []string{g.blocks}}
	if g.dialect == C {
		spec.Block, spec.Grid, spec.Flags = []string{"1"}, nil, []string{nativeFlag(), "-fno-math-errno"}
	}
	add := func(tensors []*graph.Tensor, access kernel.Access) {
		for _, t := range tensors {
			spec.Args = append(spec.Args, kernel.ArgSpec{Name: g.arrays[t], Type: string(t.Type), Size: strconv.Itoa(t.Shape.Size()), Access: access})
		}
	}
	add(g.group.Inputs, kernel.AccessRead)
	add(g.group.Outputs, kernel.AccessWrite)
	return spec
}
