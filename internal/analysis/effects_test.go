package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

func trialOf(names []string, value float64, settings ...int64) core.Trial {
	trial := core.Trial{Config: space.Config{Names: names}, Value: &value}
	for _, x := range settings {
		trial.Config.Values = append(trial.Config.Values, expr.Int(x))
	}
	return trial
}

func TestEffectsAreNotFooledByTheSearch(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	names := []string{"follower", "wide", "weak", "strong", "fixed"}
	var trials []core.Trial
	for range 400 {
		strong, weak := rng.Int64N(4), rng.Int64N(2)
		// The search mostly tried these two together.
		follower := strong
		if rng.IntN(3) == 0 {
			follower = rng.Int64N(4)
		}
		trials = append(trials, trialOf(names, math.Exp(float64(strong)+float64(weak)+0.1*rng.NormFloat64()), follower, rng.Int64N(1e9), weak, strong, 7))
	}
	trials = append(trials, core.Trial{Config: trials[0].Config})
	effects := Effects(trials, false)
	want := map[string]float64{"strong": 0.82, "weak": 0.17, "follower": 0, "wide": 0}
	for _, e := range effects {
		count := 0
		for _, level := range e.Levels {
			count += level.Trials
		}
		if math.Abs(e.Share-want[e.Parameter]) > 0.06 || count != 400 || len(e.Levels) > mostLevels {
			t.Errorf("%s has the share %.2f and %d trials in %d levels", e.Parameter, e.Share, count, len(e.Levels))
		}
	}
	if len(effects) != 4 || effects[0].Parameter != "strong" {
		t.Errorf("got %+v", effects)
	}
}

func TestLevelsFollowTheObjective(t *testing.T) {
	names := []string{"x"}
	trials := []core.Trial{trialOf(names, -1, 10), trialOf(names, 5, 2), trialOf(names, 7, 2)}
	for maximize, want := range map[bool]string{false: "[{2 2 5 6} {10 1 -1 -1}]", true: "[{2 2 7 6} {10 1 -1 -1}]"} {
		if got := fmt.Sprint(Effects(trials, maximize)[0].Levels); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAWinnerAtTheEdge(t *testing.T) {
	names := []string{"tile"}
	rising := []core.Trial{trialOf(names, 10, 1), trialOf(names, 5, 2), trialOf(names, 4, 4)}
	failedBeyond := core.Trial{Config: trialOf(names, 0, 8).Config}
	for want, trials := range map[string][]core.Trial{"range_edge 0.10": rising, "": append(rising[:3:3], failedBeyond)} {
		result := core.Result{Trials: trials, Best: &core.Winner{Standing: core.Standing{Config: rising[2].Config}}}
		if got := gains(edges(result)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkEffects(b *testing.B) {
	for _, size := range [][2]int{{100_000, 10}, {2_000, 500}, {100_000, 500}} {
		b.Run(fmt.Sprintf("%d trials of %d parameters", size[0], size[1]), func(b *testing.B) {
			names, settings := make([]string, size[1]), make([]int64, size[1])
			for i := range names {
				names[i] = fmt.Sprint("p", i)
			}
			trials := make([]core.Trial, size[0])
			for i := range trials {
				for j := range settings {
					settings[j] = rand.Int64N(6)
				}
				trials[i] = trialOf(names, 1+rand.Float64(), settings...)
			}
			for b.Loop() {
				Effects(trials, false)
			}
		})
	}
}

func TestFewTrialsClearNoParameter(t *testing.T) {
	for trials, want := range map[int]string{1: "With 3 working trials", 10: "little effect: a, b"} {
		levels := []Level{{Trials: trials}, {Trials: trials}, {Trials: trials}}
		if got := effectsText("time", []Effect{{"a", 0, levels}, {"b", 0, levels}}); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
