package lookup

import (
	"math"
	"math/bits"
	"slices"
)

// MaxDimensions is the most numbers that a size may have.
const MaxDimensions = 16

const (
	fractionBits = 26
	// slack is more than rounding can part two equal distances. A position is up to about
	// one unit low, so a dimension adds at most about two to their difference.
	slack = 4 * MaxDimensions
)

// Position is a size's binary logarithm in units of 2^-26, and 0 for a size under 1.
// It uses only integers, so that no language, processor or compiler flag can change it.
func Position(size int64) int64 {
	n := uint64(max(size, 1))
	position := uint64(bits.Len64(n) - 1)
	// The mantissa is in [1, 2), with 31 bits after the point. Squaring doubles its logarithm.
	mantissa := n << (63 - position) >> 32
	for range fractionBits {
		mantissa *= mantissa
		bit := mantissa >> 63
		mantissa >>= 31 + bit
		position = position<<1 | bit
	}
	return int64(position)
}

// nearest returns the entry of that very size, or else the first of those with the
// least product, over the dimensions, of the larger number divided by the smaller.
func (g *group) nearest(size []int64) *Entry {
	if len(g.entries) == 1 {
		return &g.entries[0]
	}
	var room [MaxDimensions]int64
	wanted := room[:len(size)]
	for d, n := range size {
		wanted[d] = Position(n)
	}
	best, least := 0, int64(math.MaxInt64)
	for i := range g.entries {
		var distance int64
		for d, position := range g.positions[i*len(size):][:len(size)] {
			distance += max(position-wanted[d], wanted[d]-position)
		}
		if distance == 0 && slices.Equal(g.entries[i].Size, size) {
			return &g.entries[i]
		}
		if distance+slack < least {
			best, least = i, distance
		}
	}
	return &g.entries[best]
}
