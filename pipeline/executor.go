package pipeline

import (
	"cmp"
	"encoding/json"
	"maps"
	"os/exec"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/sdk/store"
)

// executorSpec is [executor].
type executorSpec struct {
	choice
	options json.RawMessage
	// devices holds indexes into the executor's list. Nil is all of them.
	devices []int
	// own is set for one of [Options.Executors].
	own core.Executor
}

func readExecutor(table, varied node, dir, suited string, options Options) executorSpec {
	name, path := table.table(executorShape).get("name"), table.get("path")
	own := choice{word: cmp.Or(name.text(), suited), key: name.key, dir: dir}
	if path.present() {
		own.word, own.key = path.text(), path.key
		if !own.isPath() {
			own.word = "./" + own.word
		}
		if name.present() {
			path.fail(`give "name" or "path", not both`)
		}
	}
	spec := executorSpec{
		choice:  own.overridden(varied, "--executor", options.Executor),
		options: table.get("options").options(),
	}
	spec.own = options.Executors[spec.word]
	for _, item := range table.get("device").filled().items() {
		index := item.whole(0, 0)
		if slices.Contains(spec.devices, index) {
			item.fail("device %d is given twice", index)
		}
		spec.devices = append(spec.devices, index)
	}
	return spec
}

func (e executorSpec) check() error {
	switch {
	case e.own != nil:
	case e.isPath():
		if err := e.checkFile(); err != nil {
			return err
		}
		if _, err := exec.LookPath(e.path()); err != nil {
			return core.BadInput(e.key, "%s is not executable", e.word)
		}
	case !isBuiltin(e.word) && e.program() == "":
		return core.BadInput(e.key, "unknown executor %q; %s (there is no %s on PATH)",
			e.word, nearest(e.word, knownExecutors()), installedPrefix+e.word)
	}
	return nil
}

// program returns the path of a third party's executor, or "" for a built-in one.
func (e executorSpec) program() string {
	if e.own != nil {
		return thisProgram()
	}
	if e.isPath() {
		return e.path()
	}
	return installedProgram(e.word)
}

func (e executorSpec) command() plugins.Command {
	if program := e.program(); program != "" {
		return plugins.Command{Path: program}
	}
	return plugins.Builtin(e.word)
}

// narrow keeps the chosen devices of a description, and adds a foreign binary to its identity.
func (e executorSpec) narrow(description core.Description) (core.Description, error) {
	if e.devices != nil {
		all := description.Devices
		description.Devices = nil
		for i, index := range e.devices {
			if index >= len(all) {
				return description, core.BadInput(itemKey("executor.device", i),
					"there is no device %d: %s has %d, numbered from 0; see `tunerd devices`", index, e.word, len(all))
			}
			description.Devices = append(description.Devices, all[index])
		}
	}
	program := e.program()
	if program == "" {
		return description, nil
	}
	identity := map[string]string{}
	maps.Copy(identity, description.Identity)
	description.Identity = identity
	digest, err := store.SumFile(program)
	description.Identity["executor_binary"] = string(digest)
	return description, err
}
