package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// A session makes requests as a job would, and checks the form of every answer.
type session struct {
	Subject
	working, failing []space.Config
	// patience is how long a cancelled request may go on.
	patience time.Duration

	executor    core.Executor
	description core.Description
}

// try checks one clause on a new executor.
func (s session) try(ctx context.Context, c clause) (err error) {
	s.executor = s.New()
	if s.description, err = s.executor.Describe(ctx, s.Target); err != nil {
		return fmt.Errorf("describing the subject's target: %w", err)
	}
	if err := checkDescription(s.description); err != nil {
		return err
	}
	return c.check(ctx, &s)
}

func checkDescription(d core.Description) error {
	kinds := []core.ReferenceKind{core.ReferenceNone, core.ReferenceDefault, core.ReferenceFunction, core.ReferenceGiven}
	if d.Name == "" || len(d.Devices) == 0 || !slices.Contains(kinds, d.Reference) {
		return fmt.Errorf("a description needs a name, a device and a known kind of reference; got %+v", d)
	}
	seen := map[string]bool{}
	for _, device := range d.Devices {
		if device.ID == "" || device.Label == "" || seen[device.ID] {
			return fmt.Errorf("a device needs a label and an ID of its own; got %+v", d.Devices)
		}
		seen[device.ID] = true
	}
	return nil
}

func (s *session) buildRequest(config space.Config) core.BuildRequest {
	return core.BuildRequest{Target: s.Target, Device: s.description.Devices[0], Config: config, Timeout: core.DefaultBuildTimeout}
}

// build returns a configuration's failure as its error, which is then a [*core.Failure].
func (s *session) build(ctx context.Context, request core.BuildRequest) (core.Candidate, error) {
	build, err := s.executor.Build(ctx, request)
	if err != nil {
		return core.Candidate{}, stopped("building "+request.Config.String(), err)
	}
	err = errors.Join(checkFailure(build.Failure), s.checkMetrics(build.Artifact.Metrics))
	if err == nil && build.Failure != nil {
		err = fmt.Errorf("%s did not build: %w\n%s", request.Config, build.Failure, build.Failure.Log)
	}
	return core.Candidate{Config: request.Config, Artifact: build.Artifact}, err
}

// stopped does not wrap err, since a Failure that is returned as an error stops a job too.
func stopped(doing string, err error) error {
	return errors.New(doing + " gave an error, which would stop a job; a configuration's own fault is a Failure in the answer: " + err.Error())
}

// request builds configurations and their reference, to be verified and run once.
func (s *session) request(ctx context.Context, configs ...space.Config) (core.MeasureRequest, error) {
	request := core.MeasureRequest{Target: s.Target, Device: s.description.Devices[0], Verify: true, Rounds: 1, Timeout: core.DefaultTimeout}
	if kind := s.description.Reference; kind == core.ReferenceDefault || kind == core.ReferenceFunction {
		build := s.buildRequest(s.working[0])
		build.Reference = kind == core.ReferenceFunction
		reference, err := s.build(ctx, build)
		if err != nil {
			return request, errors.New("the reference: " + err.Error())
		}
		request.Reference = &reference
	}
	for _, config := range configs {
		candidate, err := s.build(ctx, s.buildRequest(config))
		if err != nil {
			return request, err
		}
		request.Candidates = append(request.Candidates, candidate)
	}
	return request, nil
}

func (s *session) measure(ctx context.Context, request core.MeasureRequest) (core.Measurement, error) {
	m, err := s.executor.Measure(ctx, request)
	if err != nil {
		return m, stopped("measuring", err)
	}
	if m.Restart {
		s.executor = s.New()
	}
	return m, s.checkMeasurement(request, m)
}

// measureWorking is for candidates that must all work.
func (s *session) measureWorking(ctx context.Context, request core.MeasureRequest) error {
	m, err := s.measure(ctx, request)
	if err != nil {
		return err
	}
	return blamed(request, m)
}

// blamed returns the first failure in a well-formed measurement.
func blamed(request core.MeasureRequest, m core.Measurement) error {
	if m.Failure != nil {
		return fmt.Errorf("a request that should work failed: %w\n%s", m.Failure, m.Failure.Log)
	}
	for i, result := range m.Results {
		if result.Failure != nil {
			return fmt.Errorf("%s should work, but failed: %w\n%s", request.Candidates[i].Config, result.Failure, result.Failure.Log)
		}
	}
	return nil
}

func (s *session) checkMeasurement(request core.MeasureRequest, m core.Measurement) error {
	switch {
	case m.Failure != nil && len(m.Results) > 0:
		return errors.New("a measurement has both a failure and results")
	case m.Failure != nil:
		return checkFailure(m.Failure)
	case len(m.Results) != len(request.Candidates):
		return fmt.Errorf("%d results for %d candidates", len(m.Results), len(request.Candidates))
	}
	for i, result := range m.Results {
		if err := s.checkResult(request, result); err != nil {
			return fmt.Errorf("%s: %w", request.Candidates[i].Config, err)
		}
	}
	return nil
}

func (s *session) checkResult(request core.MeasureRequest, result core.Measured) error {
	hasReference := s.description.Reference != core.ReferenceNone
	switch {
	case result.Failure != nil:
		return checkFailure(result.Failure)
	case len(result.Samples) != request.Rounds:
		return fmt.Errorf("%d samples for %d rounds", len(result.Samples), request.Rounds)
	case result.Verified && !hasReference:
		return errors.New("it is called verified, though the description names no reference")
	case request.Verify && hasReference && !result.Verified:
		return errors.New("it was not verified, though that was asked and the description names a reference")
	}
	for _, sample := range result.Samples {
		if milliseconds, ok := sample["time"]; !ok || milliseconds < 0 {
			return fmt.Errorf(`the sample %v needs a "time" of 0 or more`, sample)
		}
		if err := s.checkMetrics(sample); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) checkMetrics(metrics map[string]float64) error {
	for name, value := range metrics {
		if name != core.MetricTime && name != core.MetricEstimatedBytes && !slices.Contains(s.description.Metrics, name) {
			return fmt.Errorf("the metric %q is not among the description's", name)
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Errorf("the metric %q is %v", name, value)
		}
	}
	return nil
}

func checkFailure(f *core.Failure) error {
	statuses := []core.Status{core.StatusOverLimit, core.StatusBuildFailed, core.StatusRunFailed, core.StatusTimeout, core.StatusWrongResult}
	if f != nil && (!slices.Contains(statuses, f.Status) || f.Message == "" || strings.Contains(f.Message, "\n")) {
		return fmt.Errorf("a failure needs one of the statuses %v and a message of one line; got %q and %q", statuses, f.Status, f.Message)
	}
	return nil
}
