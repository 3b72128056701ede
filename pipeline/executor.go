package pipeline

import (
	"cmp"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/cluster"
	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
)

// executorSpec is [executor].
type executorSpec struct {
	choice
	options json.RawMessage
	// devices holds indexes into the executor's list. Nil is all of them.
	devices []int
	// own is set for one of [Options.Executors].
	own core.Executor
	// clustered is set when a cluster's workers run it.
	clustered bool
	// kind is a part of the label of the devices to use, or all of it if wholeLabel is set.
	kind       choice
	wholeLabel bool
}

// everyKind asks for a job on each kind of device.
const everyKind = "all"

func readExecutor(table, varied node, dir, suited string, options Options) executorSpec {
	name, path := table.table(executorShape).get("name"), table.get("path")
	own := choice{word: cmp.Or(name.text(), suited), key: name.key, dir: dir}
	if path.present() {
		own.word, own.key = path.text(), path.key
		if !own.isPath() {
			own.word = "./" + own.word
		}
		if name.present() && name.text() != cluster.Name {
			path.fail(`give "name" or "path", not both`)
		}
	}
	kind := table.get("device_kind")
	spec := executorSpec{
		choice:    own.overridden(varied, "--executor", options.localExecutor()),
		options:   table.get("options").options(),
		clustered: options.Executor == cluster.Name || options.Executor == "" && !varied.present() && name.text() == cluster.Name,
		kind:      choice{word: kind.text(), key: kind.key}.overridden(node{}, "--device-kind", options.DeviceKind),
	}
	// A cluster runs the executor that the job would have had without it.
	if spec.word == cluster.Name {
		if spec.clustered, spec.choice = true, own; own.word == cluster.Name {
			spec.word = suited
		}
	}
	if spec.clustered && suited == replay.Name {
		spec.choice = own.overridden(varied, "--executor", options.Executor)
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

// localExecutor is the option that replaces a pipeline's executor, as a cluster does not.
func (o Options) localExecutor() string {
	if o.Executor == cluster.Name {
		return ""
	}
	return o.Executor
}

func (e executorSpec) check() error {
	switch {
	case e.own != nil && e.clustered:
		return core.BadInput(e.key, "an executor that is part of this program cannot run on a cluster")
	case e.clustered && !e.isPath():
		// Only the workers need to have it.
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
			e.word, nearest(e.word, append(knownExecutors(), cluster.Name)), installedPrefix+e.word)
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
// On a cluster both have been done, for each worker.
func (e executorSpec) narrow(description core.Description) (core.Description, error) {
	if e.clustered {
		return description, nil
	}
	description, err := e.keepDevices(description)
	if program := e.program(); err == nil && program != "" {
		return local.WithBinary(description, program)
	}
	return description, err
}

func (e executorSpec) keepDevices(description core.Description) (core.Description, error) {
	all := description.Devices
	if e.devices != nil {
		description.Devices = nil
		for i, index := range e.devices {
			if index >= len(all) {
				return description, core.BadInput(itemKey("executor.device", i),
					"there is no device %d: %s has %d, numbered from 0; see `tunerd devices`", index, e.word, len(all))
			}
			description.Devices = append(description.Devices, all[index])
		}
	}
	if all = description.Devices; e.kind.word == "" || e.kind.word == everyKind || len(all) == 0 {
		return description, nil
	}
	description.Devices = slices.DeleteFunc(slices.Clone(all), func(d core.Device) bool {
		return d.Label != e.kind.word && (e.wholeLabel || !strings.Contains(strings.ToLower(d.Label), strings.ToLower(e.kind.word)))
	})
	if len(description.Devices) == 0 {
		return description, core.BadInput(e.kind.key, "there is no device of the kind %q, only %s", e.kind.word, strings.Join(labelsOf(all), " and "))
	}
	return description, nil
}

// labelsOf returns each label once, in order.
func labelsOf(devices []core.Device) (labels []string) {
	for _, d := range devices {
		labels = append(labels, d.Label)
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}
