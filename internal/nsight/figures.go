package nsight

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

const (
	warpSize    = 32
	sectorBytes = 32
)

// A details page has no counters of sectors or conflicts, but these rules quote them.
var (
	memoryRules      = []string{"UncoalescedGlobalAccess", "UncoalescedSharedAccess"}
	excessSectors    = lazy.Regexp(`(\d+) excessive sectors \(\d+% of the total (\d+) `)
	excessWavefronts = lazy.Regexp(`(\d+) excessive wavefronts \(\d+% of the total (\d+) `)
)

// counters gives NaN for a missing one, and so for all that is worked out from it.
type counters map[string]float64

func (c counters) get(name string) float64 {
	if value, ok := c[name]; ok {
		return value
	}
	return math.NaN()
}

// known returns the first value that is a finite number, or NaN.
func known(values ...float64) float64 {
	for _, x := range values {
		if math.Abs(x) <= largest {
			return x
		}
	}
	return math.NaN()
}

func (l *Launch) profile(style *strings.Replacer) core.Profile {
	c := counters{}
	for _, r := range l.readings {
		c[r.name] = known(c.get(r.name), r.value(style))
	}
	get := c.get
	wasted, sectors := quoted(excessSectors(), l.remarks)
	conflicts, wavefronts := quoted(excessWavefronts(), l.remarks)
	efficiency := known(get(idealSectors)/get(allSectors), 1-wasted/sectors)
	local := get(localLoadSectors) + get(localStoreSectors)
	rate := known(get(dramRate), (get(dramRead)+get(dramWritten))/get(duration))
	m := map[string]float64{
		core.MetricTime:         get(duration) * 1e3,
		core.MetricBlocks:       known(volume(l.grid), get(gridSize)),
		core.MetricBlockThreads: known(volume(l.block), get(blockSize)),
		core.MetricRegisters:    get(registers),
		core.MetricSharedMemory: math.Round(get(staticShared) + get(dynamicShared)),
		core.MetricOccupancy:    get(occupancy),
		core.MetricWaves:        get(waves),

		core.MetricSMUtilization:     get(smThroughput),
		core.MetricDRAMUtilization:   get(dramThroughput),
		core.MetricCacheUtilization:  max(get(l1Throughput), get(l2Throughput)),
		core.MetricAchievedOccupancy: get(activeWarps),
		core.MetricDRAMBandwidth:     rate / 1e9,
		core.MetricPeakBandwidth:     rate / 1e9 / get(dramThroughput),
		core.MetricDRAMRead:          get(dramRead),
		core.MetricDRAMWritten:       get(dramWritten),
		core.MetricL1HitRate:         get(l1Hits),
		core.MetricL2HitRate:         get(l2Hits),
		core.MetricLoadSectors:       get(loadSectors) / get(loadRequests),
		core.MetricStoreSectors:      get(storeSectors) / get(storeRequests),
		core.MetricLoadEfficiency:    known(get(loadSectorBytes)/sectorBytes, efficiency),
		core.MetricStoreEfficiency:   known(get(storeSectorBytes)/sectorBytes, efficiency),
		core.MetricLocalShare:        local / (local + get(loadSectors) + get(storeSectors)),
		core.MetricBankConflicts:     known(get(loadConflicts)+get(storeConflicts), conflicts),
		core.MetricSharedWavefronts:  known(get(sharedWavefronts), wavefronts),
		core.MetricWarpEfficiency:    get(activeThreads) / warpSize,
	}
	for _, class := range classes {
		m[core.MetricMix+class] = get(instructions(class)) / get(allInstructions)
	}
	p := core.Profile{Metrics: m, Facts: map[string]string{}}
	c.addArithmetic(&p)
	c.addLimiter(&p)
	for name, value := range m {
		if math.IsNaN(known(value)) {
			delete(m, name)
			p.Lacks("Nsight Compute did not report it", name)
		}
	}
	for requests, names := range map[string][]string{
		loadRequests:  {core.MetricLoadSectors, core.MetricLoadEfficiency},
		storeRequests: {core.MetricStoreSectors, core.MetricStoreEfficiency},
	} {
		if get(requests) == 0 {
			delete(m, names[1])
			p.Lacks("the kernel makes no such request", names...)
		}
	}
	return p
}

// addArithmetic counts the precision that takes more of its units' time.
func (c counters) addArithmetic(p *core.Profile) {
	flops := func(kind string) (counted, peak float64) {
		gigahertz := c.get(smClock) / 1e9
		counted = c.get(perCycle(kind+"add")) + c.get(perCycle(kind+"mul")) + 2*c.get(perCycle(kind+"fma"))
		return counted * gigahertz, 2 * c.get(peakPerCycle(kind+"fma")) * gigahertz
	}
	counted, peak := flops("f")
	precision := "float32"
	if doubles, doublePeak := flops("d"); doubles/doublePeak > counted/peak || doubles > counted {
		counted, peak, precision = doubles, doublePeak, "float64"
	}
	p.Metrics[core.MetricCountedGflops], p.Metrics[core.MetricPeakGflops] = counted, peak
	if counted >= 0 {
		p.Facts[core.FactPrecision] = precision
	}
}

func (c counters) addLimiter(p *core.Profile) {
	least := math.Inf(1)
	for _, limiter := range limiters {
		least = min(least, c.get(blockLimit+limiter[0]))
	}
	var names []string
	for _, limiter := range limiters {
		if c.get(blockLimit+limiter[0]) == least {
			names = append(names, limiter[1])
		}
	}
	if names != nil {
		p.Facts[core.FactOccupancyLimiter] = strings.Join(names, ",")
	}
}

// quoted returns the two numbers that a pattern finds, or NaN.
func quoted(pattern *regexp.Regexp, text string) (part, whole float64) {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return math.NaN(), math.NaN()
	}
	part, _ = strconv.ParseFloat(match[1], 64)
	whole, _ = strconv.ParseFloat(match[2], 64)
	return min(part, whole), whole
}

// volume multiplies out a size such as "(32, 8, 1)".
func volume(size string) float64 {
	product := 1.0
	for side := range strings.SplitSeq(strings.Trim(size, "()"), ",") {
		length, err := strconv.ParseUint(strings.TrimSpace(side), 10, 32)
		if err != nil {
			return math.NaN()
		}
		product *= float64(length)
	}
	return product
}
