package expr

import "slices"

type evaluator func(*Frame) Value

func compileAll(nodes []*node) []evaluator {
	evaluators := make([]evaluator, len(nodes))
	for i, n := range nodes {
		evaluators[i] = compile(n)
	}
	return evaluators
}

func compile(n *node) evaluator {
	switch value, slot := n.value, n.slot; n.op {
	case opConstant, opOmitted:
		return func(*Frame) Value { return value }
	case opSlot:
		return func(f *Frame) Value { return f.Slots[slot] }
	case opLocal:
		return func(f *Frame) Value { return f.locals[slot] }
	case opCell:
		return func(*Frame) Value { return *n.cell }
	case opSlotList:
		first, end := n.kids[0].slot, n.kids[0].slot+len(n.kids)
		return func(f *Frame) Value { return List(f.Slots[first:end]...) }
	case opComprehension, opGenerator:
		return compileComprehension(n)
	case opCompare:
		return compileComparison(n)
	case opCall:
		return compileCall(n)
	case opList:
		return gather(n, func(f *Frame, at *node, items []Value) Value {
			list := List(slices.Clone(items)...)
			f.fits(at, list.size())
			return list
		})
	case opSlice:
		return gather(n, slice)
	}
	return compileOperator(n, compileAll(n.kids))
}

func compileOperator(n *node, kids []evaluator) evaluator {
	op, a, b := n.op, kids[0], kids[len(kids)-1]
	switch op {
	case opNot:
		return func(f *Frame) Value { return Bool(!a(f).Truth()) }
	case opNegate, opPlus, opInvert:
		return func(f *Frame) Value { return f.unary(n, op, a(f)) }
	case opIndex:
		return func(f *Frame) Value { return f.index(n, a(f), b(f)) }
	case opConditional:
		return func(f *Frame) Value {
			if a(f).Truth() {
				return kids[1](f)
			}
			return b(f)
		}
	case opAnd, opOr:
		return func(f *Frame) Value {
			if left := a(f); left.Truth() == (op == opOr) {
				return left
			}
			return b(f)
		}
	case opAdd, opSubtract, opMultiply:
		return func(f *Frame) Value {
			x, y := a(f), b(f)
			// Operands of 31 bits cannot overflow, and are nearly all that constraints see.
			if x.small() && y.small() && uint64(x.bits|y.bits) < 1<<31 {
				switch op {
				case opAdd:
					return Int(x.bits + y.bits)
				case opMultiply:
					return Int(x.bits * y.bits)
				}
				return Int(x.bits - y.bits)
			}
			return f.arithmetic(n, op, x, y)
		}
	}
	return func(f *Frame) Value { return f.arithmetic(n, op, a(f), b(f)) }
}

func compileComparison(n *node) evaluator {
	first, links := compile(n.kids[0]), n.kids[1:]
	operands := make([]evaluator, len(links))
	for i, link := range links {
		operands[i] = compile(link.kids[0])
	}
	return func(f *Frame) Value {
		left := first(f)
		for i, link := range links {
			right := operands[i](f)
			if link.want != 0 && !f.holds(link, link.want, left, right) ||
				link.want == 0 && (f.find(link, left, right) >= 0) != (link.name == "in") {
				return Bool(false)
			}
			left = right
		}
		return Bool(true)
	}
}

// A function must not keep its slice of arguments.
type function func(f *Frame, at *node, args []Value) Value

// gather applies a function to the values of a node's kids.
func gather(n *node, apply function) evaluator {
	kids := compileAll(n.kids)
	return func(f *Frame) (result Value) {
		base := len(f.stack)
		for _, kid := range kids {
			arg := kid(f)
			f.stack = append(f.stack, arg)
		}
		if f.err == nil {
			result = apply(f, n, f.stack[base:])
		}
		f.stack = f.stack[:base]
		return result
	}
}

func compileCall(n *node) evaluator {
	if n.name != "any" && n.name != "all" || n.kids[0].op != opGenerator {
		return gather(n, builtins[n.name].apply)
	}
	each, decisive := compileClauses(n.kids[0].kids), n.name == "any"
	return func(f *Frame) Value {
		return Bool(decisive != each(f, func(v Value) bool { return v.Truth() != decisive }))
	}
}

func compileComprehension(n *node) evaluator {
	each := compileClauses(n.kids)
	return func(f *Frame) Value {
		var items []Value
		size := 0
		each(f, func(v Value) bool {
			items, size = append(items, v), size+1+v.size()
			return f.fits(n, size)
		})
		return List(items...)
	}
}

// compileClauses returns a loop, which reports whether it ran to its end.
func compileClauses(clauses []*node) func(f *Frame, yield func(Value) bool) bool {
	n := clauses[0]
	if len(clauses) == 1 {
		element, cost := compile(n), n.count()
		return func(f *Frame, yield func(Value) bool) bool { return f.spend(n, cost) && yield(element(f)) }
	}
	operand, cost, inner := compile(n.kids[0]), n.kids[0].count(), compileClauses(clauses[1:])
	if n.op == opFilter {
		return func(f *Frame, yield func(Value) bool) bool {
			return f.spend(n, cost) && (!operand(f).Truth() || inner(f, yield))
		}
	}
	return func(f *Frame, yield func(Value) bool) bool {
		for len(f.locals) <= n.slot {
			f.locals = append(f.locals, Value{})
		}
		for _, item := range f.items(n, operand(f)) {
			if f.locals[n.slot] = item; !inner(f, yield) {
				return false
			}
		}
		return f.spend(n, cost)
	}
}
