package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// A meter is all that a tuner sees of an instance, and keeps the score.
type meter struct {
	instance
	seed   uint64
	budget int
	tried  map[string]bool
	best   float64
}

func newMeter(of instance, seed uint64, budget int) *meter {
	return &meter{of, seed, budget, map[string]bool{}, math.Inf(1)}
}

func (m *meter) try(values []int64) float64 {
	loss := m.loss(values)
	m.tried[space.Point(values).Key()], m.best = true, min(m.best, loss)
	return loss
}

// A tuner spends a meter's budget.
type tuner func(context.Context, *meter) error

// scheduled runs a strategy as `tunerd run --jobs 1` does.
func scheduled(strategy core.Strategy) tuner {
	return func(ctx context.Context, m *meter) error {
		sp, err := space.New(space.Definition{Params: m.params})
		if err != nil {
			return err
		}
		_, err = core.Tune(ctx, core.Job{
			Space: sp, Workloads: []core.Workload{{}}, Executor: m, Description: description,
			Stages:  []core.Stage{{Strategy: strategy, Seed: m.seed, MaxTrials: m.budget}},
			Measure: core.Measure{Samples: 1}, Builds: 1, NoDefault: true, VirtualClock: true,
		})
		return err
	}
}

var description = core.Description{Name: "function", Devices: []core.Device{{ID: "function", Label: "function"}}}

func (*meter) Describe(context.Context, core.Target) (core.Description, error) {
	return description, nil
}

func (*meter) Build(context.Context, core.BuildRequest) (core.Build, error) {
	return core.Build{Cost: time.Second}, nil
}

func (m *meter) Measure(_ context.Context, request core.MeasureRequest) (core.Measurement, error) {
	results := make([]core.Measured, len(request.Candidates))
	for i, candidate := range request.Candidates {
		for range request.Rounds {
			results[i].Samples = append(results[i].Samples, core.Sample{"time": m.try(flatten(candidate.Config.Values))})
		}
	}
	return core.Measurement{Results: results}, nil
}

func flatten(values []expr.Value) (numbers []int64) {
	for _, value := range values {
		if items, isList := value.Items(); isList {
			numbers = append(numbers, flatten(items)...)
		} else {
			number, _ := value.Int()
			numbers = append(numbers, number)
		}
	}
	return numbers
}

//go:embed opentuner_peer.py
var peerScript string

// openTuner runs the script, which proposes until its input ends.
func openTuner(python string) tuner {
	return func(ctx context.Context, m *meter) error {
		dir, err := os.MkdirTemp("", "opentuner-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		var stderr bytes.Buffer
		peer := exec.CommandContext(ctx, python, "-c", peerScript, fmt.Sprint(m.seed), dir)
		peer.Env, peer.Stderr = append(os.Environ(), "PYTHONHASHSEED=0"), &stderr
		in, inErr := peer.StdinPipe()
		out, outErr := peer.StdoutPipe()
		if err := errors.Join(inErr, outErr, peer.Start()); err != nil {
			return err
		}
		answers, proposals := json.NewEncoder(in), json.NewDecoder(out)
		err = answers.Encode(m.params)
		for err == nil && len(m.tried) < m.budget {
			var values []int64
			if err = proposals.Decode(&values); err == nil {
				err = answers.Encode(m.try(values))
			}
		}
		if err := errors.Join(err, in.Close(), peer.Wait()); err != nil {
			return fmt.Errorf("%w\n%s", err, &stderr)
		}
		return nil
	}
}
