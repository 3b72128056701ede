package analysis

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

// widestAccess is the most bytes that a thread loads at once. A coalesced request takes as
// many sectors as each of its 32 threads takes bytes.
const widestAccess = 16

// wastedSectors finds requests that fetch more of global memory than their threads use.
func (s subject) wastedSectors() *Finding {
	var phrases []string
	efficiency, apart := 1.0, 0.0
	for _, kind := range [][3]string{
		{"load", core.MetricLoadSectors, core.MetricLoadEfficiency}, {"store", core.MetricStoreSectors, core.MetricStoreEfficiency},
	} {
		sectors := s.get(kind[1])
		used := or(s.get(kind[2]), idealSectors(s.name, sectors)/sectors)
		// A request of a few sectors, such as a broadcast, is as cheap as any.
		if !(used <= 1-2*noticeable) || sectors <= 4 {
			continue
		}
		if efficiency, apart = min(efficiency, used), max(apart, or(sectors, 0)); sectors > 0 {
			phrases = append(phrases, fmt.Sprintf("a global %s takes %.3g sectors where %.3g would do", kind[0], sectors, sectors*used))
		} else {
			phrases = []string{"threads use only " + percent(efficiency) + " of the sectors that they fetch from global memory"}
		}
	}
	if phrases == nil {
		return nil
	}
	f := Finding{
		Kind: "uncoalesced", Effort: Medium, Evidence: strings.Join(phrases, ", and "),
		Action: "Have neighbouring threads touch neighbouring elements: turn an array of structures into separate arrays, " +
			"swap the indices, or stage the data in shared memory",
	}
	if apart >= warpSize-1 {
		f.Evidence += "; each thread has a sector of its own, as with a long stride or scattered indices"
	} else if apart > 0 {
		f.Evidence += fmt.Sprintf("; that fits a stride of about %.0f bytes between threads", apart)
	}
	// Waste that the caches serve never reaches DRAM, which is then no less busy without it.
	l, reachesDRAM := s.load(), (1-or(s.get(core.MetricL1HitRate), 0))*(1-or(s.get(core.MetricL2HitRate), 0))
	if s.counted() && reachesDRAM > efficiency {
		l.memory *= efficiency / reachesDRAM
	}
	return f.capped(1-efficiency, "the share of sectors that is wasted", load{memory: l.memory, compute: l.compute})
}

var (
	pointerType = lazy.Regexp(`(\w+)(?: const)? ?\*`)
	// vectorType takes apart such names as "double3", "uint2" and "__half2".
	vectorType   = lazy.Regexp(`^(?:__nv_|__|u)?(\w+?)([1-4]?)$`)
	scalarWidths = map[string]float64{
		"bool": 1, "char": 1, "short": 2, "half": 2, "bfloat16": 2, "int": 4, "float": 4, "long": 8, "longlong": 8, "double": 8,
	}
)

// idealSectors returns how many a coalesced request would take, for want of a counter that
// says. It goes by the pointers in the kernel's signature, and gives the benefit of any doubt.
func idealSectors(signature string, sectors float64) float64 {
	var widest float64
	for _, pointer := range pointerType().FindAllStringSubmatch(signature, -1) {
		parts := vectorType().FindStringSubmatch(pointer[1])
		width, known := scalarWidths[parts[1]]
		switch {
		case !known:
			width = widestAccess
		case parts[2] == "2" || parts[2] == "4":
			// A vector of three is not aligned, and is read a part at a time.
			width = min(width*float64(parts[2][0]-'0'), widestAccess)
		}
		widest = max(widest, width)
	}
	// Code may well cast its pointers to a wider vector.
	if widest == 0 || sectors > widestAccess-0.5 && sectors < widestAccess+0.5 {
		return widestAccess
	} else if math.Abs(sectors-8) < 0.25 {
		return max(widest, 8)
	}
	return max(widest, 4)
}

func (s subject) bankConflicts() *Finding {
	conflicts, wavefronts := s.get(core.MetricBankConflicts), s.get(core.MetricSharedWavefronts)
	share := min(conflicts/wavefronts, 1)
	if !(share >= noticeable) {
		return nil
	}
	l, cost, method := s.load(), share, "the share of shared memory's wavefronts that conflicts cause"
	if l.cache > 0 {
		cost, method = share*l.cache, method+", times the load on the cache that holds it"
	}
	return Finding{
		Kind: "bank_conflicts", Effort: Low,
		Evidence: fmt.Sprintf("%s bank conflicts make up %s of shared memory's wavefronts", humanize.Commaf(math.Round(conflicts)), percent(share)),
		Action:   "Pad each row of the shared array by one element, or swizzle its index, so that a warp's threads hit different banks",
	}.capped(cost, method, load{memory: l.memory, compute: l.compute})
}
