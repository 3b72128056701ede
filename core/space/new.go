package space

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/tunerd/tunerd/core/expr"
)

// A term is one of the conditions that a constraint joins with "and".
type term struct {
	*expr.Program
	slots []int
	// id is its place among all terms, and constraint the index of its source.
	id, constraint int
	names          []string
	size           int
}

// New checks a definition and prepares its space, which is never empty: without
// parameters it has one empty configuration. Every error is an [*Error].
func New(definition Definition) (*Space, error) { return newSpace(definition, usualEffort) }

func newSpace(definition Definition, effort effort) (*Space, error) {
	s := &Space{definition: definition, axisByName: map[string]int{}}
	s.size = sync.OnceValue(s.measure)
	s.cursors.New = func() any { return newCursor(s) }
	s.axes = make([]Axis, len(definition.Params))
	for i := range definition.Params {
		if err := s.addParam(i); err != nil {
			return nil, err
		}
	}
	for i := range definition.Constraints {
		if err := s.addConstraint(i); err != nil {
			return nil, err
		}
	}
	var err error
	if s.tabled() {
		err = s.solveTable()
	} else {
		s.formGroups()
		err = s.solve(effort)
	}
	if err != nil {
		return nil, err
	}
	s.rows = s.countRows()
	return s, nil
}

func (s *Space) addParam(i int) error {
	p := s.definition.Params[i]
	if !expr.ValidName(p.Name) {
		return paramError(p.Name, "a name is letters, digits and _, starts with no digit, and is no keyword")
	}
	if _, taken := s.axisByName[p.Name]; taken {
		return paramError(p.Name, "it is declared twice")
	}
	if _, taken := s.definition.Constants[p.Name]; taken {
		return paramError(p.Name, "a constant has the same name")
	}
	d, err := newDomain(p)
	if err != nil {
		return paramError(p.Name, "%v", err)
	}
	if len(s.slots)+max(p.Permutation, 1) > maxWidth {
		return paramError(p.Name, "a space has at most %d parameters, counting each item of a permutation", maxWidth)
	}
	axis := &s.axes[i]
	*axis = Axis{Name: p.Name, Slot: len(s.slots), Count: d.count, Log: d.log}
	if p.Range != nil {
		axis.Kind = AxisRange
	} else if p.Permutation > 0 {
		axis.Kind = AxisPermutation
	}
	s.axisByName[p.Name], s.names = i, append(s.names, p.Name)

	home := make(Point, max(p.Permutation, 1))
	for i := range home {
		home[i] = int64(i)
		s.slots = append(s.slots, slot{domain: d, axis: axis, declared: p.Default != nil})
	}
	if p.Default != nil && !s.locate(axis, *p.Default, home) {
		return paramError(p.Name, "the default %.60s is not one of its values", p.Default.Quoted())
	}
	for i, index := range home {
		s.slots[axis.Slot+i].home = index
	}
	return nil
}

func (s *Space) addConstraint(i int) error {
	constraint := s.definition.Constraints[i]
	parsed, err := expr.Parse(constraint.Source)
	if err != nil {
		return s.definition.constraintError(i, "%v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(constraint.Constants)) {
		if _, taken := s.axisByName[name]; taken {
			return paramError(name, "a constant has the same name")
		}
	}
	program, err := parsed.Bind(func(name string) (expr.Binding, bool) { return s.bind(name, constraint) })
	if err != nil {
		known := slices.Concat(s.names, slices.Sorted(maps.Keys(constraint.Constants)), slices.Sorted(maps.Keys(s.definition.Constants)))
		return s.definition.constraintError(i, "%v", parsed.CheckNames(known))
	}
	names := parsed.Names()
	for _, part := range program.Conjuncts() {
		t := &term{Program: part, slots: part.Slots(), id: len(s.terms), constraint: i, names: names, size: part.Size()}
		s.terms = append(s.terms, t)
		for _, read := range t.slots {
			s.slots[read].terms = append(s.slots[read].terms, t)
		}
	}
	return nil
}

func (s *Space) bind(name string, constraint Constraint) (expr.Binding, bool) {
	if i, ok := s.axisByName[name]; ok {
		switch axis := s.axes[i]; {
		case axis.Kind == AxisPermutation:
			return expr.SlotList(axis.Slot, int(axis.Count)), true
		case axis.Count == 1:
			// As a constant it ties no parameters together.
			return expr.Constant(s.Value(i, 0)), true
		default:
			return expr.Slot(axis.Slot), true
		}
	}
	value, ok := constraint.Constants[name]
	if !ok {
		value, ok = s.definition.Constants[name]
	}
	return expr.Constant(value), ok
}

// describe gives the values of the parameters that a term's constraint names,
// as far as p has them.
func (s *Space) describe(t *term, p Point) string {
	var config Config
	for _, name := range t.names {
		i, ok := s.axisByName[name]
		if !ok {
			continue
		}
		if axis := &s.axes[i]; axis.Count == 1 || !slices.Contains(axis.of(p), unset) {
			config.Names, config.Values = append(config.Names, name), append(config.Values, s.valueAt(axis, p))
		}
	}
	if len(config.Names) == 0 {
		return ""
	}
	return fmt.Sprintf(" at %.400s", config)
}
