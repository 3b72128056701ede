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

// Bind resolves the names and computes what is constant.
func (e *Expr) Bind(scope func(name string) (Binding, bool)) (*Program, error) {
	for _, name := range e.free {
		if _, ok := scope(name.name); !ok {
			return nil, unknownName(name, nil)
		}
	}
	r := resolver{folding: &Frame{}, free: func(name *node) *node {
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
		case n.op == opCall && n.name == "all" && n.kids[0].op == opList:
			for _, item := range n.kids[0].kids {
				split(item)
			}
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

// A resolver copies a tree, with every name made a slot, a local or a constant.
type resolver struct {
	free   func(name *node) *node
	locals []string
	// folding evaluates constant parts, all within one limit of steps. If it is
	// nil, they are left.
	folding *Frame
}

func (r *resolver) resolve(n *node) *node {
	if n.op == opName {
		for i, local := range slices.Backward(r.locals) {
			if local == n.name {
				return &node{op: opLocal, column: n.column, slot: i}
			}
		}
		return r.free(n)
	}
	if len(n.kids) == 0 {
		return n
	}
	outer := len(r.locals)
	resolved := n.with(make([]*node, len(n.kids))...)
	for i, kid := range n.kids {
		resolved.kids[i] = r.resolve(kid)
	}
	if r.locals = r.locals[:outer]; n.op == opFor {
		resolved.slot, r.locals = outer, append(r.locals, n.name)
	}
	if r.folding == nil {
		return resolved
	}
	return r.fold(resolved)
}

func (r *resolver) fold(n *node) *node {
	if n.op == opIndex && n.kids[0].op == opSlotList && n.kids[1].op == opConstant && n.kids[1].value.small() {
		slots, i := n.kids[0].kids, int(n.kids[1].value.bits)
		if -len(slots) <= i && i < len(slots) {
			return slots[(i+len(slots))%len(slots)]
		}
	}
	if !n.standsAlone() || slices.ContainsFunc(n.kids, varies) || r.folding.steps > maxSteps {
		return n
	}
	// What fails is left, since a condition may keep it from ever running.
	r.folding.err = nil
	if value := compile(n)(r.folding); r.folding.err == nil {
		return n.constant(value)
	}
	return n
}

func varies(n *node) bool {
	if n.standsAlone() {
		return n.op != opConstant
	}
	return slices.ContainsFunc(n.kids, varies)
}
