package pipeline

import (
	"slices"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// targetSpec is what each kind of target does in its own way.
type targetSpec interface {
	// Check validates all that needs no device.
	Check(dir string, constants map[string]expr.Value, sp *space.Space, readFiles bool) error
	Target(dir string, constants map[string]expr.Value, sp *space.Space) (core.Target, error)
	// DefaultSpace serves a pipeline that has no parameters.
	DefaultSpace(device core.Device) space.Definition
}

// target is the thing that a pipeline tunes.
type target struct {
	spec         targetSpec
	name, family string
	// replay is set for a recording, which is its own executor.
	replay *replay.Executor
	// executor is the built-in one that suits it, or empty.
	executor string
	// metrics names all that a built-in executor may report of it, beyond time.
	metrics []string
	// setup is a command that makes its files, with ${} over constants.
	setup []string
	// unusable says why the pipeline can be counted but not run.
	unusable error
}

// targetKinds maps a target's table to its reader, which is given the whole file.
var targetKinds = map[string]func(root node) target{
	"kernel": readKernel, "command": readCommand, "replay": readReplay, "graph": readGraph, freeFormKind: readFreeForm,
}

func readTarget(root node) target {
	kinds := slices.DeleteFunc(root.names(), func(name string) bool {
		_, isTarget := targetKinds[name]
		return !isTarget
	})
	switch {
	case len(kinds) == 0:
		return target{unusable: core.BadInput("", "there is nothing to tune; add a [kernel] table, or a [command] or a [graph]")}
	case len(kinds) > 1:
		root.get(kinds[1]).fail("a job has one target, and this one already has [%s]", kinds[0])
	default:
		return targetKinds[kinds[0]](root)
	}
	return target{}
}

// setupCommand returns the setup command under one workload's constants.
func (t target) setupCommand(values constants) ([]string, error) {
	argv := make([]string, len(t.setup))
	for i, text := range t.setup {
		var err error
		if argv[i], err = render(text, values); err != nil {
			return nil, core.BadInput(itemKey("kernel.setup", i), "%v", err)
		}
	}
	return argv, nil
}

// render substitutes each ${expression} over constants.
func render(text string, values constants) (string, error) {
	template, err := expr.ParseTemplate(text)
	if err == nil {
		err = template.CheckNames(values.names())
	}
	if err != nil {
		return "", err
	}
	return template.Render(values.lookup)
}
