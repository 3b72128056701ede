package pipeline

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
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

// stage is a [core.Stage] whose strategy is not loaded yet.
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
		s.Name = s.strategy.word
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

func readMaxTrials(n node, strategy string) int {
	if n.value == math.Inf(1) || !n.present() && strategy == exhaustive {
		return 0
	}
	return n.whole(1, defaultMaxTrials)
}

func (s stage) isModule() bool { return strings.HasSuffix(s.Name, ".wasm") || s.strategy.isPath() }

func (s stage) check() error {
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
	if s.isModule() {
		s.Strategy, err = wasm.Load(host, s.strategy.path())
	} else {
		s.Strategy, err = wasm.Builtin(host, s.Name)
	}
	if err != nil {
		return core.Stage{}, core.BadInput(s.strategy.key, "%v", err)
	}
	return s.Stage, nil
}
