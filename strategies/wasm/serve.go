package wasm

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime/debug"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/sdk/handshake"
	"github.com/tunerd/tunerd/sdk/strategy"
	"github.com/tunerd/tunerd/strategies/wasm/internal/sandbox"
	"github.com/tunerd/tunerd/strategies/wasm/internal/wire"
)

// PluginName names the built-in plugin whose main is [Serve].
const PluginName = "wasm"

// Serve hosts one guest for the parent process, until that is done with it.
func Serve() {
	// go-plugin hands JSON lines on standard error to the parent's logger.
	log := hclog.New(&hclog.LoggerOptions{Output: os.Stderr, JSONFormat: true})
	handshake.Serve(func(s *grpc.Server) { wire.RegisterSandboxServer(s, &server{log: log}) })
}

type server struct {
	wire.UnimplementedSandboxServer
	log   hclog.Logger
	guest *sandbox.Guest
}

func (s *server) Start(ctx context.Context, _ *emptypb.Empty) (*wire.Reply, error) {
	// Decoding and compiling the module left far more garbage than the search will make.
	// What stays is mostly the module's bytes, which are cheap to mark.
	debug.SetGCPercent(25)
	defer debug.FreeOSMemory()
	return &wire.Reply{Fault: faultOf(s.guest.Start(ctx))}, nil
}

func (s *server) Load(ctx context.Context, request *wire.Problem) (*wire.Reply, error) {
	return &wire.Reply{Fault: faultOf(s.load(ctx, request))}, nil
}

func (s *server) load(ctx context.Context, request *wire.Problem) error {
	var definition space.Definition
	if err := json.Unmarshal(request.Space, &definition); err != nil {
		return err
	}
	sp, err := space.New(definition)
	if err != nil {
		return err
	}
	problem := core.Problem{
		Space: sp, Seed: request.Seed, Options: request.Options,
		MaxTrials: int(request.MaxTrials), Parallel: int(request.Parallel),
	}
	for _, h := range request.Hints {
		problem.Hints = append(problem.Hints, core.Hint{Point: h.Point, Source: int(h.Source), Failed: h.Failed, Loss: h.Loss})
	}
	code := request.Module
	if request.Builtin != "" {
		if code, err = embedded.ReadFile("modules/" + request.Builtin + ".wasm"); err != nil {
			return err
		}
	}
	s.guest, err = sandbox.Load(ctx, code, problem, func(line string) { s.log.Info(line) })
	return err
}

func (s *server) Step(ctx context.Context, request *wire.Request) (*wire.Reply, error) {
	for _, o := range request.Outcomes {
		outcome := strategy.Outcome{
			Point: o.Point, Status: strategy.Status(o.Status), Loss: o.Loss,
			BuildSeconds: o.BuildSeconds, MeasureSeconds: o.MeasureSeconds,
		}
		if err := s.guest.Tell(ctx, outcome); err != nil {
			return &wire.Reply{Fault: faultOf(err)}, nil
		}
	}
	points, err := s.guest.Ask(ctx, int(request.Ask))
	reply := &wire.Reply{Fault: faultOf(err)}
	for _, p := range points {
		reply.Points = append(reply.Points, &wire.Point{Slots: p})
	}
	return reply, nil
}

func faultOf(err error) *wire.Fault {
	if err == nil {
		return nil
	}
	if input, ok := errors.AsType[*core.InputError](err); ok {
		return &wire.Fault{Cause: input.Cause, InputKey: &input.Key}
	}
	return &wire.Fault{Cause: err.Error()}
}
