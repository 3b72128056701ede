package codegen

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/fusion/graph"
)

// The parameters that several forms share.
const (
	blockX      = "block_size_x"
	blockY      = "block_size_y"
	vectorWidth = "vector_width"
	perThread   = "vectors_per_thread"
)

// tuning is a search space in the making.
type tuning struct {
	definition space.Definition
	// defaults also has the parameters that the space hides.
	defaults []definition
}

// tune adds a parameter whose default is the last of its values that is at most
// wanted, or else the first.
func (t *tuning) tune(name string, values []int, wanted int) {
	param := space.Param{Name: name, Default: new(expr.Int(int64(values[0])))}
	for _, value := range values {
		param.Values = append(param.Values, expr.Int(int64(value)))
		if value <= wanted {
			param.Default = new(expr.Int(int64(value)))
		}
	}
	t.definition.Params = append(t.definition.Params, param)
}

func (t *tuning) toggle(name string, on bool) {
	t.tune(name, []int{0, 1}, choice(on, 1, 0))
}

// pick adds a parameter whose default is the first of its words.
func (t *tuning) pick(name string, words ...string) {
	param := space.Param{Name: name, Default: new(expr.String(words[0]))}
	for _, word := range words {
		param.Values = append(param.Values, expr.String(word))
	}
	t.definition.Params = append(t.definition.Params, param)
}

func (t *tuning) require(format string, args ...any) {
	t.definition.Constraints = append(t.definition.Constraints, space.Constraint{Source: fmt.Sprintf(format, args...)})
}

// settleDefaults moves the defaults to the nearest configuration that is valid.
func (g *generator) settleDefaults() error {
	made, err := space.New(g.definition)
	if err != nil {
		return fmt.Errorf("no configuration of the kernel fits the device: %w", err)
	}
	for point := range made.Defaults() {
		for i, value := range made.Config(point).Values {
			g.definition.Params[i].Default = &value
			g.defaults = append(g.defaults, definition{g.definition.Params[i].Name, value.Macro()})
		}
		if g.dialect == C {
			g.hideBlock()
		}
		return nil
	}
	return errors.New("no configuration of the kernel fits the device")
}

// hideBlock makes constants of the block's sizes, which in C are always 1.
func (g *generator) hideBlock() {
	g.definition.Constants = map[string]expr.Value{blockX: expr.Int(1), blockY: expr.Int(1)}
	g.definition.Params = slices.DeleteFunc(g.definition.Params, func(p space.Param) bool { return p.Name == blockX || p.Name == blockY })
}

// tuneTeam tunes how many of OpenMP's threads share the blocks.
func (g *generator) tuneTeam() {
	// Waking a thread costs about as much as this many elements.
	const worthAThread = 16 << 10
	work := g.group.Domain.Size() * max(1, g.depth/16)
	counts := []int{1, ceil(g.units, 4), ceil(g.units, 2), g.units}
	if work >= 64*worthAThread*g.units {
		// Half can still win where cores come in pairs or are shared, or memory is saturated.
		counts = counts[2:]
	}
	g.tune("thread_count", slices.Compact(counts), work/worthAThread)
}

// outgrowsACore is about the size from which an array no longer stays in one core's cache.
const outgrowsACore = 1 << 20

// prefetches asks for an element of each input that fills the domain.
func (g *generator) prefetches(index string) (lines []string) {
	for _, input := range g.group.Inputs {
		if g.fills(input) {
			lines = append(lines, fmt.Sprintf("PREFETCH(%s + %s);", g.arrays[input], index))
		}
	}
	return lines
}

// streaming tunes stores that pass the caches by, which pay once the data overflow them.
func (g *generator) streaming() {
	var read, written int64
	for _, t := range g.group.Inputs {
		read += t.Bytes()
	}
	for _, t := range g.group.Outputs {
		written += t.Bytes()
	}
	if g.dialect == C && written >= outgrowsACore {
		g.toggle("stream_stores", read+written > cpu.CacheBytes())
	}
}

// narrowest is the size of the smallest element among the arrays that fill the domain.
func (g *generator) narrowest() int {
	size := g.real.Size()
	for t := range g.arrays {
		if g.fills(t) {
			size = min(size, t.Type.Size())
		}
	}
	return size
}

// fills reports whether a tensor has an element for each of the domain's.
func (g *generator) fills(t *graph.Tensor) bool { return t.Shape.Size() == g.group.Domain.Size() }

// powers lists the powers of two from low, which is always listed, up to high.
func powers(low, high int) []int {
	values := []int{low}
	for n := 2 * low; n <= high; n *= 2 {
		values = append(values, n)
	}
	return values
}

// covering is the least power of two that is at least n.
func covering(n int) int { return 1 << bits.Len(uint(n-1)) }

// powerWithin is the greatest power of two that is at most n.
func powerWithin(n int) int { return last(powers(1, n)) }

func ceil(a, b int) int { return (a + b - 1) / b }

// ceilOf is the expression for a over b, rounded up.
func ceilOf(a int, b string) string { return fmt.Sprintf("(%d // (%s) + 1)", a-1, b) }

func last(values []int) int { return values[len(values)-1] }

func choice[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
