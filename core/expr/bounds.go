package expr

import "math"

// Judge tells whether the program is true, without failing, for all values of its
// slots within the ranges, or false for all.
func (p *Program) Judge(ranges []Interval) Verdict { return p.root.bounds(ranges).verdict() }

func (n *node) bounds(ranges []Interval) Interval {
	switch n.op {
	case opConstant:
		return IntervalOf(n.value)
	case opSlot:
		return ranges[n.slot]
	case opCompare:
		return n.comparisonBounds(ranges)
	case opAdd, opSubtract, opMultiply:
		return arithmeticBounds(n.op, n.kids[0].bounds(ranges), n.kids[1].bounds(ranges))
	}
	return n.otherBounds(ranges)
}

func (n *node) otherBounds(ranges []Interval) Interval {
	if n.op < opConditional && n.op != opCall || len(n.kids) == 0 {
		return Interval{}
	}
	a := n.kids[0].bounds(ranges)
	if !a.known() {
		return Interval{}
	}
	switch verdict := a.verdict(); {
	case n.op == opCall:
		return n.callBounds(a, ranges)
	case n.op == opNot:
		return truths[[...]Verdict{Always: Never, Never: Always}[verdict]]
	case n.op == opNegate:
		return between(-a.high, -a.low, a.whole())
	case n.op == opPlus, n.op == opAnd && verdict == Never, n.op == opOr && verdict == Always:
		return a
	case n.op == opInvert:
		return Interval{}
	case n.op == opConditional && verdict == Never:
		return n.kids[2].bounds(ranges)
	}
	b := n.kids[1].bounds(ranges)
	switch {
	case n.op >= opAdd:
		return arithmeticBounds(n.op, a, b)
	case a.verdict() != Undecided:
		return b
	case n.op == opConditional:
		return b.Hull(n.kids[2].bounds(ranges))
	case n.op == opAnd:
		return b.Hull(between(0, 0, a.whole()))
	case a.whole() && a.low == 0:
		a.low = 1 // "or" gives its left side only if that is true
	}
	return b.Hull(a)
}

func (n *node) comparisonBounds(ranges []Interval) Interval {
	verdict, a := Always, n.kids[0].bounds(ranges)
	for _, link := range n.kids[1:] {
		b := link.kids[0].bounds(ranges)
		can, want := a.relations(b), link.want
		if want == 0 {
			if can, want = a.membership(link.kids[0]), same; link.name != "in" {
				want = ^same
			}
		}
		switch {
		case can == 0:
			return Interval{}
		case can&want == 0:
			return truths[Never]
		case can&^want != 0:
			verdict = Undecided
		}
		a = b
	}
	return truths[verdict]
}

// membership is like relations, with same for being in a short constant list.
func (a Interval) membership(list *node) relation {
	items, ok := list.value.Items()
	if !ok || len(items) > 64 || !a.known() && a.text == nil {
		return 0
	}
	can := unordered
	for _, item := range items {
		switch r := a.relations(IntervalOf(item)); {
		case r == same:
			return same
		case r == 0 || r&same != 0:
			can |= same
		}
	}
	return can
}

func (n *node) callBounds(a Interval, ranges []Interval) Interval {
	if (n.name == "min" || n.name == "max") && len(n.kids) > 1 {
		pick := math.Min
		if n.name == "max" {
			pick = math.Max
		}
		for _, kid := range n.kids[1:] {
			b := kid.bounds(ranges)
			if !b.known() {
				return Interval{}
			}
			a = between(pick(a.low, b.low), pick(a.high, b.high), a.whole() && b.whole())
		}
		return a
	}
	switch n.name {
	case "bool":
		return truths[a.verdict()]
	case "abs":
		return between(max(a.low, -a.high, 0), max(-a.low, a.high), a.whole())
	case "ceil":
		return between(math.Ceil(a.low), math.Ceil(a.high), true)
	case "floor":
		return between(math.Floor(a.low), math.Floor(a.high), true)
	case "int":
		return between(math.Trunc(a.low), math.Trunc(a.high), true)
	}
	return Interval{}
}
