package wasm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/strategies/native"
	"github.com/tunerd/tunerd/strategies/wasm/internal/wire"
)

// mostPerAsk keeps one deadline fair however many builds run at once.
const mostPerAsk = 32

var errLate = errors.New("did not answer")

// search drives a guest in a child process.
type search struct {
	*module
	process *plugins.Process
	client  wire.SandboxClient
	// Outcomes wait for the next Ask, so that a trial costs one round trip.
	untold []*wire.Outcome
	// broken is the first error. The guest is gone after it.
	broken error
}

func (m *module) Start(ctx context.Context, problem core.Problem) (core.Search, error) {
	request, err := m.encode(problem)
	if err != nil {
		return nil, err
	}
	process, err := m.host.Start(ctx, plugins.Builtin(PluginName))
	if err != nil {
		return nil, fmt.Errorf("strategy %s: %w", m.name, err)
	}
	s := &search{module: m, process: process, client: wire.NewSandboxClient(process.Conn())}
	_, err = s.call(ctx, loadDeadline, func(ctx context.Context) (*wire.Reply, error) { return s.client.Load(ctx, request) })
	if err == nil {
		_, err = s.call(ctx, s.deadline, func(ctx context.Context) (*wire.Reply, error) { return s.client.Start(ctx, nil) })
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (m *module) encode(problem core.Problem) (*wire.Problem, error) {
	definition, err := json.Marshal(problem.Space.Definition())
	if err != nil {
		return nil, err
	}
	request := &wire.Problem{
		Module: m.code, Space: definition, Seed: problem.Seed, Options: problem.Options,
		MaxTrials: int64(problem.MaxTrials), Parallel: int64(problem.Parallel),
	}
	if m.code == nil {
		request.Builtin = m.name
	}
	for _, h := range problem.Hints {
		request.Hints = append(request.Hints, &wire.Hint{Point: h.Point, Source: int64(h.Source), Failed: h.Failed, Loss: h.Loss})
	}
	return request, nil
}

func (s *search) Ask(ctx context.Context, n int) ([]space.Point, error) {
	var points []space.Point
	for len(points) < n {
		wanted := min(n-len(points), mostPerAsk)
		request := &wire.Request{Outcomes: s.untold, Ask: int32(wanted)}
		s.untold = nil
		reply, err := s.call(ctx, s.deadline, func(ctx context.Context) (*wire.Reply, error) { return s.client.Step(ctx, request) })
		if err != nil {
			return nil, err
		}
		for _, p := range reply.Points {
			points = append(points, append(space.Point{}, p.Slots...))
		}
		if len(reply.Points) < wanted {
			break
		}
	}
	return points, nil
}

func (s *search) Tell(_ context.Context, outcomes []core.Outcome) error {
	for _, outcome := range outcomes {
		o := native.Outcome(outcome)
		s.untold = append(s.untold, &wire.Outcome{
			Point: o.Point, Status: int32(o.Status), Loss: o.Loss,
			BuildSeconds: o.BuildSeconds, MeasureSeconds: o.MeasureSeconds,
		})
	}
	return s.broken
}

func (s *search) Close() error {
	s.process.Kill()
	return nil
}

// call makes one request under a deadline, and kills the child if anything goes wrong.
func (s *search) call(ctx context.Context, deadline time.Duration, request func(context.Context) (*wire.Reply, error)) (*wire.Reply, error) {
	if s.broken != nil {
		return nil, s.broken
	}
	// A deadline of gRPC's own would also expire in the child, and race with this one.
	bounded, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	defer time.AfterFunc(deadline, cancel).Stop()

	reply, err := request(bounded)
	switch fault := reply.GetFault(); {
	case err == nil && fault == nil:
		return reply, nil
	case fault != nil && fault.GetInputKey() != "":
		s.broken = core.BadInput(fault.GetInputKey(), "%s", fault.Cause)
	case fault != nil && fault.InputKey != nil:
		s.broken = core.BadInput(strategyKey, "%s %s", s.name, fault.Cause)
	case fault != nil:
		s.broken = fmt.Errorf("strategy %s %s", s.name, fault.Cause)
	case ctx.Err() != nil:
		s.broken = ctx.Err()
	case bounded.Err() != nil:
		s.broken = fmt.Errorf("strategy %s %w within %v and was stopped", s.name, errLate, deadline)
	default:
		s.broken = fmt.Errorf("strategy %s lost its process: %s", s.name, s.process.Died())
	}
	s.process.Kill()
	return nil, s.broken
}
