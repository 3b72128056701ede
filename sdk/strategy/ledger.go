package strategy

// Hash is a 64-bit fingerprint of the point, for use as a map key.
func (p Point) Hash() uint64 {
	var h uint64
	for _, slot := range p {
		// Each round is a bijection, so points that differ in one slot never collide.
		h = (h + uint64(slot) + 1) * 0x9e3779b97f4a7c15
		h = (h ^ h>>32) * 0xd6e8feb86659fd93
		h ^= h >> 32
	}
	return h
}

// A Ledger remembers which points are taken, and finds ones that are not.
type Ledger struct {
	problem Problem
	taken   map[uint64]struct{}

	// The walk in grid order.
	cursor        Point
	walking, done bool

	// The rows not yet drawn are the first undrawn of a shuffle, of which only the
	// displaced entries are stored.
	undrawn   int
	displaced map[int]int
}

// NewLedger returns a ledger in which nothing is taken.
func NewLedger(p Problem) *Ledger {
	return &Ledger{problem: p, taken: map[uint64]struct{}{}, undrawn: p.Len(), displaced: map[int]int{}}
}

// Taken reports whether the point was taken.
func (l *Ledger) Taken(p Point) bool {
	_, taken := l.taken[p.Hash()]
	return taken
}

// Take marks a point, and reports whether it was still free.
func (l *Ledger) Take(p Point) bool {
	before := len(l.taken)
	l.taken[p.Hash()] = struct{}{}
	return len(l.taken) > before
}

// TakeNext takes the first free point in grid order. It fails when none is left.
func (l *Ledger) TakeNext() (Point, bool) {
	for !l.done {
		var found bool
		if l.walking {
			l.cursor, found = l.problem.Next(l.cursor)
		} else {
			l.cursor, found = l.problem.First()
		}
		l.walking, l.done = true, !found
		if found && l.Take(l.cursor) {
			return append(Point{}, l.cursor...), true
		}
	}
	return nil, false
}

// TakeRandom takes a free point at random. It fails when none is left.
func (l *Ledger) TakeRandom() (Point, bool) {
	// Samples come first, because they respect log ranges.
	const attempts = 32
	for range attempts {
		p, found := l.problem.Sample()
		if !found {
			break
		}
		if l.Take(p) {
			return p, true
		}
	}
	if l.undrawn < 0 {
		return l.TakeNext()
	}
	for l.undrawn > 0 {
		if p := l.problem.Rows(l.drawRow(), 1)[0]; l.Take(p) {
			return p, true
		}
	}
	return nil, false
}

// drawRow makes one step of a Fisher-Yates shuffle.
func (l *Ledger) drawRow() int {
	at := func(i int) int {
		if row, ok := l.displaced[i]; ok {
			return row
		}
		return i
	}
	i := int(l.problem.Uint64() % uint64(l.undrawn))
	l.undrawn--
	row := at(i)
	l.displaced[i] = at(l.undrawn)
	delete(l.displaced, l.undrawn)
	return row
}
