package pipeline

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tunerd/tunerd/backends/command"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/sdk/store"
)

// commandTimeout is the default deadline of a program's build, and of its run.
const commandTimeout = 30 * time.Minute

var (
	commandShape = newShape("[command]", "name build run check templates env inputs outputs metrics flags")
	metricShape  = newShape("a metric's table", "regex json file")
	groupShape   = newShape("a group of flags", "params format")
)

// readCommand reads [command]. It checks its form, and leaves its meaning to [command.Spec.Validate].
func readCommand(root node) target {
	table := root.get(command.Kind).table(commandShape)
	for _, foreign := range []node{root.get("verify"), root.get("limits"), root.get("measure").get("flush_l2")} {
		if foreign.present() {
			foreign.fail(`this is for a [kernel]; a [command] has "check", and "require" in [objective]`)
		}
	}
	spec := commandSpec{inputs: listOf(table.get("inputs"), readInput), Spec: command.Spec{
		Build:     readArgv(table.get("build")),
		Run:       readArgv(table.need("run")),
		Check:     readArgv(table.get("check")),
		Env:       mapOf(table.get("env"), node.macro),
		Templates: mapOf(table.get("templates"), readTemplateSource),
		Outputs:   listOf(table.get("outputs"), node.text),
		Metrics:   mapOf(table.get("metrics"), readMetric),
		Flags:     mapOf(table.get("flags"), readGroup),
		InPlace:   !table.get("inputs").present(),
	}}
	spec.WantsMemory = root.get("objective").mentions(command.MetricPeakMemory) || root.get("metrics").mentions(command.MetricPeakMemory)
	name := cmp.Or(table.get("name").text(), filepath.Base(root.dir))
	return target{spec: spec, name: name, family: command.Kind + ":" + name, executor: command.Kind, metrics: spec.MetricNames()}
}

func readArgv(list node) []string {
	if list.present() && !list.isList() {
		list.fail(`expected a list of arguments, such as ["./bench", "--tile", "${tile}"] or ["sh", "-c", "..."], found %s`, list.describe())
	}
	return listOf(list.filled(), node.macro)
}

// readTemplateSource returns a path from the pipeline's folder, as a target's files are named.
func readTemplateSource(n node) string {
	path, _ := filepath.Rel(n.dir, resolve(n.dir, n.text())) // both are absolute
	return path
}

func readMetric(table node) command.Metric {
	if !table.isTable() {
		table.fail(`expected a table, such as { regex = 'rate: ([0-9.]+)' } or { json = "rate" }, found %s`, table.describe())
	}
	table.table(metricShape)
	return command.Metric{Regex: table.get("regex").text(), JSON: table.get("json").text(), File: table.get("file").text()}
}

func readGroup(table node) command.Group {
	table.table(groupShape)
	return command.Group{Params: listOf(table.need("params").filled(), node.text), Format: listOf(table.get("format").filled(), node.text)}
}

// commandSpec is a [targetSpec].
type commandSpec struct {
	command.Spec
	inputs []input
}

func (s commandSpec) Check(dir string, constants map[string]expr.Value, sp *space.Space, _ bool) error {
	var files []string
	for _, in := range s.inputs {
		paths, err := in.match(dir, constants)
		if err != nil {
			return err
		}
		files = append(files, paths...)
	}
	if err := s.Validate(dir, constants, sp); err != nil || s.InPlace {
		return err
	}
	// The first command can only be one of the inputs, or a template.
	key, first := "command.run[0]", s.Run[0]
	if s.Build != nil {
		key, first = "command.build[0]", s.Build[0]
	}
	files = slices.AppendSeq(files, maps.Keys(s.Templates))
	if strings.Contains(first, "/") && !filepath.IsAbs(first) && !strings.Contains(first, "${") &&
		!slices.ContainsFunc(files, func(path string) bool { return filepath.Clean(path) == filepath.Clean(first) }) {
		return core.BadInput(key, `%s is not among the "inputs", and a trial's folder holds nothing else`, first)
	}
	return nil
}

func (s commandSpec) Target(dir string, constants map[string]expr.Value, _ *space.Space) (target core.Target, err error) {
	var copied, shared []input
	for _, in := range s.inputs {
		if written, _ := render(in.pattern, constants); filepath.IsAbs(written) {
			shared = append(shared, in)
		} else {
			copied = append(copied, in)
		}
	}
	target = core.Target{Kind: command.Kind, Constants: constants, Dir: dir}
	if target.Files, err = digestInputs(copied, dir, constants); err != nil {
		return target, err
	}
	for name, source := range s.Templates {
		if target.Files[source], err = store.SumFile(filepath.Join(dir, source)); err != nil {
			return target, core.BadInput(childKey("command.templates", name), "%v", err)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(target.Files)) {
		if info, err := os.Stat(filepath.Join(dir, path)); err == nil && info.Mode()&0o111 != 0 {
			s.Executable = append(s.Executable, path)
		}
	}
	outside, err := digestInputs(shared, dir, constants)
	if err != nil {
		return target, err
	}
	s.Shared = map[string]core.Digest{}
	for path, digest := range outside {
		s.Shared[filepath.Join(dir, path)] = digest
	}
	target.Spec, err = json.Marshal(s.Spec)
	return target, err
}

func (commandSpec) DefaultSpace(core.Device) space.Definition { return space.Definition{} }

// fitCommand gives a program's plan its own defaults.
func (plan *Plan) fitCommand(measure node) {
	if plan.IsCommand() {
		plan.measure.Timeout = measure.get("timeout").duration(commandTimeout)
		plan.measure.BuildTimeout = measure.get("build_timeout").duration(commandTimeout)
	}
}

// IsCommand reports whether the job tunes a whole program, whose parameters are not macros.
func (plan *Plan) IsCommand() bool {
	_, is := plan.target.spec.(commandSpec)
	return is
}

// CommandLines returns a configuration's build and run as a shell would take them, for the
// first workload. Each is empty if the job has no such command.
func (plan *Plan) CommandLines(config space.Config) (build, run string) {
	if spec, is := plan.target.spec.(commandSpec); is {
		if build, run, err := spec.Lines(plan.workloads[0].all, config); err == nil {
			return build, run
		}
	}
	return "", ""
}
