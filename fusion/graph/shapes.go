package graph

import (
	"fmt"
	"slices"
)

// String gives the name and the shape.
func (t *Tensor) String() string { return t.Name + " " + t.Shape.String() }

func mismatch(a, b *Tensor, format string, args ...any) error {
	return fmt.Errorf("%s and %s do not fit: %s", a, b, fmt.Sprintf(format, args...))
}

// resultShape works out the shape of an operator's result, or says why it has none.
func (o *Op) resultShape() (Shape, error) {
	tensors := o.Tensors()
	first := tensors[0]
	for _, t := range tensors {
		if o.Kind.Product() && t.Type != first.Type {
			return nil, mismatch(first, t, "one is %s and the other %s; convert one, as in %[1]s(x)", first.Type, t.Type)
		} else if o.Kind.Product() && len(t.Shape) < 2 {
			return nil, mismatch(first, tensors[max(1, slices.Index(tensors, t))], "each needs at least two axes")
		}
	}
	switch {
	case o.Kind.Reduction():
		return first.Shape.Reduced(), nil
	case o.Kind == Matmul:
		return matmulShape(first, tensors[1], o.TransposeB)
	case o.Kind == Conv2D:
		return o.convolvedShape(first, tensors[1])
	case o.Kind == Attention:
		return attentionShape(first, tensors[1], tensors[2])
	}
	shape := first.Shape
	for i, t := range tensors {
		for _, earlier := range tensors[:i] {
			if _, ok := Broadcast(earlier.Shape, t.Shape); !ok {
				return nil, mismatch(earlier, t, "they do not broadcast, which needs each axis from the last to be equal or 1")
			}
		}
		if shape, _ = Broadcast(shape, t.Shape); o.Kind.Compound() && !slices.Equal(shape, first.Shape) {
			return nil, mismatch(first, t, "a weight or bias must broadcast to the first operand's shape")
		}
	}
	return shape, nil
}

// Matrices splits a shape into its leading axes and its last two.
func (s Shape) Matrices() (leading Shape, rows, columns int) {
	return slices.Clip(s[:len(s)-2]), s[len(s)-2], s.Last()
}

func matmulShape(a, b *Tensor, transposed bool) (Shape, error) {
	batch, m, k := a.Shape.Matrices()
	otherBatch, otherK, n := b.Shape.Matrices()
	if transposed {
		otherK, n = n, otherK
	}
	if k != otherK {
		return nil, mismatch(a, b, "the axes to sum over have %d and %d elements", k, otherK)
	} else if len(otherBatch) > 0 && !slices.Equal(batch, otherBatch) {
		return nil, mismatch(a, b, "the second needs the leading axes of the first, or none")
	}
	return append(batch, m, n), nil
}

func (o *Op) convolvedShape(image, filters *Tensor) (Shape, error) {
	x, w := image.Shape, filters.Shape
	if len(x) != 4 || len(w) != 4 || x[1] != w[1] {
		return nil, mismatch(image, filters, "they must be [N, C, H, W] and [F, C, R, S]")
	}
	shape := Shape{x[0], w[0]}
	for i := range 2 {
		spare := x[2+i] + 2*o.Padding[i] - w[2+i]
		if spare < 0 {
			return nil, mismatch(image, filters, "the filter is larger than the padded image")
		}
		shape = append(shape, spare/o.Stride[i]+1)
	}
	return shape, nil
}

func attentionShape(q, k, v *Tensor) (Shape, error) {
	batch, queries, depth := q.Shape.Matrices()
	keyBatch, keys, keyDepth := k.Shape.Matrices()
	valueBatch, values, width := v.Shape.Matrices()
	if depth != keyDepth || !slices.Equal(batch, keyBatch) {
		return nil, mismatch(q, k, "queries and keys must be [..., S, D] and [..., T, D]")
	} else if keys != values || !slices.Equal(batch, valueBatch) {
		return nil, mismatch(k, v, "keys and values must be [..., T, D] and [..., T, E]")
	}
	return append(batch, queries, width), nil
}
