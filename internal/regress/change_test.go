package regress

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tunerd/tunerd/core/stats"
)

// The critical sums are those of the published two-sided 5% table.
func TestSignedRankTable(t *testing.T) {
	for n, critical := range map[int]int{6: 0, 10: 8, 20: 52, 30: 137} {
		if cdf := stats.SignedRankCDF(n, critical+1); cdf[critical] > alpha/2 || cdf[critical+1] <= alpha/2 {
			t.Errorf("n=%d: the chances around %d are %v", n, critical, cdf[critical:critical+2])
		}
	}
}

func TestGrades(t *testing.T) {
	for estimate, want := range map[float64]Grade{
		-0.2: Improved, 0.005: Unchanged, 0.049: Minor, 0.05: Moderate, 0.15: Moderate, 0.151: Major, 0.3: Major, 0.31: Critical,
	} {
		if got := (Change{Estimate: estimate, P: 0.01}).Grade(); got != want || got.Fails() != (estimate >= 0.05) {
			t.Errorf("%v is %s, want %s", estimate, got, want)
		}
	}
	if got := (Change{Estimate: 0.5, P: 0.06}).Grade(); got != Unchanged {
		t.Errorf("an unproven change is %s", got)
	}
}

// Noise is skewed, and the machine's speed moves by far more than the change.
func TestIntervalsHoldTheTrueChange(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, test := range map[string]func(a, b []float64) Change{"paired": paired, "unpaired": unpaired} {
		const runs, change = 1000, 0.1
		var held, found int
		for range runs {
			n := leastSamples + rng.IntN(30)
			before, after := make([]float64, n), make([]float64, n)
			for i := range n {
				var machine float64
				if name == "paired" {
					machine = rng.Float64()
				}
				before[i], after[i] = machine+0.02*rng.ExpFloat64(), machine+0.02*rng.ExpFloat64()+math.Log1p(change)
			}
			c := test(before, after)
			if c.Interval[0] <= change && change <= c.Interval[1] {
				held++
			}
			if c.Grade() == Moderate {
				found++
			}
			if name == "paired" && (c.P < alpha) != (c.Interval[0] > 0 || c.Interval[1] < 0) {
				t.Fatalf("the test and its interval disagree: %+v", c)
			}
		}
		if held < 935 || held > 980 || found < 980 {
			t.Errorf("%s: of %d intervals %d held the change, and %d were graded moderate", name, runs, held, found)
		}
	}
}

func TestEqualSamplesAreNoChange(t *testing.T) {
	same := []float64{1, 1, 1, 1, 1, 1}
	for _, c := range []Change{paired(same, same), unpaired(same, same)} {
		if c != (Change{P: 1}) {
			t.Errorf("got %+v", c)
		}
	}
}

func TestWhatACompilerDidToBothVersionsIsNamed(t *testing.T) {
	saved := map[string]float64{"0/registers": 32, "0/bandwidth": 100, "0/energy": 50}
	rebuilt := map[string]float64{"0/registers": 40, "0/bandwidth": 80}
	today := map[string]float64{"0/registers": 40, "0/bandwidth": 80, "0/energy": 53}
	if got := metricDifferences(asSaved(rebuilt, saved), today, "time"); len(got) != 1 || got[0] != (Difference{KindMetric, "0/registers", 32.0, 40.0}) {
		t.Errorf("got %v", got)
	}
}
