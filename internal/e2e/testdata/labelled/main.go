// Command labelled is an executor whose device is what LABEL says. Each kind has its own best x.
package main

import (
	"context"
	"math"
	"os"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/executor"
)

type labelled string

func (l labelled) Describe(context.Context, core.Target) (core.Description, error) {
	if l == "" {
		return core.Description{}, &core.UnavailableError{Cause: "no card found", Remedy: "plug one in"}
	}
	return core.Description{Name: "labelled", Devices: []core.Device{{ID: "0", Label: string(l)}}}, nil
}

func (labelled) Build(context.Context, core.BuildRequest) (core.Build, error) {
	return core.Build{}, nil
}

func (l labelled) Measure(_ context.Context, r core.MeasureRequest) (core.Measurement, error) {
	results := make([]core.Measured, len(r.Candidates))
	for i, c := range r.Candidates {
		x, _ := c.Config.Values[0].Float()
		for range r.Rounds {
			results[i].Samples = append(results[i].Samples, core.Sample{"time": 1 + math.Abs(x-float64(len(l))), "unread": math.NaN()})
		}
	}
	return core.Measurement{Results: results}, nil
}

func main() { executor.Serve(labelled(os.Getenv("LABEL"))) }
