// A third party's profiler. BEHAVIOUR picks a way to go wrong.
package main

import (
	"context"
	"os"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/executor"
	"github.com/tunerd/tunerd/sdk/store"
)

type sizer struct{}

func (sizer) Profile(_ context.Context, request core.ProfileRequest) (core.Profile, error) {
	switch os.Getenv("BEHAVIOUR") {
	case "crash":
		panic("on purpose")
	case "hang":
		time.Sleep(time.Hour)
	}
	binary, err := os.ReadFile(store.FromEnvironment().Path(request.Candidate.Artifact.Digest))
	return core.Profile{
		Metrics: map[string]float64{"binary_bytes": float64(len(binary))},
		Facts:   map[string]string{"config": request.Candidate.Config.String()},
	}, err
}

func main() { executor.ServeProfiler(sizer{}) }
