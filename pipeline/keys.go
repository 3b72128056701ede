package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core/expr"
)

// A shape is a kind of table with fixed keys.
type shape struct {
	// where names the table in messages.
	where string
	keys  []string
}

func newShape(where, keys string) *shape { return &shape{where, strings.Fields(keys)} }

var (
	rootShape = newShape("the top level", `constants space kernel command replay graph target executor measure verify
		limits workloads metrics objective search cache matrix profiler`)
	spaceShape  = newShape("[space]", "constraints params")
	paramShape  = newShape("a parameter's table", "values default min max step scale permutation")
	kernelShape = newShape("[kernel]", `source language name args problem_size grid_div_x grid_div_y grid_div_z block grid
		shared_memory flags include defines compiler entry returns_time setup reference bytes flops`)
	argShape       = newShape("an argument's table", "name type value size file access fill symbol expect fields")
	fillShape      = newShape("an argument's fill", "uniform")
	referenceShape = newShape("the kernel's reference", "source name block grid")
	verifyShape    = newShape("[verify]", "enabled atol rtol reduce group_by")
	limitsShape    = newShape("[limits]", "max_registers max_spill_bytes max_shared_memory min_occupancy")
	workloadsShape = newShape("[workloads]", "cases combine")
	executorShape  = newShape("[executor]", "name path options device device_kind")
	measureShape   = newShape("[measure]", "timeout build_timeout warmup samples flush_l2 data_seed")
	objectiveShape = newShape("[objective]", "minimize maximize require")
	searchShape    = newShape("[search]", "strategy max_trials time_limit seed options hints")
	replayShape    = newShape("[replay]", "file")
	cacheShape     = newShape("[cache]", "path")

	// shapes is in the order in which a stray key's home is looked for.
	shapes = []*shape{
		kernelShape, spaceShape, searchShape, measureShape, verifyShape, limitsShape, objectiveShape, workloadsShape,
		cacheShape, executorShape, commandShape, argShape, paramShape, fillShape, profilerShape, rootShape,
	}
)

// synonyms maps the words of Kernel Tuner, NumPy and habit to the keys that they mean.
var synonyms = map[string]string{
	"restrictions": "constraints", "conditions": "constraints",
	"tune_params": "params", "parameters": "params",
	"compiler_options": "flags", "cflags": "flags",
	"kernel_name": "name", "function": "name", "kernel_source": "source", "kernel_string": "source", "sources": "source",
	"arguments": "args", "cmem_args": "symbol", "smem_args": "shared_memory", "block_size_names": "block",
	"iterations": "samples", "repeats": "samples",
	"strategy_options": "options", "max_fevals": "max_trials", "trials": "max_trials", "budget": "max_trials",
	"objective_higher_is_better": "maximize", "maximise": "maximize", "minimise": "minimize",
	"dtype": "type", "length": "size", "shape": "size", "tolerance": "atol", "log": "scale",
	"lang": "language", "backend": "executor", "algorithm": "strategy",
}

// advice covers the foreign words that no one key replaces.
var advice = map[string]string{
	"answer": `give "reference" in [kernel], or "expect" in an argument's table; with neither, the default's output is the answer`,
}

// table checks that n has only the keys of its shape.
func (n node) table(of *shape) node {
	for _, name := range n.names() {
		if !slices.Contains(of.keys, name) {
			n.get(name).fail("unknown key; %s", of.meant(name))
			break
		}
	}
	return n
}

// meant says which key the writer of an unknown one was after.
func (s *shape) meant(word string) string {
	if text, ok := advice[word]; ok {
		return text
	}
	key := strings.ReplaceAll(strings.ToLower(word), "-", "_")
	if synonym, ok := synonyms[key]; ok {
		key = synonym
	}
	if slices.Contains(s.keys, key) {
		return fmt.Sprintf("did you mean %q?", key)
	}
	home := homeOf(key)
	switch {
	case home == rootShape:
		return fmt.Sprintf("did you mean a table of its own, [%s]?", key)
	case home != nil && key == word:
		return fmt.Sprintf("%q belongs in %s", key, home.where)
	case home != nil:
		return fmt.Sprintf("did you mean %q, in %s?", key, home.where)
	case s == spaceShape && expr.Suggest(key, s.keys) == "":
		return "parameters belong in [space.params], and conditions in \"constraints\""
	}
	return nearest(key, s.keys)
}

func homeOf(key string) *shape {
	for _, s := range shapes {
		if slices.Contains(s.keys, key) {
			return s
		}
	}
	return nil
}

// nearest offers the near miss among known words, or else all of them.
func nearest(word string, known []string) string {
	if near := expr.Suggest(word, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	return "the choices are " + strings.Join(known, ", ")
}
