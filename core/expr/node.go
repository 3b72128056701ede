package expr

type operator uint8

const (
	opConstant operator = iota
	opName
	opSlot
	opLocal
	opCell // a value that a residual keeps
	opList
	opSlotList      // a list of consecutive slots
	opComprehension // clauses, then the element
	opGenerator     // a comprehension that any and all may leave early
	opFor
	opFilter
	opCall
	opIndex
	opSlice       // the sequence, start, stop and step
	opOmitted     // a part of a slice
	opConditional // the condition and both branches
	opCompare     // an operand, then a link for each further one
	opLink
	opAnd
	opOr
	opNot
	opNegate
	opPlus
	opInvert

	opAdd
	opSubtract
	opMultiply
	opDivide
	opFloorDivide
	opModulo
	opPower
	opShiftLeft // integers only, from here on
	opShiftRight
	opBitAnd // booleans stay booleans, from here on
	opBitOr
	opBitXor
)

var symbols = map[operator]string{
	opAnd: "and", opOr: "or", opNegate: "-", opPlus: "+", opInvert: "~",
	opAdd: "+", opSubtract: "-", opMultiply: "*", opDivide: "/", opFloorDivide: "//", opModulo: "%", opPower: "**",
	opShiftLeft: "<<", opShiftRight: ">>", opBitAnd: "&", opBitOr: "|", opBitXor: "^",
}

func (op operator) String() string { return symbols[op] }

// A node is part of a syntax tree. Trees share nodes, so none is ever changed.
type node struct {
	op     operator
	column int
	kids   []*node
	value  Value // of a constant
	cell   *Value
	name   string   // of a variable or function, or a link's operator
	slot   int      // of a slot or local
	want   relation // of a link; none for "in" and "not in"
}

func (n *node) with(kids ...*node) *node {
	changed := *n
	changed.kids = kids
	return &changed
}

func (n *node) constant(v Value) *node { return &node{op: opConstant, column: n.column, value: v} }

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, kid := range n.kids {
		kid.walk(visit)
	}
}

func (n *node) count() (nodes int) {
	n.walk(func(*node) { nodes++ })
	return nodes
}

// standsAlone is false for nodes that only mean something to their parent.
func (n *node) standsAlone() bool {
	return n.op != opFor && n.op != opFilter && n.op != opLink && n.op != opOmitted && n.op != opGenerator
}
