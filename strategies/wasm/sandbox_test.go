package wasm

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/strategies/native"
	"github.com/tunerd/tunerd/strategies/wasm/internal/sandbox"
	"github.com/tunerd/tunerd/strategies/wasm/testdata/probe"
)

func TestMismatchedModulesAreRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*tiny){
		"ABI version 2, but this tunerd has version 1":     func(g *tiny) { g.exports[1].name, g.imported.name = "tunerd_abi_v2", "new" },
		"does not export tunerd_abi_v1":                    func(g *tiny) { g.exports[1].name = "other" },
		"does not export tunerd_tell(i32, f64, f64, f64)":  func(g *tiny) { g.exports = g.exports[:3] },
		"tunerd_ask(i64), which must be tunerd_ask(i32)":   func(g *tiny) { g.exports[0].params = i64 },
		"imports env.propose, which tunerd does not":       func(g *tiny) { g.from = "env" },
		"imports tunerd.suggest, which tunerd does not":    func(g *tiny) { g.imported.name = "suggest" },
		"tunerd.propose(i32) i32, which must be propose(i": func(g *tiny) { g.imported.results = i32 },
		"imports wasi_snapshot_preview1.sock_open, which":  func(g *tiny) { g.from, g.imported.name = "wasi_snapshot_preview1", "sock_open" },
		`feature "reference-types" is disabled`:            func(g *tiny) { g.exports[0].code = growTable },
		"is not a usable WebAssembly module":               func(g *tiny) { g.exports[0].code = drop },
	} {
		guest := asking(propose, "")
		change(&guest)
		_, err := Check(t.Context(), newHost(t, nil), guest.write(t))
		wantError(t, err, want)
		if input, ok := errors.AsType[*core.InputError](err); !ok || input.Key != strategyKey {
			t.Errorf("%v is not bad input", err)
		}
	}
}

func TestMisbehaviourEndsInAClearError(t *testing.T) {
	log := function{name: "log", params: i32 + i32}
	axisKind := function{name: "axis_kind", params: i32, results: i32}
	neighbours := function{name: "neighbours", params: i32 + i32 + i32, results: i32}
	value := function{name: "value_number", params: i32 + i64, results: f64}
	for want, guest := range map[string]tiny{
		"trapped (unreachable) in tunerd_ask":     asking(propose, unreachable),
		"trapped (stack overflow)":                asking(propose, zero+callAsk),
		"trapped (out of bounds memory access)":   asking(propose, pageEnd+"\x29\x03\x00"+drop),
		"propose was given a bad pointer: 24":     asking(propose, pageEnd+callImport),
		"at 0xffffffff are outside":               asking(log, minusOne+nine+callImport),
		"log was given the negative number -1":    asking(log, zero+minusOne+callImport),
		"neighbours was given a bad pointer":      asking(neighbours, zero+"\x41\x80\x80\x80\x80\x02"+zero+callImport+drop),
		"axis_kind was given axis 9, but there":   asking(axisKind, nine+callImport+drop),
		"index -1, which is not a value of x":     asking(value, zero+"\x42\x7f"+callImport+drop),
		"was given axis 4096,":                    asking(axisKind, growAll+pages+callImport+drop),
		"told_point was called outside":           asking(function{name: "told_point", params: i32}, zero+callImport),
		"proposed more points than it was asked":  asking(propose, strings.Repeat(zero+callImport, 3)),
		"x=10 y=1 layout=rows breaks the constr":  asking(propose, storeNine+zero+callImport),
		"proposed nothing, which ends the search": asking(propose, ""),
	} {
		wantError(t, checkSome(t, guest.write(t), "constrained"), want)
	}
}

func TestGoGuestsSayWhyTheyEnded(t *testing.T) {
	guest := load(t, unruly())
	for act, want := range map[string]string{
		"refuse": "failed in tunerd_start: no  [2Jthanks",
		"panic":  "in tunerd_ask: panic: the model is singular",
		"tell":   "in tunerd_tell: panic: runtime error: index out of range",
		"exit":   "exited with status 3",
		"hoard":  "out of memory",
		"short":  "a point has 2 slots in this space, not 0",
	} {
		_, err := drive(t, guest, smallProblem(t, `{"act":"`+act+`"}`), 2)
		wantError(t, err, want)
	}
}

func TestSpinningGuestIsKilled(t *testing.T) {
	guest := load(t, asking(propose, spin).write(t))
	start := func() core.Search {
		search, err := guest.Start(t.Context(), smallProblem(t, ""))
		must(t, err)
		return search
	}
	late, interrupted := start(), start()

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := interrupted.Ask(ctx, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an interrupted Ask gave %v", err)
	}

	guest.(*module).deadline = 100 * time.Millisecond
	_, err := late.Ask(t.Context(), 1)
	wantError(t, err, "did not answer within 100ms")
	wantError(t, late.Tell(t.Context(), nil), "did not answer")
	if _, err := late.(*search).client.Step(t.Context(), nil); err == nil {
		t.Error("the child still answers")
	}
	must(t, late.Close())
}

func TestGuestThatSpinsAtTheStartIsKilled(t *testing.T) {
	spinner := asking(propose, "")
	spinner.exports[2].code = spin
	guest := load(t, spinner.write(t))
	guest.(*module).deadline = 100 * time.Millisecond
	_, err := guest.Start(t.Context(), smallProblem(t, ""))
	wantError(t, err, "did not answer within 100ms")
}

func TestLostChildIsReported(t *testing.T) {
	started, err := load(t, asking(propose, "").write(t)).Start(t.Context(), smallProblem(t, ""))
	must(t, err)
	started.(*search).process.Kill()
	_, err = started.Ask(t.Context(), 1)
	wantError(t, err, "lost its process")
}

// inSandbox starts testdata/unruly in this process, where its log can be read.
func inSandbox(t *testing.T, problem core.Problem) (*sandbox.Guest, *[]string) {
	t.Helper()
	code, err := os.ReadFile(unruly())
	must(t, err)
	var lines []string
	guest, err := sandbox.Load(t.Context(), code, problem, func(line string) { lines = append(lines, line) })
	must(t, err)
	must(t, guest.Start(t.Context()))
	return guest, &lines
}

func TestGuestSeesNothingOutside(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(secret, []byte("kept"), 0o600))
	options, err := json.Marshal(map[string]string{"act": "pry", "path": secret})
	must(t, err)
	problem := smallProblem(t, string(options))
	_, first := inSandbox(t, problem)
	_, again := inSandbox(t, problem)
	problem.Seed++
	_, other := inSandbox(t, problem)
	if got := strings.TrimSpace((*first)[0]); got != "denied: true true true 0 0" {
		t.Errorf("files, environment and arguments: %s", got)
	}
	if !slices.Equal(*first, *again) || slices.Equal(*first, *other) {
		t.Errorf("the clock and randomness should follow the seed alone: %q, %q, %q", *first, *again, *other)
	}
}

func TestLogIsCapped(t *testing.T) {
	guest, lines := inSandbox(t, smallProblem(t, `{"act":"flood"}`))
	points, err := guest.Ask(t.Context(), 1)
	must(t, err)
	if len(points) != 1 || len(*lines) != 1001 || len((*lines)[0]) > 1003 {
		t.Errorf("%d points, and %d lines of %d bytes", len(points), len(*lines), len((*lines)[0]))
	}
}

// lineSink passes on what a guest logs, which arrives apart from its replies.
type lineSink chan string

func (s lineSink) Accept(_ string, level hclog.Level, message string, _ ...any) {
	if level == hclog.Info && strings.HasPrefix(message, "[") {
		s <- message
	}
}

func TestGuestSeesWhatANativeStrategyDoes(t *testing.T) {
	const options = `{"number":2.5,"on":true,"text":"é b","list":[1,"x"]}`
	words := space.Param{Name: "layout", Values: []expr.Value{expr.Bool(true), expr.String("wide")}}
	for _, most := range []int64{9, 1 << 50} {
		problem := problemOf(t, options, words, between("n", 1, most, true), between("m", -2, 1, false), space.Param{Name: "order", Permutation: 3})
		p := space.Point{1, most - 1, 0, 2, 0, 1}
		problem.MaxTrials, problem.Parallel = 77, 3
		problem.Hints = []core.Hint{{Point: p, Source: 1, Loss: -2.5}, {Point: p, Failed: true}}
		converse := func(s core.Strategy) []space.Point {
			search, err := s.Start(t.Context(), problem)
			must(t, err)
			t.Cleanup(func() { search.Close() })
			must(t, search.Tell(t.Context(), []core.Outcome{
				{Point: p, Status: core.StatusPending},
				{Point: p, Status: core.StatusWrongResult},
				{Point: p, Status: core.StatusOK, Loss: -1.5, BuildCost: time.Second, MeasureCost: time.Millisecond},
			}))
			points, err := search.Ask(t.Context(), 2*mostPerAsk+1)
			must(t, err)
			return points
		}

		var want []string
		wantPoints := converse(native.Strategy{New: probe.New, Log: func(line string) { want = append(want, line) }})

		lines := make(lineSink, 100)
		log := hclog.NewInterceptLogger(&hclog.LoggerOptions{Level: hclog.Info, Output: io.Discard})
		log.RegisterSink(lines)
		guest, err := Load(newHost(t, log), unruly())
		must(t, err)
		if diff := cmp.Diff(wantPoints, converse(guest)); diff != "" {
			t.Error(diff)
		}
		for _, line := range want {
			select {
			case got := <-lines:
				if got != line {
					t.Errorf("the guest saw %s, not %s", got, line)
				}
			case <-time.After(callDeadline):
				t.Fatalf("the guest never logged %s", line)
			}
		}
	}
}
