package regress

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tunerd/tunerd/core/stats"
)

const (
	alpha = 1 - stats.Confidence
	// negligible is a change that is called none, however sure: moving code in memory does as much.
	negligible = 0.01
)

// Grade names a change.
type Grade string

// The grades, from best to worst.
const (
	Improved  Grade = "improved"
	Unchanged Grade = "unchanged"
	Minor     Grade = "minor"
	Moderate  Grade = "moderate"
	Major     Grade = "major"
	Critical  Grade = "critical"
)

// Fails reports whether the grade closes the gate.
func (g Grade) Fails() bool { return g == Moderate || g == Major || g == Critical }

// gate is the least change that fails.
const gate = 0.05

// Change is how much worse today is than the baseline, as a share: 0.1 takes 10% longer
// for the same work, and a negative one is better.
type Change struct {
	Estimate float64    `json:"estimate"`
	Interval [2]float64 `json:"interval"`
	// P is the rank test's chance of such samples if nothing had changed.
	P float64 `json:"p"`
}

// Grade is that of the estimate, if the test finds a change.
func (c Change) Grade() Grade {
	switch size := math.Round(c.Estimate*1e9) / 1e9; {
	case c.P >= alpha || math.Abs(size) < negligible:
		return Unchanged
	case size < 0:
		return Improved
	case size < gate:
		return Minor
	case size <= 0.15:
		return Moderate
	case size <= 0.30:
		return Major
	}
	return Critical
}

// fromShifts is the Hodges-Lehmann estimate over differences of logarithms, with the
// interval that leaves out so many at each end.
func fromShifts(shifts []float64, outside int, p float64) Change {
	slices.Sort(shifts)
	outside = min(max(0, outside), (len(shifts)-1)/2)
	return Change{
		Estimate: math.Expm1(stats.Median(shifts)), P: min(1, p),
		Interval: [2]float64{math.Expm1(shifts[outside]), math.Expm1(shifts[len(shifts)-1-outside])},
	}
}

// paired compares logarithms that were measured in pairs, by Wilcoxon's signed-rank test.
// What disturbed both of a pair cancels out.
func paired(before, after []float64) Change {
	var means []float64
	var above, below int
	for i := range before {
		for j := range i + 1 {
			mean := ((after[i] - before[i]) + (after[j] - before[j])) / 2
			if means = append(means, mean); mean >= 0 {
				above++
			}
			if mean <= 0 {
				below++
			}
		}
	}
	atMost := stats.SignedRankCDF(len(before), len(means))
	outside, _ := slices.BinarySearch(atMost, alpha/2)
	return fromShifts(means, outside-1, 2*atMost[min(above, below)])
}

// unpaired compares logarithms from two occasions, by the Mann-Whitney test.
func unpaired(before, after []float64) Change {
	var shifts []float64
	for _, old := range before {
		for _, today := range after {
			shifts = append(shifts, today-old)
		}
	}
	sample := func(values []float64) *benchmath.Sample {
		return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	}
	m, n := float64(len(before)), float64(len(after))
	wins := distuv.Normal{Mu: m * n / 2, Sigma: math.Sqrt(m * n * (m + n + 1) / 12)}
	return fromShifts(shifts, int(wins.Quantile(alpha/2)-0.5), benchmath.AssumeNothing.Compare(sample(before), sample(after)).P)
}
