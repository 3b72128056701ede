// Package probe is a strategy that logs all that it can see.
package probe

import (
	"fmt"
	"slices"

	"github.com/tunerd/tunerd/sdk/strategy"
)

type probe struct{ strategy.Problem }

// New is a [strategy.Factory].
func New(p strategy.Problem) (strategy.Strategy, error) {
	s := probe{p}
	s.log(p.Axes(), p.Width(), p.Size(), p.Len(), p.MaxTrials(), p.Parallel(), p.Uint64())
	for i, axis := range p.Axes() {
		if axis.Kind != strategy.Permutation {
			s.log(p.Number(i, axis.Count-1), p.Text(i, axis.Count-1))
		}
	}
	first, _ := p.First()
	s.log(first, p.Rows(1, 2), p.Rows(max(0, p.Len()-1), 5), p.Neighbours(first, 3))
	next, _ := p.Next(first)
	s.log(next, p.Index(next), p.Valid(next))
	next[0] = -1
	s.log(p.Index(next), p.Valid(next), p.Valid(next[1:]), len(p.Neighbours(next, 3)))
	s.log(p.NumberOption("number", 0), p.NumberOption("on", 0), p.NumberOption("unset", 7))
	s.log(p.TextOption("text"))
	s.log(p.TextOption("list"))
	s.log(p.TextOption("unset"))
	s.log(slices.Collect(p.Hints()))
	return s, nil
}

func (s probe) log(values ...any)           { s.Log(fmt.Sprint(values)) }
func (s probe) Ask() (strategy.Point, bool) { return s.Sample() }
func (s probe) Tell(o strategy.Outcome)     { s.log(o) }
