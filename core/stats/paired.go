package stats

import (
	"cmp"
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// differences pairs values by their index.
func differences(a, b []float64) []float64 {
	d := make([]float64, min(len(a), len(b)))
	for i := range d {
		d[i] = a[i] - b[i]
	}
	return d
}

// Above reports whether a is above b, in pairs, with about the given risk of saying so in error.
// A t-test decides on few steady pairs, and a test of ranks on those that have outliers.
func Above(a, b []float64, risk float64) bool {
	d := differences(a, b)
	if len(d) < 2 {
		return false
	}
	mean := benchmath.AssumeNormal.Summary(benchmath.NewSample(slices.Clone(d), &benchmath.DefaultThresholds), 1-2*risk)
	return mean.Lo > 0 || signedRankChance(d) <= risk
}

// signedRankChance is Wilcoxon's exact probability that, with signs drawn at random, the
// negative values would rank as low by size as they do.
func signedRankChance(values []float64) float64 {
	values = slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return x == 0 })
	// Among equal sizes the negative ones rank highest, which errs towards doubt.
	slices.SortFunc(values, func(x, y float64) int { return cmp.Or(cmp.Compare(math.Abs(x), math.Abs(y)), cmp.Compare(y, x)) })
	var negative int
	for i, x := range values {
		if x < 0 {
			negative += i + 1
		}
	}
	return SignedRankCDF(len(values), negative)[negative]
}

// SignedRankCDF gives, for each sum up to most, the chance that those of n ranks that are
// picked at random add up to no more.
func SignedRankCDF(n, most int) []float64 {
	atMost := slices.Repeat([]float64{1}, most+1)
	for rank := 1; rank <= n; rank++ {
		for sum := most; sum >= 0; sum-- {
			if atMost[sum] /= 2; sum >= rank {
				atMost[sum] += atMost[sum-rank] / 2
			}
		}
	}
	return atMost
}

// Jitter estimates the standard deviation of the difference between two samples, from
// the steps within some series. Outliers and slow drift hardly move it.
func Jitter(series ...[]float64) float64 {
	var steps []float64
	for _, values := range series {
		for i := 1; i < len(values); i++ {
			steps = append(steps, math.Abs(values[i]-values[i-1]))
		}
	}
	if steps == nil {
		return 0
	}
	const deviationsPerMedian = 1.4826
	return deviationsPerMedian * Median(steps)
}

// Evidence is the logarithm of the odds that pairs give for a being above b by gap, against
// their being level. What one pair can add is capped, against outliers.
func Evidence(a, b []float64, gap, jitter float64) float64 {
	const mostJitters = 1.5
	var sum float64
	for _, d := range differences(a, b) {
		sum += max(-mostJitters, min(mostJitters, (d-gap/2)/jitter))
	}
	return sum * gap / jitter
}
