package executor

import (
	"errors"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/tunerd/tunerd/core"
	pb "github.com/tunerd/tunerd/sdk/executor/executorpb"
)

// ErrDisconnected is returned by a [Client] whose plugin has died.
var ErrDisconnected = errors.New("the executor's process ended")

func errorTo(err error) error {
	var code codes.Code
	var problem *pb.Problem
	if input, ok := errors.AsType[*core.InputError](err); ok {
		code, problem = codes.InvalidArgument, &pb.Problem{Key: input.Key, Cause: text(input.Cause)}
	} else if missing, ok := errors.AsType[*core.UnavailableError](err); ok {
		code, problem = codes.FailedPrecondition, &pb.Problem{Cause: text(missing.Cause), Remedy: missing.Remedy}
	} else {
		return err
	}
	detailed, detailErr := status.New(code, err.Error()).WithDetails(problem)
	if detailErr != nil {
		return err
	}
	return detailed.Err()
}

func errorFrom(err error) error {
	state := status.Convert(err)
	problem := &pb.Problem{Cause: state.Message(), Remedy: "see the executor's documentation"}
	for _, detail := range state.Details() {
		if given, ok := detail.(*pb.Problem); ok {
			problem = given
		}
	}
	switch state.Code() {
	case codes.InvalidArgument:
		return &core.InputError{Key: problem.Key, Cause: problem.Cause}
	case codes.FailedPrecondition:
		return &core.UnavailableError{Cause: problem.Cause, Remedy: problem.Remedy}
	case codes.Unavailable, codes.Canceled:
		return fmt.Errorf("%w: %s", ErrDisconnected, state.Message())
	}
	return errors.New(state.Message())
}
