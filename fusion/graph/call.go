package graph

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core/expr"
)

const defaultEpsilon = 1e-5

// A signature says how a function is called.
type signature struct {
	kind        Kind
	least, most int
	keywords    []string
}

var signatures = func() map[string]signature {
	all := map[string]signature{"square": {Mul, 1, 1, nil}}
	define := func(least, most int, keywords string, kinds ...Kind) {
		for _, kind := range kinds {
			all[string(kind)] = signature{kind, least, most, strings.Fields(keywords)}
		}
	}
	define(1, 1, "", Neg, Abs, Exp, Log, Sqrt, Rsqrt, Sin, Cos, Tanh, Erf, Relu, Sigmoid, Silu, Gelu, GeluTanh, Sum, Mean, Max, Softmax)
	define(2, 2, "", Add, Sub, Mul, Div, Pow, Maximum, Minimum, Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual)
	define(3, 3, "", Where)
	define(1, 3, "eps", LayerNorm)
	define(1, 2, "eps", RMSNorm)
	define(2, 2, "transpose_b", Matmul)
	define(2, 2, "stride padding", Conv2D)
	define(3, 3, "scale causal", Attention)
	for _, of := range Types() {
		all[string(of)] = signature{Cast, 1, 1, nil}
	}
	return all
}()

// A call is a function with its operands worked out. It keeps its first error.
type call struct {
	*Builder
	*syntax
	operands []Operand
	err      error
}

func (c *call) fail(format string, args ...any) {
	c.err = cmp.Or(c.err, fmt.Errorf("%s: %s", c.function, fmt.Sprintf(format, args...)))
}

func (c *call) checkNames() error {
	for _, arg := range c.args {
		if err := c.checkKnown(arg, c.function); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) apply() (*Tensor, error) {
	s, ok := signatures[c.function]
	if c.function == tuple {
		return nil, errors.New("a statement computes one tensor, not a tuple or list of them")
	} else if !ok {
		known := slices.Sorted(maps.Keys(signatures))
		return nil, fmt.Errorf("unknown operator %.60q%s", c.function, cmp.Or(didYouMean(c.function, known), "; the operators are "+strings.Join(known, ", ")))
	}
	c.checkForm(s)
	op := &Op{Kind: s.kind, Args: c.operands}
	if c.err != nil {
		return nil, c.err
	}
	of := promoted(op.Tensors())
	switch op.Kind {
	case Cast:
		of = kernel.Type(c.function)
	case Mul, Pow:
		// A square is a product, which is exact and much quicker than pow.
		if len(op.Args) == 1 || op.Kind == Pow && op.Args[1] == (Operand{Number: 2}) {
			op.Kind, op.Args = Mul, []Operand{op.Args[0], op.Args[0]}
		}
	case Where:
		if values := (&Op{Args: op.Args[1:]}).Tensors(); values != nil {
			of = promoted(values)
		}
	case LayerNorm, RMSNorm:
		if op.Epsilon = c.real("eps", defaultEpsilon); op.Epsilon < 0 {
			c.fail("eps is 0 or more, not %g", op.Epsilon)
		}
	case Matmul:
		op.TransposeB = c.flag("transpose_b")
	case Conv2D:
		op.Stride, op.Padding = c.pair("stride", 1), c.pair("padding", 0)
	case Attention:
		op.Scale, op.Causal = c.real("scale", 1/math.Sqrt(float64(op.Args[0].Tensor.Shape.Last()))), c.flag("causal")
	}
	if c.err != nil {
		return nil, c.err
	}
	result, err := c.add(op, of, c.text)
	if err != nil {
		c.fail("%v", err)
	}
	return result, c.err
}

func (c *call) checkForm(s signature) {
	switch n := len(c.operands); {
	case s.kind == Max && n == 2:
		c.fail("it takes one operand, and runs over its last axis; the greater of two is maximum(a, b)")
	case s.least == s.most && n != s.least:
		c.fail("it takes %d %s, not %d", s.least, map[bool]string{true: "operand", false: "operands"}[s.least == 1], n)
	case n < s.least || n > s.most:
		c.fail("it takes %d to %d operands, not %d", s.least, s.most, n)
	}
	for _, name := range slices.Sorted(maps.Keys(c.keywords)) {
		switch {
		case slices.Contains(s.keywords, name):
		case s.kind.Reduction() || s.kind == Softmax:
			c.fail("it has no setting %s: it always runs over the last axis, and keeps it", clip(name))
		default:
			c.fail("it has no setting %s; it has %s", clip(name), cmp.Or(strings.Join(s.keywords, " and "), "none"))
		}
	}
	for i, operand := range c.operands {
		if operand.Tensor == nil && !s.kind.Elementwise() {
			c.fail("its operands are tensors, but %s is a number; settings go by name, as in eps=1e-6", clip(c.args[i].text))
		}
	}
}

// promoted is the narrowest type that holds all of the tensors' values.
func promoted(tensors []*Tensor) kernel.Type {
	of := tensors[0].Type
	for _, t := range tensors {
		if t.Type.Size() > of.Size() {
			of = t.Type
		} else if t.Type.Size() == of.Size() && t.Type != of {
			of = kernel.Float32
		}
	}
	return of
}

func (c *call) setting(name string, fallback expr.Value) expr.Value {
	if c.keywords[name] == nil {
		return fallback
	}
	value, err := c.constant(c.keywords[name], c.function)
	c.err = cmp.Or(c.err, err)
	return value
}

func (c *call) real(name string, fallback float64) float64 {
	value := c.setting(name, expr.Float(fallback))
	number, ok := value.Float()
	if !ok || math.IsNaN(number) || math.IsInf(number, 0) {
		c.fail("%s is a finite number, not %s", name, value)
	}
	return number
}

func (c *call) flag(name string) bool {
	value := c.setting(name, expr.Bool(false))
	if value.Kind() != expr.KindBool {
		c.fail("%s is True or False, not %s", name, value)
	}
	return value.Truth()
}

// pair reads a whole number or two, of at least the fallback.
func (c *call) pair(name string, fallback int64) (pair [2]int) {
	value := c.setting(name, expr.Int(fallback))
	items, _ := value.Items()
	if len(items) != len(pair) {
		items = []expr.Value{value, value}
	}
	for i, item := range items {
		n, whole := item.Int()
		if pair[i] = int(n); !whole || n < fallback || n > math.MaxUint16 {
			c.fail("%s is a whole number from %d to %d, or two of them, not %s", name, fallback, math.MaxUint16, value)
		}
	}
	return pair
}
