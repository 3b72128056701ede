package space

import (
	"encoding/binary"
	"slices"

	"github.com/tunerd/tunerd/core/expr"
)

// The work charged for what takes memory, so that a budget bounds that too.
const (
	stateWork = 100
	edgeWork  = 50
	tryWork   = 10
)

// A builder makes a diagram by backtracking. It visits a state only once: beginnings
// of rows that leave the same to decide share their endings.
type builder struct {
	*cursor
	diagram      *diagram
	levels       []level
	permutations []*Axis
	budget       int
	err          error
}

type level struct {
	// steps are of the terms that read this level's slot. open holds the latest
	// earlier step of each term that is unfinished on arrival here.
	steps, open []*step
	nodes       map[string]int32
	// failed is set when a finished term has failed on the way here.
	failed bool
	key    []byte
	edges  []edge
}

// A step is the progress of a term at one of its slots.
type step struct {
	*term
	previous *step
	last     bool
	residual *expr.Residual
	// settled is set when the term holds whatever follows. Otherwise state sums up
	// the slots so far.
	settled bool
	state   []byte
}

// buildDiagram also returns the work it took.
func buildDiagram(g *group, budget int) (*diagram, int, error) {
	b := builder{cursor: g.cursor(), diagram: newDiagram(g), permutations: g.permutations(), budget: budget}
	defer b.release()
	// A permutation of n has 2^n states. They are only worth it for listing or counting.
	longest := int64(16)
	if len(g.terms) == 0 {
		longest = 9
	}
	if slices.ContainsFunc(b.permutations, func(a *Axis) bool { return a.Count > longest }) {
		return nil, 0, errTooLarge
	}
	b.plan(g)
	if len(g.slots) == 0 {
		if valid, err := b.check(g.terms); !valid && err == nil {
			return nil, 0, errEmpty
		}
		b.levels[0].failed = !b.meets(g.terms)
	}
	root := b.visit(0)
	if b.err == nil && root == dead {
		b.err = errEmpty
	}
	return b.diagram, b.work, b.err
}

func (b *builder) plan(g *group) {
	b.levels = make([]level, len(g.slots)+1)
	latest, unread := map[*term]*step{}, map[*term]int{}
	var open []*step
	for l := 0; l < len(g.slots) && b.affordable(); l++ {
		at := &b.levels[l]
		at.open, at.nodes = slices.Clone(open), map[string]int32{}
		b.work += 4 * len(open)
		for _, t := range b.heeded(g.slot(l).terms) {
			if latest[t] == nil {
				unread[t] = len(t.slots)
			}
			unread[t]--
			latest[t] = &step{term: t, previous: latest[t], last: unread[t] == 0}
			at.steps = append(at.steps, latest[t])
		}
		open = slices.DeleteFunc(append(open, at.steps...), func(s *step) bool { return s.last || latest[s.term] != s })
	}
}

func (b *builder) affordable() bool {
	if b.work > b.budget && b.err == nil {
		b.err = errTooLarge
	}
	return b.err == nil
}

// visit returns the node of all endings from level l.
func (b *builder) visit(l int) int32 {
	g, at := b.diagram.group, &b.levels[l]
	if l == len(g.slots) {
		if at.failed {
			_, b.err = b.check(g.terms)
		}
		return terminal
	}
	b.describeState(at)
	if node, seen := at.nodes[string(at.key)]; seen {
		return node
	}
	if b.work += stateWork + len(at.key); !b.affordable() {
		return dead
	}
	at.edges = at.edges[:0]
	b.branch(l, g.slot(l).all())
	b.clear(g.slots[l])
	node := b.diagram.add(l, at.edges)
	at.nodes[string(at.key)] = node
	return node
}

func (b *builder) describeState(at *level) {
	flag := func(set bool) byte {
		if set {
			return 1
		}
		return 0
	}
	key := at.key[:0]
	key = append(key, flag(at.failed))
	for _, s := range at.open {
		if key = append(key, flag(s.settled)); !s.settled {
			key = append(key, s.state...)
		}
	}
	for _, axis := range b.permutations {
		var used uint32
		for _, item := range axis.of(b.point) {
			used |= 1 << (item - unset)
		}
		key = binary.LittleEndian.AppendUint32(key, used)
	}
	at.key = key
	b.work += len(at.open) + len(key)/4
}

// branch adds the edges for a span of a level's slot. It halves a wide span until
// bounds decide it, so a range costs little more than the states it leads to.
func (b *builder) branch(l int, s span) {
	const narrow = 16
	g, at := b.diagram.group, &b.levels[l]
	slot, domain := g.slots[l], g.slot(l)
	if !domain.permuted() && (s.size() > narrow || !slices.ContainsFunc(at.steps, (*step).pending)) {
		b.ranges[slot] = domain.interval(s)
		switch b.judgeSteps(at.steps) {
		case expr.Always:
			b.set(slot, s.low)
			b.follow(l, s, at.failed)
		case expr.Undecided:
			for _, half := range s.halves() {
				if b.work += tryWork; b.affordable() {
					b.branch(l, half)
				}
			}
		}
		return
	}
	for index := s.low; index <= s.high && b.affordable(); index++ {
		if b.point[slot] = unset; !b.taken(domain, index) {
			b.set(slot, index)
			b.try(l, index)
		}
	}
}

func (s *step) pending() bool { return s.previous == nil || !s.previous.settled }

func (b *builder) judgeSteps(steps []*step) expr.Verdict {
	verdict := expr.Always
	for _, s := range steps {
		if s.settled = true; !s.pending() {
			continue
		}
		if v := b.bound(s.term); v == expr.Never {
			return v
		} else if v == expr.Undecided {
			verdict = v
		}
	}
	return verdict
}

// try follows one index, unless a term rules it out.
func (b *builder) try(l int, index int64) {
	b.work += tryWork
	failed := b.levels[l].failed
	for _, s := range b.levels[l].steps {
		if s.settled = !s.pending(); s.settled {
			continue
		}
		if s.last {
			holds, err := b.evaluate(s.term)
			if !holds && err == nil {
				return
			}
			failed = failed || err != nil
			continue
		}
		if s.residual == nil {
			s.residual = b.residual(s, l)
		}
		var verdict expr.Verdict
		verdict, s.state = s.residual.Judge(&b.frame, s.state[:0])
		b.work += s.residual.Work() + b.frame.Steps()
		if s.settled = verdict == expr.Always; verdict == expr.Never {
			return
		}
	}
	b.follow(l, span{index, index}, failed)
}

func (b *builder) residual(t *step, l int) *expr.Residual {
	var earlier *expr.Residual
	if t.previous != nil {
		earlier = t.previous.residual
	}
	b.work += 10 * t.size
	slots := b.space.slots
	current := make([]expr.Interval, len(t.slots))
	for i, slot := range t.slots {
		current[i], b.ranges[slot] = b.ranges[slot], slots[slot].bounds
	}
	residual := t.Residual(func(slot int) bool { return slots[slot].level <= l }, b.ranges, earlier)
	for i, slot := range t.slots {
		b.ranges[slot] = current[i]
	}
	return residual
}

func (b *builder) follow(l int, s span, failed bool) {
	b.levels[l+1].failed = failed
	child, edges := b.visit(l+1), &b.levels[l].edges
	if child == dead {
		return
	}
	if n := len(*edges); n > 0 && (*edges)[n-1].child == child && (*edges)[n-1].high+1 == s.low {
		(*edges)[n-1].high = s.high
		return
	}
	*edges = append(*edges, edge{span: s, child: child})
	b.work += edgeWork
}
