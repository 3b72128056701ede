package pipeline

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/sdk/conformance"
	"github.com/tunerd/tunerd/sdk/store"
)

type moodParams struct {
	Mood string
	N    int
}

func runMood(ctx context.Context, p moodParams) (float64, error) {
	switch p.Mood {
	case "error":
		return 0, errors.New("no\nnever")
	case "panic":
		panic("oh")
	case "slow":
		<-ctx.Done()
	case "wrong":
		return -1, nil
	case "nan":
		return math.NaN(), nil
	}
	return float64(len(p.Mood) + p.N), nil
}

func moody(t *testing.T, moods string) Function[moodParams, float64] {
	t.Setenv("TUNERD_LOCK_DIR", t.TempDir())
	return Function[moodParams, float64]{
		Name: "moody", Inputs: "none", Run: runMood,
		Pipeline: "constants.N = 100\nobjective.maximize = 'output'\nsearch.strategy = 'grid'\nspace.params.mood = " + moods + "\n",
		Metrics:  map[string]func(float64) float64{"output": func(output float64) float64 { return output }},
		Prepare: func(p moodParams) error {
			if p.Mood == "unready" {
				return errors.New("later")
			}
			return nil
		},
		Check: func(output float64) error {
			if output < 0 {
				return errors.New("negative")
			}
			return nil
		},
	}
}

func TestEachFaultOfAFunctionCostsOneTrial(t *testing.T) {
	f := moody(t, `["ok", "error", "panic", "slow", "wrong", "nan", "unready", "better"]`)
	f.Pipeline += "measure.timeout = '1s'"
	best, result, err := f.Tune(t.Context(), Options{NoCache: true})
	if err != nil {
		t.Fatal(err)
	}
	var failures []string
	for _, trial := range result.Trials {
		if trial.Failure != nil {
			failures = append(failures, string(trial.Status)+": "+trial.Failure.Message)
		}
	}
	slices.Sort(failures)
	same(t, failures, []string{
		"build_failed: later", "run_failed: no", "run_failed: panic: oh", "run_failed: the metric output is NaN",
		"timeout: a run took longer than 1s", "wrong_result: negative",
	})
	same(t, []any{best, result.Best.Value, result.Best.Verified}, []any{moodParams{"better", 100}, 106.0, true})
}

// keyed remembers what went into the last run's key.
type keyed struct {
	core.Cache
	setup string
}

func (k *keyed) Open(ctx context.Context, info core.RunInfo) (core.Run, error) {
	k.setup = string(info.Setup)
	return k.Cache.Open(ctx, info)
}

func TestAFunctionIsCachedOnlyUnderItsCodeAndInputs(t *testing.T) {
	f, memory := moody(t, `["ok"]`), &keyed{Cache: cache.NewMemory()}
	only := core.Fixed(space.Config{Names: []string{"mood"}, Values: []expr.Value{expr.String("ok")}})
	expect := func(why string, cached bool) {
		t.Helper()
		_, result, err := f.Tune(t.Context(), Options{Cache: memory, Strategy: "only", Strategies: map[string]core.Strategy{"only": only}})
		if err != nil || result.Trials[0].Cached != cached || result.Best.Verified != (f.Check != nil) {
			t.Fatalf("%s: %v, %+v", why, err, result)
		}
	}
	expect("first", false)
	expect("again", true)
	if digest, err := store.SumFile(thisProgram()); err != nil || !strings.Contains(memory.setup, string(digest)) {
		t.Errorf("the key lacks the program: %v, %s", err, memory.setup)
	}
	f.Run = func(context.Context, moodParams) (float64, error) { return 1, nil }
	expect("other code", false)
	f.Check = nil
	expect("no check", false)
	f.Inputs = "other"
	expect("other inputs", false)
	f.Inputs = ""
	expect("unknown inputs", false)
	expect("unknown inputs again", false)
}

func TestAFunctionsBadInput(t *testing.T) {
	for text, want := range map[string]string{
		"[space.params]\nmood = ['a']\nmod = [1]":  `Function.Pipeline:1: space.params: each needs an exported field`,
		"space.params.mood = [1]":                  "of type string",
		"space.params.mood = ['a']\n[matrix]\nN=1": "Function.Pipeline:2: matrix: a function's pipeline has no [matrix]",
		"\n[serach]": "Function.Pipeline:2:",
		"":           "nothing to tune",
	} {
		f := moody(t, "")
		f.Pipeline = text
		if _, _, err := f.Tune(t.Context(), Options{NoCache: true, Strategy: "grid"}); !isBadInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestAFunctionsRunsAreInterleaved(t *testing.T) {
	f, order := moody(t, ""), ""
	f.Prepare = func(p moodParams) error {
		order += p.Mood
		return nil
	}
	request := core.MeasureRequest{Rounds: 20}
	for _, mood := range []string{"a", "b"} {
		request.Candidates = append(request.Candidates, core.Candidate{Config: space.Config{Names: []string{"mood"}, Values: []expr.Value{expr.String(mood)}}})
	}
	if _, err := newFunctionExecutor(f).Measure(t.Context(), request); err != nil || len(order) != 40 || strings.Contains(order, "aaa") {
		t.Errorf("%v, with runs in the order %s", err, order)
	}
}

func TestAFunctionsExecutorConforms(t *testing.T) {
	f := moody(t, "")
	conformance.Executor(t, conformance.Subject{
		New: func() core.Executor { return newFunctionExecutor(f) }, Target: core.Target{Kind: freeFormKind},
		Working: []map[string]any{{"mood": "ok"}, {"mood": "fine"}},
		Failing: []map[string]any{{"mood": "error"}, {"mood": "panic"}, {"mood": "wrong"}, {"mood": "unready"}},
	})
}
