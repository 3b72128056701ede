package codegen

import (
	"fmt"

	"github.com/tunerd/tunerd/fusion/graph"
)

// leastRows is the fewest rows that a thread's tile of sums has.
const leastRows = 2

type productLoop struct {
	flatLoop
	Operand storage
	// Left and Right point at the batch's two matrices.
	Left, Right             string
	Transposed, Convolution bool
}

// product multiplies an M by K matrix with a K by N one, for each of a batch.
func (g *generator) product() {
	op, domain := g.group.Ops[0], g.group.Domain
	first, second := op.Args[0].Tensor, op.Args[1].Tensor
	loop := productLoop{
		flatLoop: g.flat(map[*graph.Tensor]string{op.Out: "sums[p][s].at[i][j]"}),
		Operand:  storages[first.Type], Transposed: op.TransposeB, Convolution: op.Kind == graph.Conv2D,
		Left: g.arrays[first] + " + batch * M * K", Right: g.arrays[second] + " + batch * K * N",
	}
	n, k := domain.Last(), first.Shape.Last()
	m := domain.Size() / n
	if loop.Convolution {
		m, n, k = domain[1], domain[2]*domain[3], second.Shape[1:].Size()
		loop.Left, loop.Right = g.arrays[second], g.arrays[first]+" + batch * IMAGE"
		g.convolutionSizes(op)
	} else if second.Shape.Size() > k*n {
		// Otherwise one second operand serves all, and the batch is just more rows.
		m = domain[len(domain)-2]
	}
	batch := domain.Size() / (m * n)
	g.size("BATCH", batch)
	g.size("M", m)
	g.size("N", n)
	g.size("K", k)
	g.form, g.loop, g.depth = "product", loop, k
	g.blocks = fmt.Sprintf("%d * %s * %s", batch, ceilOf(m, "strips * "+strip), ceilOf(n, "panels * "+panel))

	width := g.tuneTiles(m, n, k, choice(g.cpu, 256, 32), choice(g.cpu, 256, 16))
	if g.cpu {
		// Large tiles are copied less often, but each core must have some.
		share := max(1, batch*ceil(m, 6)*ceil(n, 4*width)/(4*g.units))
		panels := min(4, covering(ceil(n, 4*width)), share)
		g.tune("strips", powers(min(4, covering(ceil(m, 8))), min(64, covering(ceil(m, leastRows)))), min(32, share/panels))
		g.tune("panels", powers(1, min(8, covering(ceil(n, width)))), panels)
		g.require("strips <= 4 or strips * %s < %d", strip, 2*m)
		g.require("panels == 1 or panels * %s < %d", panel, 2*n)
	} else {
		g.tune("strips", []int{1}, 1)
		g.tune("panels", []int{1}, 1)
	}
	shared := fmt.Sprintf("strips * %s * (tile_depth + vector_width) + panels * tile_depth * (%s + vector_width)", strip, panel)
	g.requireMemory(shared, "strips * panels * rows_per_thread * vectors_per_thread * vector_width")
}

func (g *generator) convolutionSizes(op *graph.Op) {
	image, filter := op.Args[0].Tensor.Shape, op.Args[1].Tensor.Shape
	g.size("IMAGE", image[1:].Size())
	g.size("OUT_WIDTH", op.Out.Shape.Last())
	for i, axis := range []string{"Y", "X"} {
		g.size([]string{"HEIGHT", "WIDTH"}[i], image[2+i])
		g.size("WINDOW_"+axis, filter[2+i])
		g.size("STRIDE_"+axis, op.Stride[i])
		g.size("PAD_"+axis, op.Padding[i])
	}
}

type attentionLoop struct {
	Operand  storage
	Operands []string
}

func (g *generator) attention() {
	op := g.group.Ops[0]
	loop := attentionLoop{Operand: storages[op.Out.Type]}
	for _, t := range op.Tensors() {
		loop.Operands = append(loop.Operands, g.arrays[t])
	}
	q, v := op.Args[0].Tensor.Shape, op.Args[2].Tensor.Shape
	queries, keys, batch := q[len(q)-2], v[len(v)-2], q[:len(q)-2].Size()
	// Wider values are shared among blocks, each of which works out the scores again.
	valueTile := min(v.Last(), choice(g.cpu, 256, 128), g.sharedBytes/(64*g.real.Size()))
	g.size("BATCH", batch)
	g.size("QUERIES", queries)
	g.size("KEYS", keys)
	g.size("KEY_SIZE", q.Last())
	g.size("VALUE_SIZE", v.Last())
	g.size("VALUE_TILE", valueTile)
	g.size("CAUSAL", choice(op.Causal, 1, 0))
	g.sizes = append(g.sizes, definition{"SCALE", "(" + g.number(op.Scale) + ")"})
	g.form, g.loop, g.depth = "attention", loop, 2*keys
	valueStrips := ceilOf(valueTile, strip)
	g.blocks = fmt.Sprintf("%d * %s * %s", batch, ceilOf(queries, panel), ceilOf(v.Last(), valueStrips+" * "+strip))

	g.tuneTiles(keys, queries, q.Last(), choice(g.cpu, 256, 128), choice(g.cpu, 256, 64))
	if g.cpu {
		g.tune("strips", powers(min(4, covering(ceil(keys, 8))), min(32, covering(ceil(keys, leastRows)))), 16)
	} else {
		g.tune("strips", powers(1, min(2, ceil(keys, leastRows))), 1)
	}
	// The tiles of queries, weights and parts, and then that of keys or values.
	shared := fmt.Sprintf("(tile_depth + strips * %[1]s + block_size_y) * (%s + vector_width) + strips * %[1]s * (max(tile_depth, %[3]s * %[1]s) + 2 * vector_width)", strip, panel, valueStrips)
	g.requireMemory(shared, fmt.Sprintf("((strips + %s) * rows_per_thread + 3) * vectors_per_thread * vector_width", valueStrips))
}

// The sides of what a block multiplies in one step.
const (
	strip = "block_size_y * rows_per_thread"
	panel = "block_size_x * vectors_per_thread * vector_width"
)

// tuneTiles adds the parameters for multiplying strips of m rows by panels of n
// columns, and returns the default vector's width.
func (g *generator) tuneTiles(m, n, k, deepest, depth int) int {
	widths := g.widths(g.real.Size())
	width, attention := last(widths), g.form == "attention"
	if g.cpu {
		// Narrow vectors never win where arithmetic is the limit.
		widths = widths[len(widths)-1:]
		registers := choice(width*g.real.Size() == 32, 16, 32)
		g.tune(blockX, []int{1}, 1)
		g.tune(blockY, []int{1}, 1)
		g.tune("rows_per_thread", []int{leastRows, 4, 6, 8, 12}, min(choice(attention, 4, 6), m+1))
		g.tune(perThread, []int{1, 2, 3, 4}[:min(4, ceil(n, width))], registers/8)
		g.require("(rows_per_thread + 1) * vectors_per_thread < %d", registers)
		g.require("rows_per_thread * vectors_per_thread >= %d", min(8, min(m, 8)*min(4, ceil(n, width))))
	} else {
		// Small tiles serve where large ones would leave units idle.
		large := !attention && g.words() == 1 && min(m, n) >= 128 && g.group.Domain.Size() >= 128*128*g.units
		across := min(16, covering(ceil(n, width)))
		g.tune(blockX, powers(min(4, across), min(32, g.threads)), across)
		g.tune(blockY, powers(1, min(32, g.threads)), max(warp/across, min(choice(attention, 8, 16), covering(m))))
		g.tune("rows_per_thread", powers(leastRows, 8), min(choice(large, 8, 4), m/8))
		g.tune(perThread, powers(1, min(2, ceil(n, width))), choice(large, 2, 1))
		g.require("%d <= block_size_x * block_size_y <= %d", g.leastThreads(), min(256, g.threads))
	}
	g.require("rows_per_thread == %d or %s < %d", leastRows, strip, 2*m)
	g.tune(vectorWidth, widths, width)
	least := max(width, min(deepest/4, covering(k), g.sharedBytes/(256*g.real.Size())))
	g.tune("tile_depth", powers(covering(least), min(deepest, covering(k))), depth)
	return width
}

// requireMemory bounds a block's shared elements, and a thread's own.
func (g *generator) requireMemory(shared, own string) {
	size := g.real.Size()
	g.require("(%s) * %d <= %d", shared, size, g.sharedBytes)
	if g.cpu {
		g.require("(%s + %s) * %d <= %d", shared, own, size, stackBytes)
	} else {
		g.require("(%s) * %d <= %d", own, g.words(), gpuRegisters*3/4)
	}
}
