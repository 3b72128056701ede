// Package executor carries the [core.Executor] contract over gRPC. A plugin's main
// calls [Serve], and tunerd reaches it through a [Client].
package executor

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/tunerd/tunerd/core"
	pb "github.com/tunerd/tunerd/sdk/executor/executorpb"
	"github.com/tunerd/tunerd/sdk/handshake"
)

// Serve offers an executor to the tunerd that started this process, and returns
// when that is done with it.
func Serve(executor core.Executor) {
	handshake.Serve(func(s *grpc.Server) { pb.RegisterExecutorServer(s, server{executor: executor}) })
}

type server struct {
	pb.UnimplementedExecutorServer
	executor core.Executor
}

func (s server) Describe(ctx context.Context, in *pb.Target) (*pb.Description, error) {
	var codec codec
	target := codec.targetFrom(in)
	if codec.err != nil {
		return nil, codec.err
	}
	d, err := s.executor.Describe(ctx, target)
	return &pb.Description{
		Name: d.Name, Identity: d.Identity, Devices: each(d.Devices, deviceTo), Metrics: d.Metrics,
		Reference: string(d.Reference), GroupBy: d.GroupBy, EnforcesTimeout: d.EnforcesTimeout,
	}, errorTo(err)
}

func (s server) Build(ctx context.Context, in *pb.BuildRequest) (*pb.BuildResponse, error) {
	var codec codec
	request := core.BuildRequest{
		Target: codec.targetFrom(in.Target), Device: deviceFrom(in.Device),
		Reference: in.Reference, Timeout: time.Duration(in.TimeoutNs),
	}
	if codec.decode(in.ConfigJson, &request.Config); codec.err != nil {
		return nil, codec.err
	}
	b, err := s.executor.Build(ctx, request)
	return &pb.BuildResponse{Artifact: artifactTo(b.Artifact), Failure: failureTo(b.Failure), CostNs: int64(b.Cost)}, errorTo(err)
}

func (s server) Measure(ctx context.Context, in *pb.MeasureRequest) (*pb.Measurement, error) {
	var codec codec
	request := core.MeasureRequest{
		Target: codec.targetFrom(in.Target), Device: deviceFrom(in.Device),
		Candidates: each(in.Candidates, codec.candidateFrom), Verify: in.Verify, DataSeed: in.DataSeed,
		Warmup: int(in.Warmup), Rounds: int(in.Rounds), Timeout: time.Duration(in.TimeoutNs),
	}
	if in.Reference != nil {
		request.Reference = new(codec.candidateFrom(in.Reference))
	}
	if codec.err != nil {
		return nil, codec.err
	}
	m, err := s.executor.Measure(ctx, request)
	return &pb.Measurement{
		Results: each(m.Results, measuredTo), Failure: failureTo(m.Failure),
		Contended: m.Contended, Restart: m.Restart, CostNs: int64(m.Cost),
	}, errorTo(err)
}
