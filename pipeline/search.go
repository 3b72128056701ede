package pipeline

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/strategies/wasm"
)

// Defaults of [search].
const (
	defaultStrategy  = "bayesian"
	defaultMaxTrials = 200
	defaultSeed      = 1
	// exhaustive is the strategy that has no default budget.
	exhaustive = "grid"
)

// stage is a [core.Stage] whose strategy is not loaded yet, unless it is the program's own.
type stage struct {
	core.Stage
	// table is the stage's key in the file.
	table    string
	strategy choice
}

// readStages reads [search] or [[search]]. A strategy from the options or the
// matrix replaces the stages with one, on the budget of the first.
func readStages(search, varied node, dir string, options Options) []stage {
	tables := search.filled().items()
	if len(tables) == 0 {
		tables = []node{search}
	}
	if varied.present() && len(tables) > 1 {
		search.fail("a matrix of strategies cannot be used with several stages")
	}
	var stages []stage
	for _, table := range tables {
		named := table.table(searchShape).get("strategy")
		own := choice{word: cmp.Or(named.text(), defaultStrategy), key: named.key, dir: dir}
		s := stage{table: table.key, strategy: own.overridden(varied, "--strategy", options.Strategy)}
		s.Name, s.Strategy = s.strategy.word, options.Strategies[s.strategy.word]
		// Options are written for one strategy, unless a matrix leaves open which.
		if own.word == s.Name || varied.present() && !named.present() {
			s.Options = table.get("options").options()
		}
		s.MaxTrials = cmp.Or(options.MaxTrials, readMaxTrials(table.get("max_trials"), s.Name))
		s.TimeLimit = cmp.Or(options.TimeLimit, table.get("time_limit").duration(0))
		s.Seed = uint64(table.get("seed").whole(0, defaultSeed))
		if options.Seed != nil {
			s.Seed = *options.Seed
		}
		stages = append(stages, s)
	}
	if options.Strategy != "" {
		return stages[:1]
	}
	return stages
}

// readHints is false if any stage turns hints off, since later stages build on earlier ones.
func readHints(search node) bool {
	return !slices.Contains(listOf(search, func(table node) bool { return table.get("hints").boolean(true) }), false)
}

func readMaxTrials(n node, strategy string) int {
	if n.value == math.Inf(1) || !n.present() && strategy == exhaustive {
		return 0
	}
	return n.whole(1, defaultMaxTrials)
}

func (s stage) isModule() bool { return strings.HasSuffix(s.Name, ".wasm") || s.strategy.isPath() }

func (s stage) check() error {
	if s.Strategy != nil {
		return nil
	}
	if s.isModule() {
		return s.strategy.checkFile()
	}
	if !slices.Contains(wasm.Builtins(), s.Name) {
		hint := nearest(cmp.Or(strategySynonyms[s.Name], s.Name), wasm.Builtins())
		return core.BadInput(s.strategy.key, "unknown strategy %q; %s", s.Name, hint)
	}
	return nil
}

// strategySynonyms maps Kernel Tuner's names.
var strategySynonyms = map[string]string{
	"brute_force": "grid", "random_sample": "random", "genetic_algorithm": "genetic", "bayes_opt": "bayesian",
}

func (s stage) load(host *plugins.Host) (core.Stage, error) {
	var err error
	strategy := s.Strategy
	switch {
	case strategy != nil:
	case s.isModule():
		strategy, err = wasm.Load(host, s.strategy.path())
	default:
		strategy, err = wasm.Builtin(host, s.Name)
	}
	s.Strategy = placedStrategy{strategy, s}
	return s.Stage, s.blame(err)
}

// placedStrategy is a strategy whose input errors point at its own stage.
type placedStrategy struct {
	core.Strategy
	stage stage
}

func (p placedStrategy) Start(ctx context.Context, problem core.Problem) (core.Search, error) {
	search, err := p.Strategy.Start(ctx, problem)
	return search, p.stage.blame(err)
}

// blame corrects the key of a strategy's error, which knows nothing of stages, matrices or flags.
func (s stage) blame(err error) error {
	input, ok := errors.AsType[*core.InputError](err)
	if !ok {
		return err
	}
	key := s.strategy.key
	if strings.HasPrefix(input.Key, "search.options") {
		key = s.table + strings.TrimPrefix(input.Key, "search")
	}
	return core.BadInput(key, "%s", input.Cause)
}

// tryStrategies starts each strategy that could refuse its module or options, once.
// A run skips the very first, which is about to start anyway.
func (p *Pipeline) tryStrategies(ctx context.Context, host *plugins.Host, skipFirst bool) error {
	tried := map[[2]string]bool{}
	for _, plan := range p.Plans {
		for _, s := range plan.stages {
			key := [2]string{s.Name, string(s.Options)}
			skip := tried[key] || skipFirst && len(tried) == 0 || plan.only != nil || s.Options == nil && !s.isModule()
			if tried[key] = true; skip {
				continue
			}
			if err := s.try(ctx, host, plan.Space); err != nil {
				return p.blame(err, plan.label)
			}
		}
	}
	return nil
}

func (s stage) try(ctx context.Context, host *plugins.Host, sp *space.Space) error {
	loaded, err := s.load(host)
	if err != nil {
		return err
	}
	search, err := loaded.Strategy.Start(ctx, core.Problem{Space: sp, Seed: s.Seed, Options: s.Options, MaxTrials: s.MaxTrials, Parallel: 1})
	if err != nil {
		return err
	}
	return search.Close()
}

// LoadStrategy returns the strategy that [Options.Strategy] would name.
func LoadStrategy(host *plugins.Host, name string) (core.Strategy, error) {
	s := stage{Stage: core.Stage{Name: name}, table: "search", strategy: choice{word: name, key: "--strategy"}}
	if err := s.check(); err != nil {
		return nil, err
	}
	loaded, err := s.load(host)
	return loaded.Strategy, err
}
