package wasm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/plugins"
)

const (
	// checkTrials is enough for a population to reach its second generation.
	checkTrials = 60
	// fruitlessAsks is where the scheduler, too, stops a strategy.
	fruitlessAsks = 1000
)

// A Verdict says how a module did in one case of [Check].
type Verdict struct {
	Case  string `json:"name"`
	About string `json:"about"`
	// Trials counts the distinct points that it proposed.
	Trials int `json:"trials"`
	// Error is what would have broken a real search, and Warnings what is allowed but wasteful.
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Check tries a module on awkward spaces, with made-up outcomes. The error is for a module
// that cannot be tried at all. No case follows one in which it had to be killed.
func Check(ctx context.Context, host *plugins.Host, path string) ([]Verdict, error) {
	strategy, err := Load(host, path)
	if err != nil {
		return nil, err
	}
	return examine(ctx, strategy.(*module), checkCases())
}

func examine(ctx context.Context, m *module, cases []checkCase) (verdicts []Verdict, _ error) {
	for _, c := range cases {
		sp, err := c.space()
		if err != nil {
			return nil, err
		}
		e := exam{checkCase: c, sp: sp, rng: rand.New(rand.NewPCG(1, 1)), finished: map[string]bool{}}
		err = e.run(ctx, m)
		if _, refused := errors.AsType[*core.InputError](err); refused || err != nil && ctx.Err() != nil {
			return nil, err
		}
		verdict := Verdict{Case: c.name, About: c.about, Trials: e.fresh, Warnings: e.warnings}
		if err != nil {
			verdict.Error = strings.TrimPrefix(err.Error(), "strategy "+m.name+" ")
		}
		if verdicts = append(verdicts, verdict); errors.Is(err, errLate) {
			break
		}
	}
	return verdicts, nil
}

// An exam stands in for the scheduler in one case.
type exam struct {
	checkCase
	sp  *space.Space
	rng *rand.Rand

	// finished has every point that was started.
	finished map[string]bool
	pending  []space.Point
	news     []core.Outcome

	fresh, repeats int
	warnings       []string
}

func (e *exam) run(ctx context.Context, strategy core.Strategy) error {
	problem, err := e.prepare()
	if err != nil {
		return err
	}
	search, err := strategy.Start(ctx, problem)
	if err != nil {
		return err
	}
	defer search.Close()
	goal := checkTrials
	if e.sp.Listed() {
		goal = min(goal, e.sp.Len())
	}
	for fruitless := 0; len(e.finished) < goal; e.finishOne() {
		before := e.fresh
		proposed, err := e.exchange(ctx, search, min(problem.Parallel-len(e.pending), goal-len(e.finished)))
		switch {
		case err != nil:
			return err
		case proposed == 0 && len(e.pending) == 0:
			return e.endedEarly(goal)
		case e.fresh > before:
			fruitless = 0
		case fruitless+1 == fruitlessAsks:
			return fmt.Errorf("proposed nothing new in %d asks, after %d of %d trials", fruitlessAsks, len(e.finished), goal)
		default:
			fruitless++
		}
	}
	if e.repeats > 0 {
		e.warnings = append(e.warnings, fmt.Sprintf("repeated a pending or finished point in %d of %d proposals", e.repeats, e.repeats+e.fresh))
	}
	return nil
}

// prepare makes the problem, and the trials that come before the search.
func (e *exam) prepare() (core.Problem, error) {
	problem := core.Problem{Space: e.sp, Seed: 1, MaxTrials: checkTrials, Parallel: max(1, e.parallel)}
	if e.unbounded {
		problem.MaxTrials = 0
	}
	for len(problem.Hints) < e.hints || len(e.finished) < e.told {
		p, err := e.sp.Sample(e.rng)
		if err != nil {
			return problem, err
		}
		if n := len(problem.Hints); n < e.hints {
			o := e.outcome(p)
			problem.Hints = append(problem.Hints, core.Hint{Point: p, Source: 2 * n / e.hints, Failed: o.Status != core.StatusOK, Loss: o.Loss})
		} else if !e.finished[p.Key()] {
			e.start(p)
			if len(e.finished) < e.told {
				e.finishOne()
			} else {
				e.news = append(e.news, core.Outcome{Point: p, Status: core.StatusPending})
			}
		}
	}
	return problem, nil
}

// exchange tells the news, asks for up to n points, and returns how many came.
func (e *exam) exchange(ctx context.Context, search core.Search, n int) (int, error) {
	if err := search.Tell(ctx, e.news); err != nil {
		return 0, err
	}
	e.news = nil
	points, err := search.Ask(ctx, n)
	for _, p := range points {
		if !e.sp.Valid(p) {
			return 0, fmt.Errorf("proposed an invalid point: %s", e.whyInvalid(p))
		}
		finished, known := e.finished[p.Key()]
		if known {
			e.repeats++
		} else {
			e.fresh++
			e.start(p)
		}
		if finished {
			e.news = append(e.news, e.outcome(p))
		}
	}
	return len(points), err
}

func (e *exam) start(p space.Point) {
	e.finished[p.Key()] = false
	e.pending = append(e.pending, p)
}

// finishOne ends a pending trial at random, if there is any.
func (e *exam) finishOne() {
	if len(e.pending) == 0 {
		return
	}
	i := e.rng.IntN(len(e.pending))
	e.finished[e.pending[i].Key()] = true
	e.news = append(e.news, e.outcome(e.pending[i]))
	e.pending = slices.Delete(e.pending, i, i+1)
}

// endedEarly only warns of a strategy that did something, since it may have converged.
func (e *exam) endedEarly(goal int) error {
	if e.fresh == 0 {
		return errors.New("proposed nothing, which ends the search")
	}
	e.warnings = append(e.warnings, fmt.Sprintf("ended the search after %d of %d trials, by proposing nothing with none pending", len(e.finished), goal))
	return nil
}

func (e *exam) whyInvalid(p space.Point) string {
	for _, axis := range e.sp.Axes() {
		if axis.Kind != space.AxisPermutation {
			if index := p[axis.Slot]; index < 0 || index >= axis.Count {
				return fmt.Sprintf("slot %d is %d, but must be an index of %s, from 0 to %d", axis.Slot, index, axis.Name, axis.Count-1)
			}
			continue
		}
		items := p[axis.Slot:][:axis.Count]
		for item := range axis.Count {
			if !slices.Contains(items, item) {
				return fmt.Sprintf("%s is %v, but must hold each of 0 to %d once", axis.Name, []int64(items), axis.Count-1)
			}
		}
	}
	return fmt.Sprintf("%s breaks the constraint %q", e.sp.Config(p), e.constraint)
}
