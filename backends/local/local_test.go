package local

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/sdk/executor"
	"github.com/tunerd/tunerd/sdk/store"
)

func TestMain(m *testing.M) {
	if plugins.Requested() != "" {
		executor.Serve(stranger{})
		return
	}
	m.Run()
}

// stranger is a plugin with no watchdog, whose binary is its configuration's text.
type stranger struct{}

func (stranger) Describe(_ context.Context, target core.Target) (core.Description, error) {
	if target.Kind == "bad" {
		return core.Description{}, core.BadInput("target.size", "too large")
	}
	return core.Description{}, &core.UnavailableError{Cause: "no device", Remedy: "buy one"}
}

func (stranger) Build(_ context.Context, r core.BuildRequest) (core.Build, error) {
	digest, err := store.FromEnvironment().Put([]byte(r.Config.String()))
	return core.Build{Artifact: core.Artifact{Digest: digest}}, err
}

func (stranger) Measure(_ context.Context, r core.MeasureRequest) (core.Measurement, error) {
	binary, err := os.ReadFile(store.FromEnvironment().Path(r.Candidates[0].Artifact.Digest))
	switch string(binary) {
	case "do=hang":
		time.Sleep(time.Hour)
	case "do=crash":
		panic("on purpose")
	}
	return core.Measurement{Results: []core.Measured{{Samples: []core.Sample{{"time": float64(len(binary))}}}}}, err
}

func newExecutor(t *testing.T) *Executor {
	t.Setenv("TUNERD_LOCK_DIR", t.TempDir())
	host, err := plugins.NewHost(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	e, err := New(host, plugins.Builtin("stranger"))
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func requestFor(t *testing.T, e *Executor, action string) core.MeasureRequest {
	config := space.Config{Names: []string{"do"}, Values: []expr.Value{expr.String(action)}}
	build, err := e.Build(t.Context(), core.BuildRequest{Config: config})
	if err != nil {
		t.Fatal(err)
	}
	return core.MeasureRequest{Device: core.Device{ID: "gpu"}, Candidates: []core.Candidate{{Config: config, Artifact: build.Artifact}}, Rounds: 1}
}

func TestErrorsKeepTheirKindAcrossTheWire(t *testing.T) {
	e := newExecutor(t)
	_, err := e.Describe(t.Context(), core.Target{Kind: "bad"})
	if input, ok := errors.AsType[*core.InputError](err); !ok || input.Key != "target.size" {
		t.Errorf("got %#v", err)
	}
	_, err = e.Describe(t.Context(), core.Target{})
	if missing, ok := errors.AsType[*core.UnavailableError](err); !ok || missing.Remedy != "buy one" {
		t.Errorf("got %#v", err)
	}
}

func TestAProcessThatHangsOrCrashesIsReplaced(t *testing.T) {
	e := newExecutor(t)
	for action, want := range map[string]string{"hang": "took longer", "crash": "panic: on purpose"} {
		request := requestFor(t, e, action)
		if action == "hang" {
			request.Timeout = time.Millisecond
		}
		if m, err := e.Measure(t.Context(), request); err != nil || m.Failure == nil || !strings.Contains(m.Failure.Message, want) {
			t.Errorf("%s: got %+v, %v", action, m, err)
		}
		if m, err := e.Measure(t.Context(), requestFor(t, e, "work")); err != nil || len(m.Results) != 1 {
			t.Errorf("after %s: got %+v, %v", action, m, err)
		}
	}
}

func TestAnEvictedBinaryIsBuiltAgain(t *testing.T) {
	e := newExecutor(t)
	e.files.cap = 20
	first := requestFor(t, e, "first")
	requestFor(t, e, "second")
	requestFor(t, e, "third")
	if _, err := os.Stat(e.files.store.Path(first.Candidates[0].Artifact.Digest)); err == nil {
		t.Fatal("the store grew past its cap")
	}
	if m, err := e.Measure(t.Context(), first); err != nil || m.Results[0].Samples[0]["time"] != float64(len("do=first")) {
		t.Errorf("got %+v, %v", m, err)
	}
}

func TestAMeasurerWaitsForTheDeviceWithoutTimingOut(t *testing.T) {
	e := newExecutor(t)
	request := requestFor(t, e, "work")
	unlock, err := lock(t.Context(), "gpu", exclusive, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Timeout = time.Millisecond
	released, waited := make(chan struct{}), false
	request.Waiting = func() func() {
		time.AfterFunc(slack+200*time.Millisecond, func() { close(released); unlock() })
		return func() { waited = true }
	}
	m, err := e.Measure(t.Context(), request)
	select {
	case <-released:
	default:
		t.Error("it measured while another held the device")
	}
	if err != nil || m.Failure != nil || !waited {
		t.Errorf("got %+v, %v; waited: %t", m, err, waited)
	}
}
