package kernel

import (
	"bytes"
	"hash/fnv"
	"math"
	"math/bits"
	"sync"
)

// chunkBytes is how much of an array is on the host at once.
const chunkBytes int64 = 512 << 10

// sharedChunkBytes is that for work in parallel. It grows with the array, to occupy every core.
func sharedChunkBytes(size int64) int64 { return min(32, 1+size/(32*chunkBytes)) * chunkBytes }

// poison is the byte that fills a write-only array. As a float of any type it
// reads as NaN, and as an integer it is no likely result.
func (t Type) poison() byte {
	if t.Float() {
		return 0xff
	}
	return 0xa5
}

// upload writes the array's initial content, which is not poison, to a buffer.
func (a *arg) upload(to Buffer, seed uint64) error {
	if a.file != nil {
		return a.file.upload(to, a.Type)
	}
	size := int64(a.Type.Size())
	chunk := make([]byte, min(a.size(), sharedChunkBytes(a.size())))
	if !a.random {
		chunk = bytes.Repeat([]byte(a.element), len(chunk)/len(a.element))
	}
	name := fnv.New64a()
	name.Write([]byte(a.Name))
	stream := mix(mix(seed) ^ name.Sum64())
	for offset := int64(0); offset < a.size(); offset += int64(len(chunk)) {
		part := chunk[:min(int64(len(chunk)), a.size()-offset)]
		if a.random {
			inParallel(int64(len(part))/size, func(from, to int64) {
				a.generate(part[from*size:to*size], stream, offset/size+from)
			})
		}
		if err := to.Write(offset, part); err != nil {
			return err
		}
	}
	return nil
}

// generate computes random elements from their indices, so that arrays of other
// sizes and precisions start with the same values.
func (a *arg) generate(into []byte, stream uint64, first int64) {
	const block = 1024
	var floats [block]float64
	var integers [block]int64
	size, precision := a.Type.Size(), facts[a.Type].precision
	// Drawing only the bits that the type holds keeps a value from rounding up to 1.
	low, step := math.Float64frombits(a.low), math.Ldexp(math.Float64frombits(a.span), -precision)
	for index := uint64(first); len(into) > 0; {
		n := min(block, len(into)/size)
		for i := range n {
			draw := mix(stream + index*0x9e3779b97f4a7c15)
			if index++; precision > 0 {
				floats[i] = low + step*float64(int64(draw>>(64-precision)))
			} else {
				offset, _ := bits.Mul64(draw, a.span)
				integers[i] = int64(a.low + offset)
			}
		}
		if precision > 0 {
			a.Type.fromFloats(into, floats[:n])
		} else {
			a.Type.fromIntegers(into, integers[:n])
		}
		into = into[n*size:]
	}
}

// mix is the finalizer of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// pieceLength is how many elements are worth a goroutine.
const pieceLength = 1 << 16

// inParallel works on each piece of the range [0, n), which is a shared chunk at most.
func inParallel(n int64, work func(from, to int64)) {
	var workers sync.WaitGroup
	for from := int64(0); from < n; from += pieceLength {
		workers.Go(func() { work(from, min(n, from+pieceLength)) })
	}
	workers.Wait()
}
