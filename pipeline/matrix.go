package pipeline

import (
	"slices"

	"github.com/tunerd/tunerd/core/expr"
)

const maxJobs = 1000

// The keys of [matrix] that are not constants.
const (
	strategyAxis = "strategy"
	executorAxis = "executor"
)

// combination is one job of a matrix.
type combination struct {
	// label holds all that sets it apart, and constants those that are constants.
	label, constants settings
	// strategy and executor are absent unless the matrix varies them.
	strategy, executor node
}

// readMatrix returns every combination, with the last key varying fastest. An
// axis that the options fix is left out.
func readMatrix(table node, options Options) []combination {
	combinations := []combination{{}}
	owners := map[string]string{}
	for _, name := range table.names() {
		axis := table.get(name)
		choices := readAxis(name, axis, owners)
		if name == strategyAxis && (options.Strategy != "" || options.Only != "") || name == executorAxis && options.localExecutor() != "" {
			continue
		}
		if len(combinations)*len(choices) > maxJobs {
			axis.fail("a matrix may have at most %d jobs", maxJobs)
			return nil
		}
		var product []combination
		for _, earlier := range combinations {
			for _, choice := range choices {
				product = append(product, earlier.and(choice))
			}
		}
		combinations = product
	}
	return combinations
}

func (c combination) and(other combination) combination {
	c.label = slices.Concat(c.label, other.label)
	c.constants = slices.Concat(c.constants, other.constants)
	if other.strategy.present() {
		c.strategy = other.strategy
	}
	if other.executor.present() {
		c.executor = other.executor
	}
	return c
}

// readAxis reads one key's choices. owners maps each constant to the key that varies it.
func readAxis(name string, axis node, owners map[string]string) []combination {
	var choices []combination
	seen := map[string]bool{}
	for _, item := range axis.filled().items() {
		var choice combination
		switch {
		case name == strategyAxis:
			choice = combination{label: settings{{name, expr.String(item.text())}}, strategy: item}
		case name == executorAxis:
			choice = combination{label: settings{{name, expr.String(item.text())}}, executor: item}
		case item.isTable():
			choice.constants = readSettings(item, item.names())
		default:
			choice.constants = settings{readSetting(name, item)}
		}
		for _, constant := range choice.constants {
			if owner, ok := owners[constant.name]; !ok {
				checkMatrixConstant(constant.name, item)
			} else if owner != name {
				item.fail("%q is already varied by %q", constant.name, owner)
			}
			owners[constant.name] = name
			choice.label = append(choice.label, constant)
		}
		if seen[choice.label.String()] {
			item.fail("%s is given twice", choice.label)
		}
		seen[choice.label.String()] = true
		choices = append(choices, choice)
	}
	return choices
}

// checkMatrixConstant refuses a name that looks like a setting and that nothing
// uses. Taken for a constant, it would quietly give the same job several times.
func checkMatrixConstant(name string, at node) {
	axes := []string{strategyAxis, executorAxis}
	switch home := homeOf(name); {
	case slices.Contains(axes, name):
		at.fail("%q is a key of [matrix] itself, and cannot vary with constants", name)
	case expr.Suggest(name, axes) != "" && !at.root().mentions(name):
		at.fail("nothing uses the constant %q; %s", name, nearest(name, axes))
	case (home == searchShape || home == measureShape) && !at.root().mentions(name):
		at.fail("nothing uses the constant %q: a matrix varies constants, not the keys of %s", name, home.where)
	}
}
