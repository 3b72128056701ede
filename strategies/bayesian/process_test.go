package bayesian

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/tunerd/tunerd/strategies/internal/terrain"
)

// sampleProcess has a numeric group of two features and a group of labels.
func sampleProcess() (*process, []encoded, []float64) {
	rng := rand.New(rand.NewPCG(1, 1))
	e := &encoder{terrain: &terrain.Terrain{}}
	e.add(group{count: 2, share: 1})
	e.add(group{count: 1, share: 0.2, labels: true})
	var points []encoded
	var y []float64
	for range 21 {
		p := encoded{features: []float64{rng.Float64(), rng.Float64(), float64(rng.IntN(3))}, promise: rng.Float64()}
		points, y = append(points, p), append(y, math.Sin(5*p.features[0])+p.features[2])
	}
	return newProcess(e), points, y
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	m, points, y := sampleProcess()
	likelihood := func(i int, shift float64) float64 {
		m.hyper[i].value += shift
		m.fit(points, y)
		m.hyper[i].value -= shift
		total := -float64(len(y)+1) / 2 * math.Log(m.variance)
		for j, row := range m.factor {
			total -= math.Log(row[j])
		}
		return total
	}
	m.fit(points, y)
	for i, got := range m.gradient() {
		const h = 1e-4
		if want := (likelihood(i, h) - likelihood(i, -h)) / (2 * h); math.Abs(got-want) > 1e-4 {
			t.Errorf("hyperparameter %d: gradient %v, want %v", i, got, want)
		}
	}
}

func TestShiftedDistancesMatchDirectOnes(t *testing.T) {
	m, points, y := sampleProcess()
	m.fit(points, y)
	got, want := make([]float64, len(y)), make([]float64, len(y))
	m.distances(got, points[0])
	for i, p := range points[1:] {
		m.shift(got, points[i], p)
		m.distances(want, p)
		for j := range want {
			if math.Abs(got[j]-want[j]) > 1e-9 {
				t.Fatalf("from point %d to %d: %v, want %v", i+1, j, got[j], want[j])
			}
		}
	}
}

func TestTargetsKeepTheOrderOfAnyLosses(t *testing.T) {
	failed := math.Inf(1)
	for _, losses := range [][]float64{
		{1, 2, 2, 50, failed}, {-9, -3, 0, failed, failed}, {0, 1, 2}, {-math.MaxFloat64, 0, math.MaxFloat64}, {4, 4}, {1, failed},
	} {
		y := targets(losses)
		for i := 1; i < len(y); i++ {
			if tied := losses[i] == losses[i-1]; tied && y[i] != y[i-1] || !tied && !(y[i] < y[i-1]) {
				t.Errorf("targets(%v) = %v", losses, y)
			}
		}
	}
}
