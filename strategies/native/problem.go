package native

import (
	"iter"
	"math"
	"math/big"
	"math/rand/v2"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/sdk/strategy"
)

// Problem presents a [core.Problem] as a [strategy.Problem]. It also answers a
// WebAssembly guest's imports, so a strategy sees the same either way.
type Problem struct {
	*Options
	problem core.Problem
	space   *space.Space
	axes    []strategy.Axis
	rng     *rand.Rand
	log     func(string)
}

// NewProblem returns a problem whose strategy logs to log.
func NewProblem(problem core.Problem, log func(string)) (*Problem, error) {
	options, err := parseOptions(problem.Options)
	if err != nil {
		return nil, err
	}
	p := &Problem{Options: options, problem: problem, space: problem.Space, log: log}
	p.rng = rand.New(rand.NewPCG(problem.Seed, 0))
	for _, axis := range p.space.Axes() {
		p.axes = append(p.axes, strategy.Axis{Name: axis.Name, Kind: kindOf(axis), Slot: axis.Slot, Count: axis.Count})
	}
	return p, nil
}

func kindOf(axis space.Axis) strategy.Kind {
	switch {
	case axis.Kind == space.AxisPermutation:
		return strategy.Permutation
	case axis.Kind == space.AxisList:
		return strategy.List
	case axis.Log:
		return strategy.LogRange
	}
	return strategy.Range
}

// Uint64 implements [strategy.Problem].
func (p *Problem) Uint64() uint64 { return p.rng.Uint64() }

// MaxTrials implements [strategy.Problem].
func (p *Problem) MaxTrials() int { return p.problem.MaxTrials }

// Parallel implements [strategy.Problem].
func (p *Problem) Parallel() int { return max(1, p.problem.Parallel) }

// Log implements [strategy.Problem].
func (p *Problem) Log(message string) { p.log(message) }

// Hints implements [strategy.Problem].
func (p *Problem) Hints() iter.Seq[strategy.Hint] {
	return func(yield func(strategy.Hint) bool) {
		for _, h := range p.problem.Hints {
			if !yield(strategy.Hint{Point: append(strategy.Point{}, h.Point...), Source: h.Source, Failed: h.Failed, Loss: h.Loss}) {
				return
			}
		}
	}
}

// Axes implements [strategy.Space].
func (p *Problem) Axes() []strategy.Axis { return p.axes }

// Width implements [strategy.Space].
func (p *Problem) Width() int { return p.space.Width() }

// Number implements [strategy.Space].
func (p *Problem) Number(axis int, index int64) float64 {
	if number, ok := p.space.Value(axis, index).Float(); ok {
		return number
	}
	return math.NaN()
}

// Text implements [strategy.Space].
func (p *Problem) Text(axis int, index int64) string { return p.space.Value(axis, index).Macro() }

// Size implements [strategy.Space].
func (p *Problem) Size() float64 {
	size, _ := new(big.Float).SetInt(p.space.Size().Valid).Float64()
	return size
}

// Len implements [strategy.Space].
func (p *Problem) Len() int {
	if !p.space.Listed() {
		return -1
	}
	return p.space.Len()
}

// Rows implements [strategy.Space].
func (p *Problem) Rows(first, count int) []strategy.Point {
	rows := make([]strategy.Point, max(0, min(count, p.Len()-first)))
	for i := range rows {
		rows[i] = strategy.Point(p.space.Row(first+i, make(space.Point, p.Width())))
	}
	return rows
}

// Index implements [strategy.Space].
func (p *Problem) Index(point strategy.Point) int {
	if !p.space.Listed() || !p.Valid(point) {
		return -1
	}
	row, _ := p.space.Index(space.Point(point))
	return row
}

// Valid implements [strategy.Space].
func (p *Problem) Valid(point strategy.Point) bool { return p.space.Valid(space.Point(point)) }

// Neighbours implements [strategy.Space]. An invalid point has none.
func (p *Problem) Neighbours(point strategy.Point, most int) []strategy.Point {
	if most <= 0 || !p.Valid(point) {
		return nil
	}
	found := p.space.Neighbours(space.Point(point), p.rng, most)
	neighbours := make([]strategy.Point, len(found))
	for i, neighbour := range found {
		neighbours[i] = strategy.Point(neighbour)
	}
	return neighbours
}

// Sample implements [strategy.Space].
func (p *Problem) Sample() (strategy.Point, bool) {
	point, err := p.space.Sample(p.rng)
	return strategy.Point(point), err == nil
}

// First implements [strategy.Space].
func (p *Problem) First() (strategy.Point, bool) {
	point, found := p.space.Next(nil)
	return strategy.Point(point), found
}

// Next implements [strategy.Space]. Nothing follows an invalid point.
func (p *Problem) Next(point strategy.Point) (strategy.Point, bool) {
	if len(point) == 0 || !p.Valid(point) {
		return nil, false
	}
	next, found := p.space.Next(append(space.Point{}, point...))
	return strategy.Point(next), found
}
