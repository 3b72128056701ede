package expr

// A Residual is what is left of a program once some of its slots have values.
// Those values matter only through its parts: the largest subexpressions that
// read no other slot. It is for one goroutine.
type Residual struct {
	root *node
	// leaves holds the bounds of root's slots: parts, and what reads no known slot.
	leaves []Interval
	parts  []part
	work   int

	// totals holds the known operands of each regrouped chain.
	totals map[*node]*total

	earlier *Residual
	known   func(slot int) bool
	ranges  []Interval
}

type part struct {
	eval  evaluator
	leaf  int
	value *Value
}

// A total lets a later residual go on from a chain's part, and not start again.
type total struct {
	// holds says which of the chain's operands, by their place.
	holds []bool
	value *Value
}

// reads says which kinds of slot a subexpression reads.
type reads uint8

const (
	readsKnown reads = 1 << iota
	readsOpen
	readsBoth = readsKnown | readsOpen
)

// Residual splits the program by which slots are known. ranges must hold all the
// values that each slot can take. earlier may be a residual for fewer known slots,
// which must then have judged the same values last.
func (p *Program) Residual(known func(slot int) bool, ranges []Interval, earlier *Residual) *Residual {
	r := &Residual{known: known, ranges: ranges, earlier: earlier, totals: map[*node]*total{}}
	r.root = r.leaf(r.split(p.root, 0))
	r.work += 2 * r.root.count()
	return r
}

// Work is about how many operations [Residual.Judge] takes.
func (r *Residual) Work() int { return r.work }

// Judge is like [Program.Judge], for the known slots' values in f. It appends to
// key a summary of them: values with one summary have the same completions.
func (r *Residual) Judge(f *Frame, key []byte) (Verdict, []byte) {
	const failed = 0xff
	f.steps = 0
	for _, p := range r.parts {
		f.err = nil
		if *p.value = p.eval(f); f.err == nil {
			r.leaves[p.leaf], key = IntervalOf(*p.value), p.value.appendKey(key)
		} else {
			r.leaves[p.leaf], key = Interval{}, append(key, failed)
		}
	}
	return r.root.bounds(r.leaves).verdict(), key
}

// leaf replaces a subexpression that reads only one kind of slot.
func (r *Residual) leaf(n *node, read reads) *node {
	switch {
	case read == 0 || read == readsBoth:
		return n
	case n.op == opLink:
		return n.with(r.leaf(n.kids[0], read))
	case read == readsKnown:
		r.parts = append(r.parts, part{compile(n), len(r.leaves), new(Value)})
		r.work += 2 + n.count()
	}
	r.leaves = append(r.leaves, n.bounds(r.ranges))
	return &node{op: opSlot, slot: len(r.leaves) - 1}
}

// split returns n itself unless it reads both kinds of slot. within is the
// operator of a chain around it that could not be regrouped.
func (r *Residual) split(n *node, within operator) (*node, reads) {
	family := n.family()
	switch {
	case n.op == opSlot && r.known(n.slot):
		return n, readsKnown
	case n.op == opSlot:
		return n, readsOpen
	case n.op == opComprehension || n.op == opGenerator:
		return r.splitOpaque(n)
	case family != 0 && (family != within || family == opCall) && n.bounds(r.ranges).whole():
		return r.regroup(n)
	}
	kids, read := make([]*node, len(n.kids)), make([]reads, len(n.kids))
	var all reads
	for i, kid := range n.kids {
		kids[i], read[i] = r.split(kid, family)
		all |= read[i]
	}
	if all != readsBoth {
		return n, all
	}
	for i := range kids {
		kids[i] = r.leaf(kids[i], read[i])
	}
	return n.with(kids...), all
}

// splitOpaque makes a part of each known slot, since a loop's body has no one value.
func (r *Residual) splitOpaque(n *node) (*node, reads) {
	slots := &node{op: opList}
	n.walk(func(inner *node) {
		if inner.op == opSlot {
			slots.kids = append(slots.kids, inner)
		}
	})
	slots, read := r.split(slots, 0)
	if read == readsBoth {
		return slots, read
	}
	return n, read
}

// family names the operators whose integer operands can be taken in any order.
func (n *node) family() operator {
	switch {
	case n.op == opAdd || n.op == opSubtract:
		return opAdd
	case n.op == opMultiply:
		return opMultiply
	case n.op == opCall && (n.name == "min" || n.name == "max"):
		return opCall
	}
	return 0
}

// regroup gathers a chain's known operands in one part, wherever they stand.
func (r *Residual) regroup(n *node) (*node, reads) {
	family := n.family()
	join := func(operands []*node) *node {
		if family == opCall && len(operands) > 1 {
			return n.with(operands...)
		}
		return n.chain(family, operands[0], operands[1:])
	}
	var byReads [readsBoth + 1][]*node
	var all reads
	var before, now total
	if r.earlier != nil && r.earlier.totals[n] != nil {
		before = *r.earlier.totals[n]
		byReads[readsKnown], all = []*node{{op: opCell, cell: before.value}}, readsKnown
	}
	var collect func(link *node, negated bool)
	collect = func(link *node, negated bool) {
		if link == n || family != opCall && link.family() == family {
			for i, kid := range link.kids {
				collect(kid, negated != (link.op == opSubtract && i == 1))
			}
			return
		}
		if place := len(now.holds); before.holds != nil && before.holds[place] {
			now.holds = append(now.holds, true)
			return
		}
		operand, read := r.split(link, 0)
		now.holds = append(now.holds, read == readsKnown)
		if negated {
			operand = &node{op: opNegate, kids: []*node{operand}}
		}
		byReads[read], all = append(byReads[read], operand), all|read
	}
	if collect(n, false); all != readsBoth {
		return n, all
	}
	var operands []*node
	for read, alike := range byReads {
		if len(alike) > 0 {
			operands = append(operands, r.leaf(join(alike), reads(read)))
		}
	}
	if len(byReads[readsKnown]) > 0 {
		// Of the leaves just made, only the known one is a part.
		now.value = r.parts[len(r.parts)-1].value
		r.totals[n] = &now
	}
	return join(operands), all
}
