package executor

import (
	"context"
	"time"

	"google.golang.org/grpc"

	"github.com/tunerd/tunerd/core"
	pb "github.com/tunerd/tunerd/sdk/executor/executorpb"
	"github.com/tunerd/tunerd/sdk/handshake"
)

// ServeProfiler offers a profiler to the tunerd that started this process, and returns
// when that is done with it.
func ServeProfiler(profiler core.Profiler) {
	handshake.Serve(func(s *grpc.Server) { pb.RegisterProfilerServer(s, profilerServer{profiler: profiler}) })
}

type profilerServer struct {
	pb.UnimplementedProfilerServer
	profiler core.Profiler
}

func (s profilerServer) Profile(ctx context.Context, in *pb.ProfileRequest) (*pb.ProfileResponse, error) {
	var codec codec
	request := core.ProfileRequest{
		Target: codec.targetFrom(in.Target), Device: deviceFrom(in.Device), Candidate: codec.candidateFrom(in.Candidate),
		Measured: in.Measured, Budget: time.Duration(in.BudgetNs), Timeout: time.Duration(in.TimeoutNs),
	}
	if codec.err != nil {
		return nil, codec.err
	}
	p, err := s.profiler.Profile(ctx, request)
	return &pb.ProfileResponse{Metrics: p.Metrics, Facts: texts(p.Facts), Missing: texts(p.Missing)}, errorTo(err)
}

func texts(values map[string]string) map[string]string {
	mended := make(map[string]string, len(values))
	for name, value := range values {
		mended[text(name)] = text(value)
	}
	return mended
}

// ProfilerClient is the [core.Profiler] at the other end of a connection.
type ProfilerClient struct{ remote pb.ProfilerClient }

// NewProfilerClient returns a client that uses conn.
func NewProfilerClient(conn grpc.ClientConnInterface) ProfilerClient {
	return ProfilerClient{pb.NewProfilerClient(conn)}
}

// Profile implements [core.Profiler].
func (c ProfilerClient) Profile(ctx context.Context, r core.ProfileRequest) (core.Profile, error) {
	var codec codec
	in := &pb.ProfileRequest{
		Target: codec.targetTo(r.Target), Device: deviceTo(r.Device), Candidate: codec.candidateTo(r.Candidate),
		Measured: r.Measured, BudgetNs: int64(r.Budget), TimeoutNs: int64(r.Timeout),
	}
	if codec.err != nil {
		return core.Profile{}, codec.err
	}
	p, err := c.remote.Profile(ctx, in)
	if err != nil {
		return core.Profile{}, errorFrom(err)
	}
	return core.Profile{Metrics: p.Metrics, Facts: p.Facts, Missing: p.Missing}, nil
}
