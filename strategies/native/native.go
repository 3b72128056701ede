// Package native runs a strategy written on the Go SDK in this process, with no
// sandbox, for tests and profiles.
package native

import (
	"context"
	"errors"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/sdk/strategy"
)

// Strategy is a [core.Strategy].
type Strategy struct {
	// Name is its identity, and should change whenever the algorithm does.
	Name string
	New  strategy.Factory
	// Log may be nil.
	Log func(message string)
}

// Identity implements [core.Strategy].
func (s Strategy) Identity() string { return "native:" + s.Name }

// Start implements [core.Strategy].
func (s Strategy) Start(_ context.Context, problem core.Problem) (core.Search, error) {
	if s.Log == nil {
		s.Log = func(string) {}
	}
	p, err := NewProblem(problem, s.Log)
	if err != nil {
		return nil, err
	}
	started, err := s.New(p)
	if option, ok := errors.AsType[*strategy.OptionError](err); ok {
		return nil, p.Reject(option.Name, option.Cause)
	}
	if err == nil {
		err = p.CheckOptions()
	}
	if err != nil {
		return nil, err
	}
	return search{started}, nil
}

type search struct{ strategy strategy.Strategy }

func (s search) Ask(_ context.Context, n int) ([]space.Point, error) {
	var points []space.Point
	for range n {
		p, ok := s.strategy.Ask()
		if !ok {
			break
		}
		points = append(points, append(space.Point{}, p...))
	}
	return points, nil
}

func (s search) Tell(_ context.Context, outcomes []core.Outcome) error {
	for _, o := range outcomes {
		s.strategy.Tell(Outcome(o))
	}
	return nil
}

func (s search) Close() error { return nil }

var statuses = map[core.Status]strategy.Status{
	core.StatusOK:          strategy.OK,
	core.StatusPending:     strategy.Pending,
	core.StatusOverLimit:   strategy.OverLimit,
	core.StatusBuildFailed: strategy.BuildFailed,
	core.StatusRunFailed:   strategy.RunFailed,
	core.StatusTimeout:     strategy.Timeout,
	core.StatusWrongResult: strategy.WrongResult,
}

// Outcome gives an outcome as a strategy is told it.
func Outcome(o core.Outcome) strategy.Outcome {
	status, known := statuses[o.Status]
	if !known {
		status = strategy.RunFailed
	}
	return strategy.Outcome{
		Point:          append(strategy.Point{}, o.Point...),
		Status:         status,
		Loss:           o.Loss,
		BuildSeconds:   o.BuildCost.Seconds(),
		MeasureSeconds: o.MeasureCost.Seconds(),
	}
}
