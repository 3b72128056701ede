package codegen

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tunerd/tunerd/fusion/graph"
)

// rowsLoop goes along each row once for each level of dependent reductions.
type rowsLoop struct {
	Passes []pass
	// Held names the values that a later pass may take from an earlier one.
	Held      []string
	Combiners []string
}

type pass struct {
	// Before computes the values that are the same all along the row.
	Before []string
	// Recomputing gets the pass's values from the inputs. Holding, unless it would be
	// the same, takes what it can from earlier passes and keeps what later ones need.
	Recomputing, Holding []string
	// Work adds to the totals, and stores outputs.
	Work     []string
	Totals   []total
	Prefetch []string
	// needs lists the values that Work reads.
	needs []*graph.Tensor
}

// A total is a reduction in progress.
type total struct {
	Name, Combiner, Neutral string
	Mean, Carried           bool
}

// longRow is the most elements that are added without carrying.
const longRow = 8192

func (g *generator) rows() {
	columns := g.group.Domain.Last()
	rows := g.group.Domain.Size() / columns
	g.size("ROWS", rows)
	g.size("COLUMNS", columns)
	if columns > longRow {
		g.size("RUN", max(64, covering(int(math.Sqrt(float64(columns/64))))))
	}
	loop := rowsLoop{Passes: g.passes()}
	loop.Held = g.fetchValues(loop.Passes)
	prefetches := g.prefetchNextRow(loop.Passes)
	for _, p := range loop.Passes {
		for _, t := range p.Totals {
			if !slices.Contains(loop.Combiners, t.Combiner) {
				loop.Combiners = append(loop.Combiners, t.Combiner)
			}
		}
	}
	g.form, g.loop, g.blocks = "rows", loop, ceilOf(rows, blockY)
	g.tuneRows(rows, columns, loop)
	if prefetches {
		g.toggle("prefetch_row", true)
	}
}

func isNarrow(t *graph.Tensor) bool { return t.Shape.Last() == 1 }

// passes gives each operator to the first pass in which its operands are known.
func (g *generator) passes() []pass {
	level, passes := map[*graph.Tensor]int{}, make([]pass, 1)
	perRow := statements{generator: g, known: map[*graph.Tensor]bool{}, fetch: g.loadFromRow}
	for _, op := range g.group.Ops {
		at := 0
		for _, t := range op.Tensors() {
			at = max(at, level[t])
		}
		if level[op.Out] = at; op.Kind.Reduction() {
			level[op.Out], perRow.known[op.Out] = at+1, true
			passes = append(passes, make([]pass, max(0, at+2-len(passes)))...)
			passes[at].reduce(g, op)
		}
	}
	for at := range passes {
		p := &passes[at]
		perRow.lines = nil
		for _, input := range g.group.Inputs {
			if isNarrow(input) {
				perRow.compute(input)
			}
		}
		for _, op := range g.group.Ops {
			output := slices.Contains(g.group.Outputs, op.Out)
			switch {
			case level[op.Out] != at:
			case isNarrow(op.Out):
				if perRow.compute(op.Out); output {
					perRow.add("if (live && THREAD_X == 0) %s", g.store(op.Out, "row", "1", "vector_width == 1"))
				}
			case output:
				p.needs = append(p.needs, op.Out)
				p.Work = append(p.Work, "if (live) "+g.store(op.Out, "at", "n", "ALIGNED"))
			}
		}
		p.Before = perRow.lines
	}
	return passes
}

func (p *pass) reduce(g *generator, op *graph.Op) {
	t := total{Name: g.values[op.Out], Combiner: "add", Neutral: "0", Mean: op.Kind == graph.Mean, Carried: g.group.Domain.Last() > longRow}
	if op.Kind == graph.Max {
		t.Combiner, t.Neutral, t.Carried = "maximum", "-INF", false
	}
	operand := op.Args[0].Tensor
	p.Totals, p.needs = append(p.Totals, t), append(p.needs, operand)
	p.Work = append(p.Work, fmt.Sprintf("%s_totals[u %% TOTALS] = %s(first_lanes(%s, n, %s), %[1]s_totals[u %% TOTALS]);", t.Name, t.Combiner, g.values[operand], t.Neutral))
}

// loadFromRow gives the expression that loads t at a row and column, if t is an input.
func (g *generator) loadFromRow(t *graph.Tensor) (string, bool) {
	if g.maker(t) != nil {
		return "", false
	}
	array, typ, domain := g.arrays[t], storages[t.Type].Name, g.group.Domain
	start := place("row", runsOf(t.Shape[:len(t.Shape)-1], domain[:len(domain)-1]), t.Shape.Last())
	if start != "0" {
		array += " + " + start
	}
	if isNarrow(t) {
		return fmt.Sprintf("spread_%s(%s)", typ, array), true
	}
	return fmt.Sprintf("load_%s(%s + column, n, ALIGNED)", typ, array), true
}

// fetchValues writes how each pass gets the values that it needs, and returns the
// names of those that are worth holding.
func (g *generator) fetchValues(passes []pass) (names []string) {
	perRow := map[*graph.Tensor]bool{}
	for t := range g.values {
		perRow[t] = isNarrow(t)
	}
	compute := func(p pass, fetch func(*graph.Tensor) (string, bool)) []string {
		s := statements{generator: g, known: maps.Clone(perRow), fetch: fetch}
		for _, t := range p.needs {
			s.compute(t)
		}
		return s.lines
	}
	madeIn := map[*graph.Tensor]int{}
	for at := range passes {
		p, took := &passes[at], false
		p.Recomputing = compute(*p, g.loadFromRow)
		p.Holding = compute(*p, func(t *graph.Tensor) (string, bool) {
			earlier, made := madeIn[t]
			if !made || !g.worthHolding(t) {
				madeIn[t] = at
				return g.loadFromRow(t)
			}
			name, keeper := g.values[t], &passes[earlier]
			if took = true; !slices.Contains(names, name) {
				if keeper.Holding == nil {
					keeper.Holding = slices.Clone(keeper.Recomputing)
				}
				names, keeper.Holding = append(names, name), append(keeper.Holding, fmt.Sprintf("held_%s[step] = %[1]s;", name))
			}
			return "held_" + name + "[step]", true
		})
		if !took {
			p.Holding = nil
		}
	}
	return names
}

// worthHolding leaves out what a cache serves as well: values that rows share and, on
// a CPU, the inputs themselves.
func (g *generator) worthHolding(t *graph.Tensor) bool {
	return g.fills(t) && (!g.cpu || g.maker(t) != nil)
}

// prefetchNextRow has each pass ask for its share of the next row, so that memory is
// busy while the processor computes. It reports whether there is anything to ask for.
func (g *generator) prefetchNextRow(passes []pass) (any bool) {
	var working []*pass
	for i := range passes {
		if passes[i].Work != nil {
			working = append(working, &passes[i])
		}
	}
	if g.dialect != C || len(working) < 2 || g.group.Domain.Size() == g.group.Domain.Last() {
		return false
	}
	for i, p := range working {
		for _, input := range g.group.Inputs {
			if g.fills(input) {
				p.Prefetch, any = append(p.Prefetch, fmt.Sprintf("PREFETCH(%s + (row + 1) * COLUMNS + ((idx)%d * COLUMNS + column) / %d);", g.arrays[input], i, len(working))), true
			}
		}
	}
	return any
}

func (g *generator) tuneRows(rows, columns int, loop rowsLoop) {
	widths := g.widths(g.narrowest())
	if !g.cpu {
		// A GPU loads a vector only from a multiple of its size.
		widths = slices.DeleteFunc(widths, func(width int) bool { return columns%width != 0 })
	}
	vectors := covering(ceil(columns, last(widths)))
	g.tune(vectorWidth, widths, last(widths))
	g.tune("vectors_per_step", powers(1, min(choice(g.cpu, 8, 4), vectors)), 4)
	steps := ceilOf(columns, "block_size_x * vector_width")
	g.require("vectors_per_step <= %s", steps)

	threads, fits := 1, true
	if g.cpu {
		g.tune(blockX, []int{1}, 1)
		g.tune(blockY, powers(1, min(4, rows, g.threads)), 1)
	} else {
		// About four vectors a thread, or fewer where few rows would leave units idle.
		threads = max(vectors/choice(rows < 4*g.units, 1, 4), min(vectors, warp))
		threads = min(threads, g.threads, choice(g.dialect == CUDA, 1024, 256))
		g.tune(blockX, powers(1, min(covering(columns), g.threads)), threads)
		g.tune(blockY, powers(1, min(256, g.threads)), min(128/threads, max(rows/g.units, warp/threads)))
		g.require("%d <= block_size_x * block_size_y <= max(block_size_x, %d)", g.leastThreads(), min(256, g.threads))
		g.require("block_size_x * vector_width < %d", 2*columns)
		// Fewer threads than this would read a long row in scraps.
		g.require("block_size_x >= min(%d, %d // (4 * vector_width))", g.leastThreads(), columns)
		g.require("%s < 2**31", g.blocks)
		if loop.Combiners != nil {
			g.pick("reduction", choice(g.dialect == CUDA, []string{"SHUFFLE", "TREE"}, []string{"TREE", "SERIAL"})...)
			g.require(`reduction != "SERIAL" or 2 < block_size_x <= 64`)
		}
	}
	if g.cpu && loop.Combiners != nil {
		g.defaults = append(g.defaults, definition{"reduction", "TREE"})
	}
	if held := len(loop.Held); held > 0 && g.cpu {
		if fits = held*columns*g.real.Size() <= stackBytes/4; fits {
			g.toggle("hold_row", true)
		}
	} else if held > 0 {
		// A value's registers are free again once the next is computed from it.
		words := min(held, max(1, mostLive(g.group)-len(loop.Passes))) * g.words()
		const spare = 32
		fits = words*ceil(columns, threads)+spare <= min(gpuRegisters/2+spare, g.blockRegisters/threads)
		g.toggle("hold_row", fits)
		g.require("not hold_row or %d * %s * vector_width + %d <= min(%d, %d // (block_size_x * block_size_y))", words, steps, spare, gpuRegisters/2+spare, g.blockRegisters)
	}
	g.streaming()
}
