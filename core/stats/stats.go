// Package stats sums up and compares samples. Timings are skewed and have outliers,
// so its intervals use ranks and assume no distribution.
package stats

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// Confidence is that of every interval.
const Confidence = 0.95

// Summary is a median with its interval.
type Summary struct {
	Median float64
	// Low and High are the samples' range if they are too few for [Confidence].
	Low, High float64
}

// Summarize takes at least one value.
func Summarize(values []float64) Summary {
	sample := benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	summary := benchmath.AssumeNothing.Summary(sample, Confidence)
	return Summary{Median: Median(values), Low: max(summary.Lo, sample.Values[0]), High: min(summary.Hi, sample.Values[len(values)-1])}
}

// Median takes at least one value. The median of equal values is exactly that value.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	low, high := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	return low + (high-low)/2
}

// Width is that of the interval, as a share of the median.
func (s Summary) Width() float64 {
	if s.High == s.Low {
		return 0
	}
	return (s.High - s.Low) / math.Abs(s.Median)
}

// Tight reports whether the interval is no wider than a share of the median.
func (s Summary) Tight(share float64) bool { return s.Width() <= share }

// Exceeds reports whether a is surely above b by more than a share of b. Values of
// one index were taken together, so what disturbed both cancels out.
func Exceeds(a, b []float64, share float64) bool {
	return Summarize(differences(a, b)).Low > share*math.Abs(Median(b))
}

// TimesWorse returns how many times worse a loss is than another. Negative losses
// are negated gains. It is NaN where a ratio means nothing, and so compares false.
func TimesWorse(loss, than float64) float64 {
	switch {
	case loss > 0 && than > 0:
		return loss / than
	case loss < 0 && than < 0:
		return than / loss
	case loss == than:
		return 1
	}
	return math.NaN()
}
