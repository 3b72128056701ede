// Package planner finds the groups of a graph's operators that can each be one kernel.
// It decides nothing that a measurement can: each group comes with its alternatives.
package planner

import (
	"fmt"
	"slices"

	"github.com/tunerd/tunerd/fusion/graph"
)

// Limits on one kernel, whatever the device.
const (
	MaxOperators = 64
	MaxArguments = 32
	// MaxScores bounds the score matrix of an attention that is tuned unfused only to compare.
	MaxScores = 1 << 28
)

// A Device says why it has no room for a group, or else whether the room is tight.
type Device func(*graph.Group) (tight bool, err error)

// A Plan covers a graph with choices.
type Plan struct {
	// Graph is the one given, with any attention that it writes out as one operator.
	Graph *graph.Graph
	// Choices are in an order in which they can run.
	Choices []*Choice
	// Rejections are the neighbours that cannot share a kernel.
	Rejections []Rejection
}

// A Choice is between one kernel and its parts.
type Choice struct {
	*graph.Group
	// Parts compute the same in several kernels, in order. A primitive has none.
	Parts []*Choice
	// Close says why the parts may be faster, if they are not simply the primitives.
	Close string
	// Untried says why the choice is not worth tuning, if it is not.
	Untried string
}

// Rejection is a group that cannot be.
type Rejection struct {
	Ops     []*graph.Op
	Results []*graph.Tensor
	Pattern graph.Pattern
	Reason  string
}

// Primitives lists the choices of one operator each that make up c.
func (c *Choice) Primitives() (primitives []*Choice) {
	c.Walk(func(part *Choice) {
		if part.Parts == nil {
			primitives = append(primitives, part)
		}
	})
	return primitives
}

// Walk visits c and all of its alternatives.
func (c *Choice) Walk(visit func(*Choice)) {
	visit(c)
	for _, part := range c.Parts {
		part.Walk(visit)
	}
}

// New plans a graph for a device.
func New(g *graph.Graph, device Device) *Plan {
	plan := &Plan{Graph: g.WithAttention()}
	var steps [][]*graph.Op
	for _, op := range plan.Graph.Ops {
		if op.Kind != graph.Attention {
			steps = append(steps, op.Primitives())
			continue
		}
		alone := &graph.Group{Graph: *graph.Computing([]*graph.Op{op}, []*graph.Tensor{op.Out}), Domain: op.Out.Shape}
		if _, err := device(alone); err == nil {
			steps = append(steps, []*graph.Op{op})
		} else {
			steps = append(steps, op.Primitives())
			plan.Rejections = append(plan.Rejections, Rejection{steps[len(steps)-1], alone.Outputs, graph.PatternAttention, err.Error()})
		}
	}
	p := newPartition(steps, g.Outputs, device)
	plan.Choices = p.choices()
	plan.Rejections = append(plan.Rejections, p.rejections...)
	return plan
}

// choices merges what surely gains, and then what may.
func (p *partition) choices() []*Choice {
	p.settle()
	for _, c := range p.clusters() {
		c.sure, c.sureSlot = []*cluster{c}, c.slot
	}
	p.daring = true
	p.settle()
	var choices []*Choice
	for _, c := range p.clusters() {
		choices = append(choices, p.choice(c))
	}
	return choices
}

func (p *partition) choice(c *cluster) *Choice {
	choice := &Choice{Group: c.group}
	switch {
	case len(c.sure) > 1:
		choice.Close = c.doubt
		slices.SortFunc(c.sure, func(a, b *cluster) int { return a.sureSlot - b.sureSlot })
		for _, part := range c.sure {
			choice.Parts = append(choice.Parts, p.choice(part))
		}
	case len(c.members) > 1:
		for _, member := range c.members {
			choice.Parts = append(choice.Parts, p.choice(p.single(member)))
		}
	case c.group.Form() == graph.FormAttention:
		p.unfuseAttention(choice)
	}
	return choice
}

func (p *partition) unfuseAttention(choice *Choice) {
	primitives := choice.Ops[0].Primitives()
	choice.Parts = newPartition([][]*graph.Op{primitives}, choice.Outputs, p.device).choices()
	choice.Close = "two plain products may outrun one that never stores its scores"
	if scores := primitives[0].Out.Shape; scores.Size() > MaxScores {
		for _, part := range choice.Parts {
			part.Walk(func(c *Choice) { c.Untried = fmt.Sprintf("its scores, %s, are too large to store", scores) })
		}
	}
}
