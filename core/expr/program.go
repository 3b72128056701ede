package expr

import "slices"

// A Binding says where a name's value comes from.
type Binding struct{ node *node }

// Constant binds a name to a fixed value.
func Constant(v Value) Binding { return Binding{&node{op: opConstant, value: v}} }

// Slot binds a name to an element of [Frame.Slots].
func Slot(i int) Binding { return Binding{&node{op: opSlot, slot: i}} }

// SlotList binds a name to the list of n > 0 slots from first.
func SlotList(first, n int) Binding {
	list := &node{op: opSlotList}
	for i := range n {
		list.kids = append(list.kids, Slot(first+i).node)
	}
	return Binding{list}
}

// A Program is an expression whose names are bound. It is safe for concurrent use.
type Program struct {
	root *node
	eval evaluator
}

func newProgram(root *node) *Program { return &Program{root: root, eval: compile(root)} }

// Bind resolves the names and computes what is constant. Where Python would fail
// in an item of a list that is not needed, the program may not.
func (e *Expr) Bind(scope func(name string) (Binding, bool)) (*Program, error) {
	for _, name := range e.free {
		if _, ok := scope(name.name); !ok {
			return nil, unknownName(name, nil)
		}
	}
	r := resolver{folding: &Frame{}, unrollable: maxUnrolled, free: func(name *node) *node {
		binding, _ := scope(name.name)
		return binding.node
	}}
	return newProgram(r.resolve(e.root)), nil
}

// Run computes the value. A list in it may share memory with the frame's slots.
func (p *Program) Run(f *Frame) (Value, error) { return f.run(p.eval) }

// Size counts the program's operations.
func (p *Program) Size() int { return p.root.count() }

// Slots returns those that the program reads, in increasing order.
func (p *Program) Slots() []int {
	var slots []int
	p.root.walk(func(n *node) {
		if n.op == opSlot {
			slots = append(slots, n.slot)
		}
	})
	slices.Sort(slots)
	return slices.Compact(slots)
}

// Conjuncts returns programs that are all true just where this one is: the parts
// of "a and b", "a < b < c" and "all([a, b])".
func (p *Program) Conjuncts() []*Program {
	var parts []*Program
	var split func(n *node)
	split = func(n *node) {
		switch {
		case n.op == opAnd:
			split(n.kids[0])
			split(n.kids[1])
		case n.op == opCall && n.name == "bool":
			split(n.kids[0])
		case n.op == opCompare:
			left := n.kids[0]
			for _, link := range n.kids[1:] {
				parts, left = append(parts, newProgram(n.with(left, link))), link.kids[0]
			}
		default:
			parts = append(parts, newProgram(n))
		}
	}
	split(p.root)
	return parts
}
