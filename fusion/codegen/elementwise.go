package codegen

type mapLoop struct {
	flatLoop
	Prefetch []string
}

// elementwise loops over the flat index, so that short rows still fill whole vectors.
func (g *generator) elementwise() {
	size := g.group.Domain.Size()
	loop := mapLoop{flatLoop: g.flat(nil)}
	g.size("SIZE", size)
	g.blocks = ceilOf(size, "block_size_x * vectors_per_thread * vector_width")

	widths := g.widths(g.narrowest())
	vectors := covering(ceil(size, last(widths)))
	g.tune(blockY, []int{1}, 1)
	switch {
	case g.dialect == C:
		g.tune(blockX, []int{1}, 1)
		g.tune(perThread, powers(1, min(4, vectors)), 2)
	case g.cpu:
		g.tune(blockX, powers(min(16, vectors, g.threads), min(256, vectors, g.threads)), 64)
		g.tune(perThread, powers(1, min(4, vectors)), 1)
	default:
		g.tune(blockX, powers(g.leastThreads(), min(vectors, g.threads)), 128)
		// Several loads in flight hide latency, once there are blocks enough for every unit.
		g.tune(perThread, powers(1, min(8, vectors/warp)), min(2, vectors/(2048*g.units)))
		g.require("vector_width * %d <= %d or vector_width == 1", mostLive(g.group)*g.words(), gpuRegisters/2)
	}
	g.tune(vectorWidth, widths, last(widths))
	g.streaming()
	// A processor's own prefetching stops at the end of each page.
	if g.dialect == C && size*g.narrowest() >= outgrowsACore {
		if loop.Prefetch = g.prefetches("at + prefetch_elements"); loop.Prefetch != nil {
			g.tune("prefetch_elements", []int{0, 512}, 512)
		}
	}
	g.form, g.loop = "map", loop
}
