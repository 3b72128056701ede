package space

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core/expr"
)

func value(source string) expr.Value {
	parsed, err := expr.Parse(source)
	if err != nil {
		panic(err)
	}
	v, err := parsed.Eval(nil)
	if err != nil {
		panic(err)
	}
	return v
}

func list(name, source string) Param {
	items, _ := value(source).Items()
	return Param{Name: name, Values: items}
}

func between(name, low, high string) Param {
	return Param{Name: name, Range: &Range{Min: value(low), Max: value(high)}}
}

func (p Param) by(step string) Param { p.Range.Step = new(value(step)); return p }
func (p Param) logarithmic() Param   { p.Range.Log = true; return p }
func (p Param) at(home string) Param { p.Default = new(value(home)); return p }

func define(params []Param, constraints ...string) Definition {
	d := Definition{Params: params}
	for _, source := range constraints {
		d.Constraints = append(d.Constraints, Constraint{Source: source})
	}
	return d
}

// many returns the parameters x0, x1 and so on.
func many(n int, low, high string) (params []Param) {
	for i := range n {
		params = append(params, between(fmt.Sprint("x", i), low, high))
	}
	return params
}

// joined returns "x0 + x1 + ..." for the separator " + ".
func joined(n int, separator string) string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("x", i)
	}
	return strings.Join(names, separator)
}

// chained ties each of n parameters to the next, by a format that takes their numbers.
func chained(n int, format string) (constraints []string) {
	for i := range n - 1 {
		constraints = append(constraints, fmt.Sprintf(format, i, i+1))
	}
	return constraints
}

func build(t testing.TB, d Definition) *Space {
	t.Helper()
	return buildWith(t, d, usualEffort)
}

func buildWith(t testing.TB, d Definition, e effort) *Space {
	t.Helper()
	s, err := newSpace(d, e)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func sample(t testing.TB, s *Space, rng *rand.Rand) Point {
	t.Helper()
	p, err := s.Sample(rng)
	if err != nil || !s.Valid(p) {
		t.Fatalf("sampled %v, which is not valid: %v", p, err)
	}
	return p
}

func firstDefault(s *Space) Point {
	for p := range s.Defaults() {
		return p
	}
	return nil
}
