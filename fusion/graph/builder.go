package graph

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core/expr"
)

// Limits on a graph.
const (
	MaxOperators = 4096
	MaxAxes      = 8
	// MaxElements lets a kernel index any tensor with 32 bits.
	MaxElements  = math.MaxInt32
	maxStatement = 16 << 10
	maxNesting   = 64
	// longestName bounds the text that stands in for the name of an intermediate.
	longestName = 40
)

// Types lists those that a tensor may have.
func Types() []kernel.Type {
	return []kernel.Type{kernel.Float16, kernel.BFloat16, kernel.Float32, kernel.Float64}
}

// A Builder makes a graph of inputs, statements and outputs, in that order.
type Builder struct {
	graph     Graph
	constants map[string]expr.Value
	named     map[string]*Tensor
	// known holds each result by its operator, so that a repeated expression is computed once.
	known map[string]*Tensor
}

// NewBuilder returns a builder whose statements may use the constants as numbers.
func NewBuilder(constants map[string]expr.Value) *Builder {
	all := map[string]expr.Value{"inf": expr.Float(math.Inf(1)), "pi": expr.Float(math.Pi)}
	maps.Copy(all, constants)
	return &Builder{constants: all, named: map[string]*Tensor{}, known: map[string]*Tensor{}}
}

// Input declares a tensor. An empty shape is a single number.
func (b *Builder) Input(name string, of kernel.Type, shape Shape) error {
	if len(shape) == 0 {
		shape = Shape{1}
	}
	if !slices.Contains(Types(), of) {
		return fmt.Errorf("a tensor's type is one of %v, not %q", Types(), of)
	}
	if err := errors.Join(b.checkName(name), shape.check()); err != nil {
		return err
	}
	b.named[name] = &Tensor{Name: name, Type: of, Shape: shape}
	b.graph.Inputs = append(b.graph.Inputs, b.named[name])
	return nil
}

func (s Shape) check() error {
	size := 1.0
	for _, n := range s {
		size *= float64(n)
	}
	switch {
	case len(s) > MaxAxes:
		return fmt.Errorf("a tensor has at most %d axes, not %d", MaxAxes, len(s))
	case slices.Min(s) < 1:
		return fmt.Errorf("%s has an empty axis", s)
	case size > MaxElements:
		return fmt.Errorf("%s has more than the %d elements that a tensor may", s, MaxElements)
	}
	return nil
}

func (b *Builder) checkName(name string) error {
	if !isName(name) || token.FindString(name) != name {
		return fmt.Errorf("%.60q is not a name: use letters, digits and underscores", name)
	} else if t := b.named[name]; t != nil {
		return fmt.Errorf("%s is already defined, as %s; give each result a name of its own", name, t.Shape)
	}
	return nil
}

// Statement adds the operators of a line such as "y = relu(x + b)".
func (b *Builder) Statement(source string) error {
	name, tree, err := parseStatement(source)
	if err != nil {
		return err
	}
	if err := b.checkName(name); err != nil {
		return err
	}
	result, err := b.value(tree)
	if err == nil && result == nil {
		if _, err = b.number(tree, "the statement"); err == nil {
			err = fmt.Errorf("%s uses no tensor; a number belongs in [constants]", name)
		}
	}
	if err != nil {
		return err
	}
	// A second name makes a copy, since each output has memory of its own.
	for err == nil && b.named[result.Name] == result {
		result, err = b.add(&Op{Kind: Cast, Args: []Operand{{Tensor: result}}}, result.Type, "")
	}
	if err == nil {
		result.Name, b.named[name] = name, result
	}
	return err
}

// Output marks a result to be stored.
func (b *Builder) Output(name string) error {
	switch t := b.named[name]; {
	case t == nil:
		return fmt.Errorf("no operator computes %.60q%s", name, didYouMean(name, slices.Sorted(maps.Keys(b.named))))
	case slices.Contains(b.graph.Inputs, t):
		return fmt.Errorf("%s is an input; an output is the result of an operator", name)
	case slices.Contains(b.graph.Outputs, t):
		return fmt.Errorf("%s is given twice", name)
	default:
		b.graph.Outputs = append(b.graph.Outputs, t)
		return nil
	}
}

// Graph returns what the outputs need, and the names of the tensors that they do not.
func (b *Builder) Graph() (g *Graph, unused []string) {
	g = Computing(b.graph.Ops, b.graph.Outputs)
	left := maps.Clone(b.named)
	for _, op := range g.Ops {
		for _, t := range append(op.Tensors(), op.Out) {
			delete(left, t.Name)
		}
	}
	return g, slices.Sorted(maps.Keys(left))
}

func didYouMean(word string, known []string) string {
	if near := expr.Suggest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// value returns the tensor that a part computes, or nil if it uses none.
func (b *Builder) value(part *syntax) (*Tensor, error) {
	if part.function == "" {
		return b.named[part.text], nil
	}
	c := &call{Builder: b, syntax: part, operands: make([]Operand, len(part.args))}
	for i, arg := range part.args {
		var err error
		if c.operands[i].Tensor, err = b.value(arg); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(c.operands, func(o Operand) bool { return o.Tensor != nil }) {
		return nil, c.checkNames()
	}
	for i, arg := range part.args {
		if c.operands[i].Tensor == nil {
			var err error
			if c.operands[i].Number, err = b.number(arg, part.function); err != nil {
				return nil, err
			}
		}
	}
	return c.apply()
}

// constant evaluates a part that uses no tensor, as any expression of a pipeline.
func (b *Builder) constant(part *syntax, user string) (expr.Value, error) {
	if err := b.checkKnown(part, user); err != nil {
		return expr.Value{}, err
	}
	var value expr.Value
	parsed, err := expr.Parse(part.text)
	if err == nil {
		value, err = parsed.Eval(func(name string) (expr.Value, bool) {
			value, ok := b.constants[name]
			return value, ok
		})
	}
	if err != nil {
		return value, fmt.Errorf("%s: in the number %s: %w", user, clip(part.text), err)
	}
	return value, nil
}

// checkKnown refuses a name that is neither a tensor nor a constant.
func (b *Builder) checkKnown(part *syntax, user string) error {
	name := part.text
	if _, constant := b.constants[name]; constant || b.named[name] != nil || part.function != "" || !isName(name) || name == "True" || name == "False" {
		return nil
	}
	known := slices.AppendSeq(slices.Sorted(maps.Keys(b.named)), maps.Keys(b.constants))
	return fmt.Errorf("%s: unknown name %.60q, which no input or earlier statement defines%s", user, name, didYouMean(name, known))
}

func (b *Builder) number(part *syntax, user string) (float64, error) {
	value, err := b.constant(part, user)
	number, ok := value.Float()
	if err == nil && (!ok || math.IsNaN(number)) {
		err = fmt.Errorf("%s: expected a tensor or a number, found %s", user, clip(part.text))
	}
	return number, err
}

// add completes an operator with its result, which has the given type.
func (b *Builder) add(op *Op, of kernel.Type, text string) (*Tensor, error) {
	key := fmt.Sprint(op.Kind, op.Attributes, of)
	for _, arg := range op.Args {
		key += fmt.Sprintf(" %p %v", arg.Tensor, arg.Number)
	}
	if known := b.known[key]; known != nil {
		return known, nil
	}
	shape, err := op.resultShape()
	if err == nil {
		err = shape.check()
	}
	if err != nil {
		return nil, err
	}
	if len(b.graph.Ops) == MaxOperators {
		return nil, fmt.Errorf("a graph has at most %d operators", MaxOperators)
	}
	op.Out = &Tensor{Name: clip(text), Type: of, Shape: shape}
	b.graph.Ops, b.known[key] = append(b.graph.Ops, op), op.Out
	return op.Out, nil
}

// clip puts a part's text on one short line.
func clip(text string) string {
	if text = strings.Join(strings.Fields(text), " "); len(text) > longestName {
		return text[:longestName-3] + "..."
	}
	return text
}
