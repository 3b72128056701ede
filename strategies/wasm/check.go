package wasm

import (
	"context"
	"fmt"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/plugins"
)

// Check loads a module and tries it on a small constrained space, where some trials fail.
func Check(ctx context.Context, host *plugins.Host, path string) error {
	const rounds, parallel = 20, 2
	strategy, err := Load(host, path)
	if err != nil {
		return err
	}
	sizes := []expr.Value{expr.Int(1), expr.Int(2), expr.Int(4), expr.Int(8), expr.Int(16)}
	sp, err := space.New(space.Definition{
		Params: []space.Param{
			{Name: "x", Values: sizes},
			{Name: "y", Values: sizes},
			{Name: "layout", Values: []expr.Value{expr.String("rows"), expr.String("columns")}},
		},
		Constraints: []space.Constraint{{Source: "x * y <= 64"}},
	})
	if err != nil {
		return err
	}
	search, err := strategy.Start(ctx, core.Problem{Space: sp, Seed: 1, MaxTrials: rounds * parallel, Parallel: parallel})
	if err != nil {
		return err
	}
	defer search.Close()
	for round := range rounds {
		points, err := search.Ask(ctx, parallel)
		switch {
		case err != nil:
			return err
		case len(points) == 0 && round == 0:
			return fmt.Errorf("strategy %s proposed nothing in a space of %d points", path, sp.Len())
		case len(points) == 0:
			return nil
		}
		for _, p := range points {
			if !sp.Valid(p) {
				return fmt.Errorf("strategy %s proposed %v, which is not a valid point of the space", path, []int64(p))
			}
			outcome := core.Outcome{Point: p, Status: core.StatusBuildFailed, BuildCost: time.Second}
			if x, y := p[0], p[1]; x > 0 {
				outcome.Status, outcome.Loss = core.StatusOK, float64(1+(x-3)*(x-3)+y+p[2])
			}
			if err := search.Tell(ctx, []core.Outcome{outcome}); err != nil {
				return err
			}
		}
	}
	return nil
}
