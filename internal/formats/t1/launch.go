package t1

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/lazy"
)

const problemSize = "ProblemSize"

var (
	axes = []string{"X", "Y", "Z"}
	// defaultBlock is what both Kernel Tuner and a pipeline use without a block_size parameter.
	defaultBlock = []string{"256", "1", "1"}
)

// launch writes the geometry. ProblemSize is Kernel Tuner's, and then so are the other rules.
func (c *converter) launch(table *table, n *node, language kernel.Language) *sizer {
	problem, global, counted := n.get(problemSize), n.get("GlobalSize"), n.get("GlobalSizeType")
	unit := cmp.Or(counted.choice("OpenCL", "CUDA", "Vulkan"), string(language))
	sizes := &sizer{converter: c, known: map[string]expr.Value{}}
	if !problem.present() {
		key := "grid"
		if unit == "OpenCL" {
			key = "problem_size"
		}
		table.setList(key, global, extent(n.need("GlobalSize")), func(_ int, size *node) string { return formula(cmp.Or(size.formula(), "1")) })
		c.block(table, n.get("LocalSize"), false)
		return sizes
	}
	global.note("not used, since ProblemSize decides the grid")
	sizes.declareProblem(table, problem)
	for _, axis := range axes {
		if divisors := n.get("GridDiv" + axis); len(divisors.itemsOrOne()) > 0 {
			table.setList("grid_div_"+strings.ToLower(axis), divisors, divisors.itemsOrOne(), func(_ int, divisor *node) string { return formula(divisor.formula()) })
		}
	}
	c.block(table, n.get("LocalSize"), true)
	return sizes
}

// extent returns the sizes along each axis, up to the last that is not 1.
func extent(n *node) []*node {
	sizes := []*node{n.need("X"), n.get("Y"), n.get("Z")}
	for len(sizes) > 1 && cmp.Or(sizes[len(sizes)-1].formula(), "1") == "1" {
		sizes = sizes[:len(sizes)-1]
	}
	return sizes
}

// block writes LocalSize, unless it is what a pipeline's block is anyway.
func (c *converter) block(table *table, local *node, paramsDecide bool) {
	if !local.present() {
		return
	}
	nodes := []*node{local.need("X"), local.get("Y"), local.get("Z")}
	var usual, wanted []string
	for d, n := range nodes {
		name, size := "block_size_"+strings.ToLower(axes[d]), cmp.Or(n.formula(), "1")
		param, fallback := c.param(name), defaultBlock[d]
		if param != nil {
			fallback = name
		}
		switch {
		case param == nil && size == name:
			n.note("there is no parameter %s, so the block's size is %s here, as in Kernel Tuner", name, fallback)
			size = fallback
		case param != nil && len(param.Values) == 1 && size == param.Values[0].String():
			size = name
		case param != nil && size != name && paramsDecide:
			n.note("not used, since beside ProblemSize the parameter %s decides", name)
			size = name
		}
		usual, wanted = append(usual, fallback), append(wanted, size)
	}
	if !slices.Equal(usual, wanted) {
		table.setList("block", local, nodes, func(d int, _ *node) string { return formula(wanted[d]) })
	}
}

// A sizer converts the sizes of arguments. In Kernel Tuner's, a parameter stands for the
// list of its values, as in max(filter_width).
type sizer struct {
	*converter
	// known holds the constants that the pipeline has so far.
	known map[string]expr.Value
}

func (s *sizer) declareProblem(table *table, n *node) {
	sizes := n.itemsOrOne()
	constant := !slices.ContainsFunc(sizes, func(size *node) bool { return !plainNumber().MatchString(size.formula()) || size.kind != '0' })
	if constant {
		s.declare(problemSize, n.value(), n)
	}
	table.setList("problem_size", n, sizes, func(d int, size *node) string {
		switch {
		case !constant:
			return formula(size.formula())
		case n.kind != '[':
			return quote(problemSize)
		}
		return quote(fmt.Sprintf("%s[%d]", problemSize, d))
	})
}

func (s *sizer) declare(name string, value expr.Value, from *node) {
	if _, known := s.known[name]; known {
		return
	}
	text := literal(value)
	if values, isList := value.Items(); isList {
		text = literals(values)
	}
	s.known[name] = value
	s.constants.set(name, text, from)
}

var word = lazy.Regexp(`\w+`)

// size leaves alone what has no value by Kernel Tuner's rule. Its parameters are then each trial's own.
func (s *sizer) size(n *node) string {
	source := n.formula()
	value, err := evaluate(source, func(name string) (expr.Value, bool) {
		if param := s.param(name); param != nil {
			return expr.List(param.Values...), true
		}
		value, known := s.known[name]
		return value, known
	})
	if _, isNumber := value.Float(); err != nil || !isNumber {
		return source
	}
	source = word().ReplaceAllStringFunc(source, func(name string) string {
		param := s.param(name)
		if param == nil {
			return name
		}
		name += "_values"
		for s.param(name) != nil {
			name += "_"
		}
		s.declare(name, expr.List(param.Values...), n)
		return name
	})
	if _, whole := value.Int(); !whole {
		return "int(" + source + ")"
	}
	return source
}
