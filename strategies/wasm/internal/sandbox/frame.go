package sandbox

import (
	"encoding/binary"

	"github.com/tetratelabs/wazero/api"

	"github.com/tunerd/tunerd/sdk/strategy"
)

const slotSize = 8

// A frame is one call of an import. Its methods take the position of an argument,
// and stop the guest if that argument is out of bounds.
type frame struct {
	*Guest
	name   string
	memory api.Memory
	args   []uint64
}

// count reads an i32 that may not be negative.
func (f frame) count(arg int) int {
	n := api.DecodeI32(f.args[arg])
	if n < 0 {
		panic(stopf("%s was given the negative number %d", f.name, n))
	}
	return int(n)
}

func (f frame) below(arg, limit int, what string) int {
	i := f.count(arg)
	if i >= limit {
		panic(stopf("%s was given %s %d, but there are %d", f.name, what, i, limit))
	}
	return i
}

func (f frame) axis() strategy.Axis {
	axes := f.problem.Axes()
	return axes[f.below(0, len(axes), "axis")]
}

// value reads the first two arguments as an axis and the index of one of its values.
func (f frame) value() (axis int, index int64) {
	a, index := f.axis(), int64(f.args[1])
	if a.Kind == strategy.Permutation || index < 0 || index >= a.Count {
		panic(stopf("%s was given index %d, which is not a value of %s", f.name, index, a.Name))
	}
	return f.count(0), index
}

// bytes is a view of the guest's memory.
func (f frame) bytes(arg, size int) []byte {
	address := api.DecodeU32(f.args[arg])
	view, ok := f.memory.Read(address, uint32(size))
	if !ok || size > memoryLimit {
		panic(stopf("%s was given a bad pointer: %d bytes at %#x are outside the guest's memory", f.name, size, address))
	}
	return view
}

// text reads an address and a length. Whatever is too long to show is left out.
func (f frame) text(arg int) string {
	view := f.bytes(arg, f.count(arg+1))
	return string(view[:min(len(view), longestLine+1)])
}

// putText writes what fits at an address with a capacity, and returns the whole length.
func (f frame) putText(arg int, text string) uint64 {
	copy(f.bytes(arg, f.count(arg+1)), text)
	return i32Result(len(text))
}

func (f frame) points(arg, count int) []byte {
	return f.bytes(arg, count*f.problem.Width()*slotSize)
}

// point reads the first argument.
func (f frame) point() strategy.Point {
	view := f.points(0, 1)
	p := make(strategy.Point, f.problem.Width())
	for i := range p {
		p[i] = int64(binary.LittleEndian.Uint64(view[i*slotSize:]))
	}
	return p
}

// put writes points one after another, and returns how many.
func put(view []byte, points ...strategy.Point) uint64 {
	for _, p := range points {
		for _, slot := range p {
			binary.LittleEndian.PutUint64(view, uint64(slot))
			view = view[slotSize:]
		}
	}
	return i32Result(len(points))
}

func (f frame) putIfFound(arg int, p strategy.Point, found bool) uint64 {
	if !found {
		return 0
	}
	return put(f.points(arg, 1), p)
}

func i32Result(n int) uint64 { return api.EncodeI32(int32(n)) }
