package executor

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/tunerd/tunerd/core"
	pb "github.com/tunerd/tunerd/sdk/executor/executorpb"
)

// Client is the [core.Executor] at the other end of a connection.
type Client struct{ remote pb.ExecutorClient }

// NewClient returns a client that uses conn.
func NewClient(conn grpc.ClientConnInterface) Client { return Client{pb.NewExecutorClient(conn)} }

// Describe implements [core.Executor].
func (c Client) Describe(ctx context.Context, target core.Target) (core.Description, error) {
	var codec codec
	in := codec.targetTo(target)
	if codec.err != nil {
		return core.Description{}, codec.err
	}
	d, err := c.remote.Describe(ctx, in)
	if err != nil {
		return core.Description{}, errorFrom(err)
	}
	return core.Description{
		Name: d.Name, Identity: d.Identity, Devices: each(d.Devices, deviceFrom), Metrics: d.Metrics,
		Reference: core.ReferenceKind(d.Reference), GroupBy: d.GroupBy, EnforcesTimeout: d.EnforcesTimeout,
	}, nil
}

// Build implements [core.Executor].
func (c Client) Build(ctx context.Context, r core.BuildRequest) (core.Build, error) {
	var codec codec
	in := &pb.BuildRequest{
		Target: codec.targetTo(r.Target), Device: deviceTo(r.Device), ConfigJson: codec.encode(r.Config),
		Reference: r.Reference, TimeoutNs: int64(r.Timeout),
	}
	if codec.err != nil {
		return core.Build{}, codec.err
	}
	b, err := c.remote.Build(ctx, in)
	if err != nil {
		return core.Build{}, errorFrom(err)
	}
	return core.Build{Artifact: artifactFrom(b.Artifact), Failure: failureFrom(b.Failure), Cost: time.Duration(b.CostNs)}, nil
}

// Measure implements [core.Executor].
func (c Client) Measure(ctx context.Context, r core.MeasureRequest) (core.Measurement, error) {
	var codec codec
	in := &pb.MeasureRequest{
		Target: codec.targetTo(r.Target), Device: deviceTo(r.Device), Candidates: each(r.Candidates, codec.candidateTo),
		Verify: r.Verify, DataSeed: r.DataSeed, Warmup: int64(r.Warmup), Rounds: int64(r.Rounds), TimeoutNs: int64(r.Timeout),
	}
	if r.Reference != nil {
		in.Reference = codec.candidateTo(*r.Reference)
	}
	if codec.err != nil {
		return core.Measurement{}, codec.err
	}
	m, err := c.remote.Measure(ctx, in)
	if err != nil {
		return core.Measurement{}, errorFrom(err)
	}
	return core.Measurement{
		Results: each(m.Results, measuredFrom), Failure: failureFrom(m.Failure),
		Contended: m.Contended, Restart: m.Restart, Cost: time.Duration(m.CostNs),
	}, nil
}
