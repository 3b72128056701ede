// Package sandbox runs one guest in wazero. It cannot interrupt the guest, so it
// belongs in a process that can be killed.
package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/native"
)

// Guest is a module with its problem. It lives as long as its process.
type Guest struct {
	problem   *native.Problem
	hints     []core.Hint
	output    *output
	runtime   wazero.Runtime
	compiled  wazero.CompiledModule
	seed      uint64
	ask, tell api.Function

	told      strategy.Point // nil outside tunerd_tell
	wanted    int
	proposals []strategy.Point
}

// Load compiles and checks a module, and runs none of its code.
func Load(ctx context.Context, module []byte, problem core.Problem, log func(string)) (*Guest, error) {
	g := &Guest{hints: problem.Hints, seed: problem.Seed, output: &output{log: log}}
	var err error
	if g.problem, err = native.NewProblem(problem, g.output.line); err != nil {
		return nil, err
	}
	if g.runtime, g.compiled, err = compile(ctx, module); err != nil {
		return nil, err
	}
	wasi_snapshot_preview1.MustInstantiate(ctx, g.runtime)
	if err := g.provideImports(ctx); err != nil {
		return nil, err
	}
	return g, checkABI(g.runtime, g.compiled)
}

// Start instantiates the module and starts its search.
func (g *Guest) Start(ctx context.Context) error {
	// By default wazero's WASI has no files, sockets, arguments or environment, and
	// its clocks only count calls.
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], g.seed)
	config := wazero.NewModuleConfig().WithName("").WithStartFunctions().
		WithRandSource(rand.NewChaCha8(seed)).WithStdout(g.output).WithStderr(g.output)
	ctx, err := withMemory(ctx)
	if err != nil {
		return err
	}
	instance, err := g.runtime.InstantiateModule(ctx, g.compiled, config)
	if err != nil {
		return core.BadInput("", "cannot be instantiated: %s", firstLine(err))
	}
	g.ask, g.tell = instance.ExportedFunction(exportAsk), instance.ExportedFunction(exportTell)
	for _, name := range []string{"_initialize", exportStart} {
		if function := instance.ExportedFunction(name); function != nil {
			if err := g.call(ctx, name, function); err != nil {
				return err
			}
		}
	}
	return g.problem.CheckOptions()
}

// Ask returns up to n proposals, which may be invalid.
func (g *Guest) Ask(ctx context.Context, n int) ([]strategy.Point, error) {
	g.wanted, g.proposals = n, nil
	err := g.call(ctx, exportAsk, g.ask, uint64(n))
	g.wanted = 0
	return g.proposals, err
}

// Tell gives the guest one outcome.
func (g *Guest) Tell(ctx context.Context, o strategy.Outcome) error {
	g.told = append(strategy.Point{}, o.Point...)
	err := g.call(ctx, exportTell, g.tell, uint64(o.Status),
		api.EncodeF64(o.Loss), api.EncodeF64(o.BuildSeconds), api.EncodeF64(o.MeasureSeconds))
	g.told = nil
	return err
}

// A stop is the panic by which an import ends the guest.
type stop struct{ error }

func stopf(format string, args ...any) stop { return stop{fmt.Errorf(format, args...)} }

func (g *Guest) call(ctx context.Context, name string, function api.Function, args ...uint64) error {
	_, err := function.Call(ctx, args...)
	lastWords := g.output.endCall()
	if err == nil {
		return nil
	}
	if stopped, ok := errors.AsType[stop](err); ok {
		if input, ok := errors.AsType[*core.InputError](stopped.error); ok {
			return input
		}
		return fmt.Errorf("failed in %s: %w", name, stopped.error)
	}
	how := "trapped (" + firstLine(err) + ")"
	if exit, ok := errors.AsType[*sys.ExitError](err); ok {
		how = fmt.Sprintf("exited with status %d", exit.ExitCode())
	}
	if lastWords != "" {
		lastWords = ": " + lastWords
	}
	return fmt.Errorf("%s in %s%s", how, name, lastWords)
}
