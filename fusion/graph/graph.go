// Package graph describes operator graphs: their tensors, what each operator
// means, and the groups of operators that become one kernel.
//
// An operator computes in float32, or in float64 if its result or an operand is
// float64, and sums accumulate in that type. A value is rounded to its tensor's
// type when it is stored. Inside a kernel it may keep more precision.
package graph

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
)

// A Shape has at least one axis, and each axis at least one element.
type Shape []int

// Size counts the elements.
func (s Shape) Size() int {
	size := 1
	for _, n := range s {
		size *= n
	}
	return size
}

// Last is the length of the last axis.
func (s Shape) Last() int { return s[len(s)-1] }

// Reduced is the shape with a last axis of one element.
func (s Shape) Reduced() Shape { return append(slices.Clone(s[:len(s)-1]), 1) }

func (s Shape) String() string {
	axes := make([]string, len(s))
	for i, n := range s {
		axes[i] = strconv.Itoa(n)
	}
	return "[" + strings.Join(axes, ", ") + "]"
}

// Broadcast gives the shape that NumPy gives to the sum of two arrays, if any.
func Broadcast(a, b Shape) (Shape, bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	both := slices.Clone(a)
	tail := both[len(a)-len(b):]
	for i, n := range b {
		if n != tail[i] && n != 1 && tail[i] != 1 {
			return nil, false
		}
		tail[i] = max(tail[i], n)
	}
	return both, true
}

// A Tensor is a dense array in row-major order. Its address is its identity.
type Tensor struct {
	// Name is for people. It never reaches a kernel's source or arguments.
	Name string
	// Type is one of the four floating-point types.
	Type  kernel.Type
	Shape Shape
}

// Bytes is the tensor's size in memory.
func (t *Tensor) Bytes() int64 { return int64(t.Shape.Size()) * int64(t.Type.Size()) }

// An Operand is a tensor or, where Tensor is nil, a number. Only element-wise
// operators take numbers, which may be infinite and never widen a type.
type Operand struct {
	Tensor *Tensor
	Number float64
}

// An Op computes one tensor. At least one of its operands is a tensor.
type Op struct {
	Kind Kind
	Args []Operand
	Out  *Tensor
	Attributes
}

// Attributes hold the settings of the kinds that name them. The rest are zero.
type Attributes struct {
	TransposeB bool
	// Stride and Padding give the vertical amount first.
	Stride, Padding [2]int
	Scale           float64
	Causal          bool
	Epsilon         float64
}

// Tensors lists the operands that are tensors, with any repeats.
func (o *Op) Tensors() []*Tensor {
	var tensors []*Tensor
	for _, arg := range o.Args {
		if arg.Tensor != nil {
			tensors = append(tensors, arg.Tensor)
		}
	}
	return tensors
}

// Compute is the type that the operator computes in.
func (o *Op) Compute() kernel.Type {
	if slices.ContainsFunc(append(o.Tensors(), o.Out), func(t *Tensor) bool { return t.Type == kernel.Float64 }) {
		return kernel.Float64
	}
	return kernel.Float32
}

// A Graph computes its outputs from its inputs. Each operator comes after those
// that it reads, and each output is the result of one.
type Graph struct {
	Inputs  []*Tensor
	Ops     []*Op
	Outputs []*Tensor
}
