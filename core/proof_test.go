package core_test

import (
	"math/rand/v2"
	"testing"

	"github.com/tunerd/tunerd/core"
)

// program is a model of slow, noisy runs among which one may have a gain.
type program struct {
	configurations int64
	gain, noise    float64
	// disturb, if set, scales the time of each run in turn.
	disturb func(rng *rand.Rand, run int) float64
}

// tally tunes the program under many seeds.
func (p program) tally(t *testing.T, seeds int) (found, others, finalRuns int) {
	planted := p.configurations / 2
	for seed := range uint64(seeds) {
		m, run := newModel(), 0
		m.noise, m.rng = p.noise, rand.New(rand.NewPCG(seed, 3))
		m.time = func(x int64, r core.MeasureRequest) float64 {
			ms := 60_000.0
			if run++; inFinals(r) {
				finalRuns++
			}
			if p.disturb != nil {
				ms *= p.disturb(m.rng, run)
			}
			if x == planted {
				ms *= 1 - p.gain
			}
			return ms
		}
		best := tune(t, jobOf(t, m, p.configurations)).Best
		switch x := xOf(best.Config); {
		case x == 0 && *best.Speedup != 1:
			t.Fatalf("the default won with a speed-up of %v", *best.Speedup)
		case x == planted && p.gain > 0:
			found++
		case x != 0:
			others++
		}
	}
	return found, others, finalRuns / seeds
}

func TestSlowRunsDecideAGainWithinTheirNoise(t *testing.T) {
	const seeds = 100
	for name, disturb := range map[string]func(*rand.Rand, int) float64{
		"steady":   nil,
		"drifting": func(_ *rand.Rand, run int) float64 { return 1 + float64(run)/1000 },
		"spiky": func(rng *rand.Rand, _ int) float64 {
			return map[bool]float64{true: 1.5, false: 1}[rng.IntN(30) == 0]
		},
	} {
		found, _, cost := program{8, 0.04, 0.03, disturb}.tally(t, seeds)
		_, invented, idleCost := program{8, 0, 0.03, disturb}.tally(t, seeds)
		t.Logf("%s: found %d in %d runs, invented %d in %d runs", name, found, cost, invented, idleCost)
		if found < 95 && name != "spiky" || found < 90 || invented > 4 || max(cost, idleCost) > 120 {
			t.Errorf("%s: of %d, %d gains were found in %d runs, and %d invented in %d", name, seeds, found, cost, invented, idleCost)
		}
	}
}

func TestAClearWinnerGetsNoOvertime(t *testing.T) {
	// The default and four others get six rounds.
	for _, p := range []program{{24, 0.3, 0.03, nil}, {24, 0.08, 0.005, nil}} {
		if found, _, cost := p.tally(t, 20); found != 20 || cost > 30 {
			t.Errorf("%+v: found %d times, in %d runs", p, found, cost)
		}
	}
}

func TestAnUnprovedLeaderIsATieOfTheDefault(t *testing.T) {
	m := newModel()
	m.time, m.noise = timesOf(100, 99.5), 0.001
	best := tune(t, jobOf(t, m, 2)).Best
	if xOf(best.Config) != 0 || len(best.Ties) != 1 {
		t.Errorf("got %+v", best)
	}
}

func TestAnyGainCountsInAFigureWithoutNoise(t *testing.T) {
	m := newModel()
	m.time, m.noise = timesOf(100, 99.9), 0
	if best := tune(t, jobOf(t, m, 2)).Best; xOf(best.Config) != 1 {
		t.Errorf("got %+v", best)
	}
}
