package wasm

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
)

// hurried shortens a module's deadline once it has started.
type hurried struct {
	*module
	limit time.Duration
}

func (h hurried) Start(ctx context.Context, problem core.Problem) (core.Search, error) {
	search, err := h.module.Start(ctx, problem)
	h.deadline = h.limit
	return search, err
}

// counting counts the configurations that reach a cache.
type counting struct {
	core.Cache
	saved map[string]bool
}

func (c counting) Save(ctx context.Context, run int64, trial core.Trial) error {
	c.saved[trial.Config.Key()] = true
	return c.Cache.Save(ctx, run, trial)
}

func TestAGuestThatBreaksALimitLosesNoTrial(t *testing.T) {
	const good, late = 5, "did not answer within 2s"
	for act, want := range map[string]string{
		"spin":   late,
		"branch": late,
		"babble": late,
		"hoard":  "out of memory",
		"stray":  "sample was given a bad pointer",
		"panic":  "the model is singular",
	} {
		t.Run(act, func(t *testing.T) {
			t.Parallel()
			guest := hurried{load(t, unruly()).(*module), callDeadline}
			if want == late {
				guest.limit = 2 * time.Second
			}
			recording, err := replay.Open("../../examples/replay/matmul.json")
			must(t, err)
			store := counting{cache.NewMemory(), map[string]bool{}}
			options := fmt.Appendf(nil, `{"act": %q, "after": %d}`, act, good)
			result, err := core.Tune(t.Context(), recording.Job(core.Job{
				Builds: 1, Cache: store, Stages: []core.Stage{{Strategy: guest, Options: options}},
			}))
			wantError(t, err, want)
			if len(result.Trials) < good || len(store.saved) != len(result.Trials) || result.Best == nil {
				t.Errorf("%d trials finished and %d were saved, want at least %d", len(result.Trials), len(store.saved), good)
			}
		})
	}
}

func TestCheckStopsAtAGuestThatHadToBeKilled(t *testing.T) {
	guest := load(t, asking(propose, spin).write(t)).(*module)
	guest.deadline = 100 * time.Millisecond
	verdicts, err := examine(t.Context(), guest, checkCases())
	if err != nil || len(verdicts) != 1 || verdicts[0].Error != "did not answer within 100ms and was stopped" {
		t.Errorf("got %+v and %v", verdicts, err)
	}
}

func TestGuestCannotOpenASocket(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	address := listener.Addr().String()
	_, err = drive(t, load(t, unruly()), smallProblem(t, `{"act": "dial", "address": "`+address+`"}`), 1)
	wantError(t, err, "reached: false")

	// A connection from the guest would be ahead of this one in the queue.
	own, err := net.Dial("tcp", address)
	must(t, err)
	defer own.Close()
	first, err := listener.Accept()
	must(t, err)
	defer first.Close()
	if first.RemoteAddr().String() != own.LocalAddr().String() {
		t.Errorf("%v connected first", first.RemoteAddr())
	}
}
