package codegen

import "slices"

const (
	perStep       = "vectors_per_step"
	shortRowBytes = 4096
)

// tuneRowsOnCPU gives each row to one thread.
func (g *generator) tuneRowsOnCPU(rows, columns int, loop rowsLoop) {
	widths := g.widths(g.real.Size())
	g.tune(blockX, []int{1}, 1)
	g.tune(blockY, powers(1, min(4, rows, g.threads)), 1)
	g.tune(vectorWidth, widths, last(widths))
	g.tune(perStep, powers(1, min(8, ceil(columns, last(widths)))), 4)
	if held := len(loop.Held); held > 0 && held*columns*g.real.Size() <= stackBytes/3 {
		g.toggle("hold_row", true)
	}
	g.streaming()
	g.prefetch(loop.Passes)
}

// prefetch asks for a later row, so that memory is busy all the time. A later pass that
// takes exponentials leaves it idle longest. Failing that, the reads overlap the last pass's stores.
func (g *generator) prefetch(passes []pass) {
	columns, p := g.group.Domain.Last(), &passes[0]
	if g.dialect != C || g.group.Domain.Size() == columns {
		return
	}
	for at := 1; at < len(passes) && (p == &passes[0] || !p.exponential); at++ {
		if passes[at].Work != nil {
			p = &passes[at]
		}
	}
	// The next short row is too near to arrive in time.
	ahead := choice(columns*g.real.Size() > shortRowBytes, 1, 2)
	if p.Prefetch = g.prefetches("(row + prefetch_rows) * COLUMNS + column"); p.Prefetch != nil {
		g.tune("prefetch_rows", []int{0, 1, 2}, choice(p == &passes[0], 0, ahead))
	}
}

func (g *generator) tuneRowsOnGPU(rows, columns int, loop rowsLoop) {
	// A GPU loads a vector only from a multiple of its size.
	widths := slices.DeleteFunc(g.widths(g.narrowest()), func(width int) bool { return columns%width != 0 })
	vectors := columns / last(widths)
	// About four vectors a thread, or fewer where few rows would leave units idle. NVIDIA's
	// OpenCL may allow a kernel less than the device's largest block.
	threads := max(covering(vectors)/choice(rows < 4*g.units, 1, 4), min(covering(vectors), warp))
	threads = powerWithin(min(threads, g.threads, choice(g.dialect == CUDA, 1024, 256)))
	g.tune(blockX, powers(1, min(covering(columns), g.threads)), threads)
	g.tune(blockY, powers(1, min(256, g.threads)), min(128/threads, max(rows/g.units, warp/threads)))
	g.tune(vectorWidth, widths, last(widths))
	g.require("%d <= block_size_x * block_size_y <= max(block_size_x, %d)", g.leastThreads(), min(256, g.threads))
	g.require("block_size_x * vector_width < %d", 2*columns)
	// Fewer threads than this would read a long row in scraps.
	g.require("block_size_x >= min(%d, %d // (4 * vector_width))", g.leastThreads(), columns)
	if loop.Combiners != nil {
		g.pick("reduction", choice(g.dialect == CUDA, []string{"SHUFFLE", "TREE"}, []string{"TREE", "SERIAL"})...)
		g.require(`reduction != "SERIAL" or 2 < block_size_x <= 64`)
	}

	steps, holds, words := ceilOf(columns, "block_size_x * vector_width"), false, 0
	for _, p := range loop.Passes {
		words = max(words, len(p.keeps)*g.words())
	}
	if words > 0 {
		const spare, most = 32, gpuRegisters/2 + 32
		holds = words*ceil(vectors, threads)*last(widths)+spare <= min(most, g.blockRegisters/threads)
		g.toggle("hold_row", holds)
		g.require("not hold_row or %d * %s * vector_width + %d <= min(%d, %d // (block_size_x * block_size_y))", words, steps, spare, most, g.blockRegisters)
		// A row that is held is unrolled whole.
		g.require("not hold_row or vectors_per_step == 1")
	}
	g.tune(perStep, powers(1, min(4, vectors)), choice(holds, 1, ceil(vectors, threads)))
	g.require("vectors_per_step <= %s", steps)
}
