package conformance

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
)

// flawed is an executor with at most one flaw. A negative x fails to run.
type flawed struct {
	flaw     string
	built    atomic.Bool
	building atomic.Int32
}

func (f *flawed) Describe(_ context.Context, target core.Target) (core.Description, error) {
	d := core.Description{Name: "flawed", Devices: []core.Device{{ID: "one", Label: "one"}}}
	switch {
	case target.Kind == "" && f.flaw == "needs a target", target.Kind == "no-such-kind" && f.flaw == "plain error":
		return d, errors.New("no")
	case target.Kind == "no-such-kind":
		return d, core.BadInput("", "no")
	case f.flaw == "new identity":
		d.Identity = map[string]string{"started": rand.Text()}
	}
	return d, nil
}

func (f *flawed) Build(context.Context, core.BuildRequest) (core.Build, error) {
	f.built.Store(true)
	if f.flaw == "one build at once" {
		defer f.building.Add(-1)
		if f.building.Add(1) > 1 {
			return core.Build{Failure: core.Fail(core.StatusBuildFailed, "the file is in use")}, nil
		}
		time.Sleep(300 * time.Millisecond)
	}
	return core.Build{}, nil
}

func (f *flawed) Measure(ctx context.Context, request core.MeasureRequest) (m core.Measurement, err error) {
	sample := core.Sample{"time": 1}
	switch {
	case f.flaw == "remembers builds" && !f.built.Load(), f.flaw == "needs a candidate" && len(request.Candidates) == 0:
		return m, errors.New("no such candidate")
	case f.flaw == "blames a cancellation" && request.Rounds > 100:
		<-ctx.Done()
		return core.Measurement{Failure: core.Fail(core.StatusRunFailed, "cancelled")}, nil
	case f.flaw == "ignores a cancellation" && request.Rounds > 100:
		time.Sleep(time.Minute)
	case f.flaw == "counts the warm-up":
		request.Rounds += request.Warmup
	case f.flaw == "no time":
		sample = core.Sample{}
	case f.flaw == "undeclared metric":
		sample["joules"] = 1
	}
	for _, candidate := range request.Candidates {
		result := core.Measured{Samples: slices.Repeat([]core.Sample{sample}, request.Rounds), Verified: f.flaw == "vouches"}
		if x, _ := candidate.Config.Values[0].Int(); x < 0 {
			result.Failure = core.Fail(core.StatusRunFailed, "negative")
			if f.flaw == "failure as error" {
				return m, result.Failure
			}
		}
		m.Results = append(m.Results, result)
	}
	if f.flaw == "reversed" {
		slices.Reverse(m.Results)
	}
	return m, nil
}

func flawedSubject(flaw string) Subject {
	return Subject{
		New: func() core.Executor { return &flawed{flaw: flaw} }, Target: core.Target{Kind: "target"},
		Working: []map[string]any{{"x": 1}, {"x": 2}}, Failing: []map[string]any{{"x": -1}},
	}
}

func TestASoundExecutorPasses(t *testing.T) { Executor(t, flawedSubject("")) }

func TestEachFlawIsFound(t *testing.T) {
	for flaw, want := range map[string]struct{ clause, message string }{
		"needs a target":         {"a zero target", "describing a zero target"},
		"new identity":           {"the description", "changed with a restart"},
		"plain error":            {"a bad target", "no InputError"},
		"needs a candidate":      {"an empty request", "no such candidate"},
		"counts the warm-up":     {"each candidate", "3 samples for 1 rounds"},
		"no time":                {"each candidate", `needs a "time"`},
		"undeclared metric":      {"each candidate", `"joules" is not among`},
		"vouches":                {"each candidate", "names no reference"},
		"one build at once":      {"builds may", "the file is in use"},
		"remembers builds":       {"requests need", "a restart after the build"},
		"failure as error":       {"failures are", "would stop a job"},
		"reversed":               {"failures are", "just the first should fail"},
		"blames a cancellation":  {"a cancelled", "should work failed"},
		"ignores a cancellation": {"a cancelled", "went on for"},
	} {
		t.Run(flaw, func(t *testing.T) {
			t.Parallel()
			subject := flawedSubject(flaw)
			s := session{Subject: subject, working: configs(t, subject.Working), failing: configs(t, subject.Failing), patience: 2 * time.Second}
			i := slices.IndexFunc(executorClauses, func(c clause) bool { return strings.HasPrefix(c.name, want.clause) })
			if err := s.try(t.Context(), executorClauses[i]); err == nil || !strings.Contains(err.Error(), want.message) {
				t.Errorf("got %v, want %q", err, want.message)
			}
		})
	}
}
