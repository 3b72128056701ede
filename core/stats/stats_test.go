package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestIntervalsCoverTheMedianOfSkewedSamples(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{6, 9, 28, 100} {
		covered := 0
		for range 2000 {
			values := make([]float64, n)
			for i := range values {
				values[i] = rng.ExpFloat64()
			}
			if s := Summarize(values); s.Low <= math.Ln2 && math.Ln2 <= s.High {
				covered++
			}
		}
		if covered < 1870 {
			t.Errorf("%d samples: covered %d times of 2000", n, covered)
		}
	}
}

func TestFewSamplesGiveTheirRange(t *testing.T) {
	if got := Summarize([]float64{3, 1, 2}); got != (Summary{Median: 2, Low: 1, High: 3}) {
		t.Errorf("got %+v", got)
	}
}

func TestExceedsCancelsSharedDrift(t *testing.T) {
	fast := []float64{1, 2, 3, 4, 5, 6, 7}
	slow := []float64{1.2, 2.2, 3.2, 4.2, 5.2, 6.2, 7.2}
	if !Exceeds(slow, fast, 0.01) || Exceeds(slow, fast, 0.1) || Exceeds(fast, slow, 0) {
		t.Error("a steady difference of 5% is misjudged")
	}
}

func TestTimesWorse(t *testing.T) {
	if TimesWorse(6, 2) != 3 || TimesWorse(-2, -6) != 3 || TimesWorse(0, 0) != 1 || !math.IsNaN(TimesWorse(1, -1)) {
		t.Error("wrong ratio")
	}
}
