package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestSignedRankChanceCountsSignPatterns(t *testing.T) {
	// Of the 32 patterns, the sets {}, {1}, {2}, {3} and {1, 2} have ranks that add up to 3 or less.
	if got := signedRankChance([]float64{0, 1, 2, -3, 4, 50}); got != 5.0/32 {
		t.Errorf("got %v", got)
	}
}

func TestAboveKeepsItsRiskUnderOutliers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{6, 20} {
		claims := 0
		for range 2000 {
			a, b := make([]float64, n), make([]float64, n)
			for i := range a {
				a[i], b[i] = math.Exp(rng.NormFloat64()), math.Exp(rng.NormFloat64())
			}
			if Above(a, b, 0.01) {
				claims++
			}
		}
		if claims > 35 {
			t.Errorf("%d pairs: %d claims in 2000", n, claims)
		}
	}
}

func TestAboveDecidesOnSteadyPairs(t *testing.T) {
	if !Above([]float64{2, 2, 2}, []float64{1, 1, 1}, 1e-4) || Above([]float64{1, 1, 1}, []float64{1, 1, 1}, 0.05) {
		t.Error("exact values are misjudged")
	}
}

func TestJitterIgnoresDriftAndOutliers(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	values := make([]float64, 2000)
	for i := range values {
		values[i] = float64(i)/100 + rng.NormFloat64()
	}
	values[7] = 1e9
	if got := Jitter(values); math.Abs(got-math.Sqrt2) > 0.1 {
		t.Errorf("got %v", got)
	}
}
