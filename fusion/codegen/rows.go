package codegen

import (
	"fmt"
	"maps"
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
	// keeps holds the values that must outlast the pass, if rows are held.
	keeps map[*graph.Tensor]bool
	// exponential is set if the pass is the first to compute an Exp.
	exponential bool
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
	loop := rowsLoop{Passes: g.passes()}
	loop.Held = g.fetchValues(loop.Passes)
	for _, p := range loop.Passes {
		for _, t := range p.Totals {
			if !slices.Contains(loop.Combiners, t.Combiner) {
				loop.Combiners = append(loop.Combiners, t.Combiner)
			}
		}
	}
	g.form, g.loop, g.blocks = "rows", loop, ceilOf(rows, blockY)
	if g.cpu {
		g.tuneRowsOnCPU(rows, columns, loop)
	} else {
		g.tuneRowsOnGPU(rows, columns, loop)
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
		passes[at].exponential = passes[at].exponential || op.Kind == graph.Exp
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
				p.Work = append(p.Work, "if (live) "+g.store(op.Out, "row * COLUMNS + column", "n", "ALIGNED"))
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
		p.keeps = map[*graph.Tensor]bool{}
		p.Recomputing = compute(*p, g.loadFromRow)
		p.Holding = compute(*p, func(t *graph.Tensor) (string, bool) {
			earlier, made := madeIn[t]
			if !made || !g.worthHolding(t) {
				madeIn[t] = at
				return g.loadFromRow(t)
			}
			for _, between := range passes[earlier:at] {
				between.keeps[t] = true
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
