package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"github.com/tunerd/tunerd/core"
)

// A clause is one part of an executor's contract.
type clause struct {
	name  string
	check func(ctx context.Context, s *session) error
}

var executorClauses = []clause{
	{"a zero target lists the devices", listsDevices},
	{"the description is stable", describesAlike},
	{"a bad target is an InputError", refusesBadTargets},
	{"an empty request opens the device", opensDevice},
	{"each candidate gets its rounds", countsSamples},
	{"builds may be concurrent", buildsAtOnce},
	{"requests need no history", needsNoHistory},
	{"failures are values, in their candidate's place", reportsFailures},
	{"a cancelled request ends and blames nobody", stopsWhenCancelled},
}

func listsDevices(ctx context.Context, s *session) error {
	description, err := s.executor.Describe(ctx, core.Target{})
	if err != nil {
		return fmt.Errorf("describing a zero target: %w", err)
	}
	return checkDescription(description)
}

// A description that changes by itself would change the cache key of every run.
func describesAlike(ctx context.Context, s *session) error {
	again, err := s.New().Describe(ctx, s.Target)
	if err != nil {
		return err
	}
	if diff := cmp.Diff(s.description, again, cmpopts.IgnoreFields(core.Device{}, "Busy"), cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("the description changed with a restart (-before +after):\n%s", diff)
	}
	return nil
}

func refusesBadTargets(ctx context.Context, s *session) error {
	foreign := s.Target
	foreign.Kind = "no-such-kind"
	for _, target := range append([]core.Target{foreign}, s.BadTargets...) {
		_, err := s.executor.Describe(ctx, target)
		if input, ok := errors.AsType[*core.InputError](err); !ok || input.Cause == "" {
			return errors.Join(fmt.Errorf("no InputError for a target of kind %q with spec %q and options %q", target.Kind, target.Spec, target.Options), err)
		}
	}
	return nil
}

func opensDevice(ctx context.Context, s *session) error {
	request, err := s.request(ctx)
	if err != nil {
		return err
	}
	request.Verify, request.Rounds = false, 0
	bare := request
	bare.Reference = nil
	return errors.Join(s.measureWorking(ctx, bare), s.measureWorking(ctx, request))
}

// The requests are those of a race, and then of the finals.
func countsSamples(ctx context.Context, s *session) error {
	first, err := s.request(ctx, s.working...)
	if err != nil {
		return err
	}
	first.Warmup = 2
	more, finals := first, first
	more.Candidates, more.Verify, more.Warmup, more.Rounds = first.Candidates[:1], false, 0, 2
	finals.DataSeed, finals.Rounds = 1, 3
	return errors.Join(s.measureWorking(ctx, first), s.measureWorking(ctx, more), s.measureWorking(ctx, finals))
}

func buildsAtOnce(ctx context.Context, s *session) error {
	request, err := s.request(ctx)
	if err != nil {
		return err
	}
	request.Candidates = make([]core.Candidate, max(3, len(s.working)))
	var group errgroup.Group
	for i := range request.Candidates {
		group.Go(func() (err error) {
			request.Candidates[i], err = s.build(ctx, s.buildRequest(s.working[i%len(s.working)]))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.measureWorking(ctx, request)
}

func needsNoHistory(ctx context.Context, s *session) error {
	s.executor = s.New()
	request, err := s.request(ctx, s.working[len(s.working)-1])
	if err != nil {
		return fmt.Errorf("with no Describe since a restart: %w", err)
	}
	// A restart may come between two batches of one trial's samples.
	for _, request.Verify = range []bool{true, false} {
		s.executor = s.New()
		if err := s.measureWorking(ctx, request); err != nil {
			return fmt.Errorf("with a restart after the build: %w", err)
		}
	}
	return nil
}

func reportsFailures(ctx context.Context, s *session) error {
	good, err := s.request(ctx, s.working[0])
	if err != nil {
		return err
	}
	for _, config := range s.failing {
		bad, err := s.build(ctx, s.buildRequest(config))
		if _, failed := errors.AsType[*core.Failure](err); failed {
			continue
		} else if err != nil {
			return err
		}
		mixed := good
		mixed.Candidates = slices.Concat([]core.Candidate{bad}, good.Candidates)
		m, err := s.measure(ctx, mixed)
		if err != nil {
			return err
		}
		if m.Failure == nil && (m.Results[0].Failure == nil || m.Results[1].Failure != nil) {
			return fmt.Errorf("of %s and %s just the first should fail; got %+v", config, s.working[0], m.Results)
		}
		if err := s.measureWorking(ctx, good); err != nil {
			return fmt.Errorf("after %s failed: %w", config, err)
		}
	}
	return nil
}

// A cancelled request may still finish. A Failure would be stored against its configuration.
func stopsWhenCancelled(ctx context.Context, s *session) error {
	request, err := s.request(ctx, s.working[0])
	if err != nil {
		return err
	}
	brief, cancel := context.WithCancel(ctx)
	defer cancel()
	time.AfterFunc(100*time.Millisecond, cancel)
	long := request
	long.Rounds = 50_000
	ended := make(chan error, 1)
	go func() { ended <- s.tryCancelled(brief, long) }()
	select {
	case err = <-ended:
	case <-time.After(s.patience):
		err = fmt.Errorf("a request went on for %s after its context ended", s.patience)
	}
	if err != nil {
		return fmt.Errorf("when cancelled: %w", err)
	}
	return s.measureWorking(ctx, request)
}

func (s *session) tryCancelled(ctx context.Context, request core.MeasureRequest) error {
	m, err := s.executor.Measure(ctx, request)
	if err != nil && ctx.Err() == nil {
		return stopped("measuring", err)
	} else if err == nil {
		if err = s.checkMeasurement(request, m); err == nil {
			err = blamed(request, m)
		}
		if err != nil {
			return err
		}
	}
	<-ctx.Done()
	if build, err := s.executor.Build(ctx, s.buildRequest(s.working[0])); err == nil && build.Failure != nil {
		return fmt.Errorf("the build was blamed: %w", build.Failure)
	}
	return nil
}
