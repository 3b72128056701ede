package planner

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tunerd/tunerd/fusion/graph"
)

// nearSiblings is how many earlier readers of a tensor each reader is tried with.
const nearSiblings = 4

var errCycle = errors.New("another kernel needs a result of the first and feeds the second, so one kernel would wait for itself")

// A cluster is a group in the making. Merging two makes a new one.
type cluster struct {
	// members index the partition's operators, in order.
	members []int
	group   *graph.Group
	// slot is its index in the partition's order, and sureSlot was that before any merge in doubt.
	slot, sureSlot int
	// sure lists the clusters that it was before any merge in doubt.
	sure  []*cluster
	doubt string
}

// A partition divides operators among clusters that have no cycle between them.
type partition struct {
	device Device
	ops    []*graph.Op
	// step tells which operator, as it was written, each came from.
	step     []int
	producer map[*graph.Tensor]int
	readers  map[*graph.Tensor][]int
	// read lists the keys of readers in order.
	read   []*graph.Tensor
	stored map[*graph.Tensor]bool

	home []*cluster
	// order has each cluster after those that it reads, and gaps.
	order []*cluster
	// daring allows merges that may not gain.
	daring     bool
	refused    map[[2]*cluster]*Rejection
	rejections []Rejection
}

func newPartition(steps [][]*graph.Op, outputs []*graph.Tensor, device Device) *partition {
	p := &partition{device: device, producer: map[*graph.Tensor]int{}, readers: map[*graph.Tensor][]int{}, stored: map[*graph.Tensor]bool{}}
	for _, t := range outputs {
		p.stored[t] = true
	}
	for step, ops := range steps {
		for _, op := range ops {
			for _, t := range op.Tensors() {
				if p.readers[t] == nil {
					p.read = append(p.read, t)
				}
				p.readers[t] = append(p.readers[t], len(p.ops))
			}
			p.producer[op.Out] = len(p.ops)
			p.ops, p.step = append(p.ops, op), append(p.step, step)
		}
	}
	for i := range p.ops {
		p.home = append(p.home, p.single(i))
	}
	p.order = slices.Clone(p.home)
	return p
}

func (p *partition) single(op int) *cluster {
	members := []int{op}
	return &cluster{members: members, group: p.group(members), slot: op}
}

func (p *partition) clusters() []*cluster {
	return slices.DeleteFunc(slices.Clone(p.order), func(c *cluster) bool { return c == nil })
}

// settle merges until nothing more can be. The last pass leaves the rejections.
func (p *partition) settle() {
	p.refused = map[[2]*cluster]*Rejection{}
	for before := -1; before != len(p.clusters()); {
		before = len(p.clusters())
		var refused []*Rejection
		try := func(a, b int) { refused = append(refused, p.merge(p.home[a], p.home[b])) }
		// The primitives of one operator come first, so that no limit falls between them.
		p.eachEdge(func(from, to int) {
			if p.step[from] == p.step[to] {
				try(from, to)
			}
		})
		p.eachEdge(try)
		if p.daring {
			p.eachSibling(try)
		}
		p.rejections = nil
		seen := map[*Rejection]bool{nil: true}
		for _, r := range refused {
			if !seen[r] {
				seen[r], p.rejections = true, append(p.rejections, *r)
			}
		}
	}
}

func (p *partition) eachEdge(visit func(from, to int)) {
	for to, op := range p.ops {
		for _, t := range op.Tensors() {
			if from, computed := p.producer[t]; computed {
				visit(from, to)
			}
		}
	}
}

// eachSibling visits operators that read one tensor in loops of one shape.
func (p *partition) eachSibling(visit func(a, b int)) {
	for _, t := range p.read {
		var earlier []int
		for _, reader := range p.readers[t] {
			if p.home[reader].group.Ops[0].Kind.Product() {
				continue
			}
			for _, other := range earlier {
				if slices.Equal(p.home[other].group.Domain, p.home[reader].group.Domain) {
					visit(other, reader)
				}
			}
			earlier = slices.DeleteFunc(earlier, func(other int) bool { return p.home[other] == p.home[reader] })
			earlier = append(earlier[max(0, len(earlier)+1-nearSiblings):], reader)
		}
	}
}

// merge makes one cluster of two, or says why not.
func (p *partition) merge(a, b *cluster) *Rejection {
	if a.slot > b.slot {
		a, b = b, a
	}
	if r := p.refused[[2]*cluster{a, b}]; a == b || r != nil {
		return r
	}
	merged := &cluster{members: slices.Concat(a.members, b.members), sure: slices.Concat(a.sure, b.sure)}
	slices.Sort(merged.members)
	merged.group = p.group(merged.members)
	doubt, err := p.judge(merged.group, a.group, b.group)
	if err == nil && (doubt == "" || p.daring) {
		merged.doubt = cmp.Or(a.doubt, b.doubt, doubt)
		if err = p.replace(a, b, merged); err == nil {
			return nil
		}
	}
	r := &Rejection{Results: merged.group.Outputs, Pattern: merged.group.Pattern, Reason: doubt}
	for _, member := range merged.members {
		r.Ops = append(r.Ops, p.ops[member])
	}
	if err != nil {
		r.Reason = err.Error()
	}
	p.refused[[2]*cluster{a, b}] = r
	return r
}

// replace puts merged in the order for a and the later b. Only what lies between them
// can close a cycle, and only that moves: what needs a goes after the merged cluster.
func (p *partition) replace(a, b, merged *cluster) error {
	between := p.order[a.slot : b.slot+1]
	needsA := map[*cluster]bool{a: true}
	var before, after []*cluster
	for _, c := range between[:len(between)-1] {
		switch {
		case c == nil:
			continue
		case !needsA[c]:
			before = append(before, c)
			continue
		case c != a:
			after = append(after, c)
		}
		for _, t := range c.group.Outputs {
			for _, reader := range p.readers[t] {
				if needsA[p.home[reader]] = true; p.home[reader] == b && c != a {
					return errCycle
				}
			}
		}
	}
	moved := slices.Concat(before, []*cluster{merged}, after)
	clear(between)
	for i, c := range moved {
		c.slot = b.slot + 1 - len(moved) + i
		p.order[c.slot] = c
	}
	for _, member := range merged.members {
		p.home[member] = merged
	}
	return nil
}
