package expr

import "slices"

// maxUnrolled bounds the nodes made by writing comprehensions out.
const maxUnrolled = 50_000

// A resolver copies a tree, with every name made a slot, a local or a constant.
type resolver struct {
	free   func(name *node) *node
	locals []local
	// folding evaluates constant parts, all within one limit of steps. If it is
	// nil, the tree keeps its shape.
	folding    *Frame
	unrollable int
}

type local struct {
	name string
	// item is set in a comprehension that is being written out.
	item *node
}

func (r *resolver) resolve(n *node) *node {
	if n.op == opName {
		return r.lookUp(n)
	}
	if len(n.kids) == 0 {
		return n
	}
	outer := len(r.locals)
	if n.op == opComprehension || n.op == opGenerator {
		if list := (&node{op: opList, column: n.column}); r.unroll(n.kids, list) {
			return r.fold(list)
		}
	}
	resolved := n.with(make([]*node, len(n.kids))...)
	for i, kid := range n.kids {
		resolved.kids[i] = r.resolve(kid)
	}
	if r.locals = r.locals[:outer]; n.op == opFor {
		resolved.slot, r.locals = outer, append(r.locals, local{name: n.name})
	}
	if r.folding == nil {
		return resolved
	}
	return r.fold(resolved)
}

func (r *resolver) lookUp(n *node) *node {
	for i, l := range slices.Backward(r.locals) {
		switch {
		case l.name != n.name:
		case l.item == nil || r.unrollable <= 0:
			return &node{op: opLocal, column: n.column, slot: i}
		default:
			r.unrollable -= l.item.count()
			return l.item
		}
	}
	return r.free(n)
}

// unroll writes a comprehension out as a list, if its loops and filters are fixed,
// which shows the slots that each item reads.
func (r *resolver) unroll(clauses []*node, list *node) bool {
	first := clauses[0]
	if r.unrollable <= 0 {
		return false
	}
	if r.unrollable -= first.count(); len(clauses) == 1 {
		list.kids = append(list.kids, r.resolve(first))
		return r.unrollable > 0
	}
	operand := r.resolve(first.kids[0])
	if first.op == opFilter {
		return operand.op == opConstant && (!operand.value.Truth() || r.unroll(clauses[1:], list))
	}
	items, ok := operand.items(r.unrollable)
	r.unrollable -= len(items)
	for i := 0; ok && i < len(items); i++ {
		r.locals = append(r.locals, local{first.name, items[i]})
		ok = r.unroll(clauses[1:], list)
		r.locals = r.locals[:len(r.locals)-1]
	}
	return ok && r.unrollable > 0
}

// items returns the elements of a list whose length is fixed, and at most most.
func (n *node) items(most int) ([]*node, bool) {
	if n.op == opList || n.op == opSlotList {
		return n.kids, true
	}
	values, ok := n.value.Items()
	if !ok || len(values) > most {
		return nil, false
	}
	items := make([]*node, len(values))
	for i, value := range values {
		items[i] = n.constant(value)
	}
	return items, true
}

func (r *resolver) fold(n *node) *node {
	if !n.standsAlone() || slices.ContainsFunc(n.kids, varies) || r.folding.steps > maxSteps {
		return simplify(n)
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

// simplify turns operations on a written-out list into operations on its items.
func simplify(n *node) *node {
	if len(n.kids) == 0 || n.kids[0].op != opList && n.kids[0].op != opSlotList {
		return n
	}
	items := n.kids[0].kids
	if n.op == opIndex && n.kids[1].op == opConstant && n.kids[1].value.small() {
		if i := int(n.kids[1].value.bits); -len(items) <= i && i < len(items) {
			return items[(i+len(items))%len(items)]
		}
	}
	if n.op != opCall || len(n.kids) > 1 || len(items) < 2 {
		return n
	}
	truth := node{op: opCall, column: n.column, name: "bool"}
	switch n.name {
	case "sum":
		return n.chain(opAdd, n.constant(Int(0)), items)
	case "prod":
		return n.chain(opMultiply, n.constant(Int(1)), items)
	case "all":
		return truth.with(n.chain(opAnd, items[0], items[1:]))
	case "any":
		return truth.with(n.chain(opOr, items[0], items[1:]))
	case "min", "max":
		return n.with(items...)
	case "len":
		return n.constant(Int(int64(len(items))))
	}
	return n
}

func (n *node) chain(op operator, first *node, rest []*node) *node {
	for _, item := range rest {
		first = &node{op: op, column: n.column, kids: []*node{first, item}}
	}
	return first
}
