package pipeline

import (
	"cmp"
	"encoding/json"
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
	case e.isPath():
		if err := e.checkFile(); err != nil {
			return err
		}
		if _, err := exec.LookPath(e.path()); err != nil {
			return core.BadInput(e.key, "%s is not executable", e.word)
		}
	case !slices.Contains(Executors(), e.word):
		return core.BadInput(e.key, "unknown executor %q; %s", e.word, nearest(e.word, Executors()))
	}
	return nil
}

func (e executorSpec) command() plugins.Command {
	if e.isPath() {
		return plugins.Command{Path: e.path()}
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
	if !e.isPath() {
		return description, nil
	}
	if description.Identity == nil {
		description.Identity = map[string]string{}
	}
	digest, err := store.SumFile(e.path())
	description.Identity["executor_binary"] = string(digest)
	return description, err
}
