package core

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tunerd/tunerd/core/space"
)

// fruitlessAsks is how many asks in a row may bring nothing new.
const fruitlessAsks = 1000

// stageSearch is the state of the conversation with one stage's strategy.
type stageSearch struct {
	Stage
	index int
	// running belongs to the task while asking is set.
	running Search
	untold  []Outcome
	asking  bool
	// stalled is set when the strategy waits for an outcome.
	stalled             bool
	fruitless, fruitful int
}

func (s *scheduler) runStage(ctx context.Context, index int, since time.Duration) error {
	search := &stageSearch{Stage: s.job.Stages[index], index: index}
	for _, t := range s.finished {
		search.tell(t)
	}
	deadline := forever
	if search.TimeLimit > 0 {
		deadline = since + search.TimeLimit
	}
	s.emit(StageStarted{Index: index, Stage: search.Stage, Elapsed: since})
	s.search = search
	err := s.drive(ctx, deadline, s.dispatch)
	s.search = nil
	if search.running != nil {
		_ = search.running.Close() // its trials stand, however it ends
	}
	return err
}

// tell queues a trial's outcome for the next ask. Outside a stage it does nothing.
func (q *stageSearch) tell(t *trial) {
	if q == nil {
		return
	}
	outcome := Outcome{Point: t.point, Status: t.Status, BuildCost: duration(t.BuildMS), MeasureCost: duration(t.MeasureMS)}
	switch {
	case !t.done:
		outcome = Outcome{Point: t.point, Status: StatusPending}
	case t.Unmet != "":
		outcome.Status = StatusOverLimit
	case t.Status == StatusOK:
		outcome.Loss = t.score.loss
	}
	q.untold = append(q.untold, outcome)
}

// budgetLeft is how many more trials the stage and the space allow.
func (s *scheduler) budgetLeft() int {
	left := math.MaxInt
	if s.search.MaxTrials > 0 {
		left = s.search.MaxTrials - s.used[s.search.index]
	}
	if s.job.Space.Listed() {
		left = min(left, s.job.Space.Len()-len(s.trials))
	}
	return left
}

// ask tells the strategy the news, and asks it for up to n points.
func (s *scheduler) ask(n int) {
	q := s.search
	if q == nil || q.asking || q.stalled && len(q.untold) == 0 || q.fruitless >= fruitlessAsks {
		return
	}
	// One trial is kept back in case the default fails and the next nearest is needed.
	left := s.budgetLeft()
	if s.baseline != nil && !s.baselineKnown {
		left--
	}
	if n = min(n, left); n <= 0 {
		return
	}
	ctx, news := s.ctx, q.untold
	problem := Problem{Space: s.job.Space, Seed: q.Seed, Options: q.Options, MaxTrials: q.MaxTrials, Parallel: s.window(), Hints: s.hints}
	q.asking, q.untold = true, nil
	s.loop.start(func() (time.Duration, func()) {
		start := time.Now()
		points, err := q.exchange(ctx, problem, news, n)
		spent := time.Since(start)
		// Computing is free on a virtual clock, which a seed must reproduce.
		return 0, func() {
			q.asking = false
			s.result.Spent.StrategyS += spent.Seconds()
			if err != nil {
				s.fail(err)
			} else if err := s.takeProposals(points, n); err != nil {
				s.fail(fmt.Errorf("the strategy %s: %w", q.Name, err))
			}
		}
	})
}

func (q *stageSearch) exchange(ctx context.Context, problem Problem, news []Outcome, n int) ([]space.Point, error) {
	if q.running == nil {
		running, err := q.Strategy.Start(ctx, problem)
		if err != nil {
			return nil, err
		}
		q.running = running
	}
	if len(news) > 0 {
		if err := q.running.Tell(ctx, news); err != nil {
			return nil, err
		}
	}
	return q.running.Ask(ctx, n)
}

func (s *scheduler) takeProposals(points []space.Point, asked int) error {
	q := s.search
	if len(points) > asked {
		return fmt.Errorf("it proposed %d points when asked for %d", len(points), asked)
	}
	before := q.fruitful
	for _, point := range points {
		if !s.job.Space.Valid(point) {
			return fmt.Errorf("it proposed %.200s, which is no valid point of the space", fmt.Sprint(point))
		}
		if known := s.trials[point.Key()]; known == nil && s.budgetLeft() > 0 {
			s.admitNew(slices.Clone(point))
			q.fruitful++
		} else if known != nil && known.done {
			q.tell(known)
		}
	}
	if q.stalled = q.fruitful == before; !q.stalled {
		q.fruitless = 0
	} else if q.fruitless++; q.fruitless == fruitlessAsks {
		if q.fruitful == 0 && len(s.run.Trials) == 0 && q.index == 0 {
			return fmt.Errorf("it proposed nothing new in %d asks", fruitlessAsks)
		}
		s.result.Notes = append(s.result.Notes, fmt.Sprintf("The strategy %s was stopped early: it proposed nothing new in %d asks.", q.Name, fruitlessAsks))
	}
	return nil
}
