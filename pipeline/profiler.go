package pipeline

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/backends/profiler"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/plugins"
)

const defaultProfileTimeout = 5 * time.Minute

var profilerShape = newShape("[profiler]", "enabled full path timeout")

// profilerSpec is [profiler]. Its choice has no word for the built-in one.
type profilerSpec struct {
	choice
	enabled, full bool
	timeout       time.Duration
}

// readProfiler reads [profiler], and what else asks for figures beyond time. The rest of
// the plan has been read.
func (plan *Plan) readProfiler(root node, dir string) {
	table := root.get("profiler").table(profilerShape)
	path := table.get("path")
	plan.profiler = profilerSpec{
		choice:  choice{word: path.text(), key: path.key, dir: dir},
		enabled: table.get("enabled").boolean(true), full: table.get("full").boolean(false),
		timeout: table.get("timeout").duration(defaultProfileTimeout),
	}
	if spec, ok := plan.target.spec.(*kernel.Spec); ok {
		stated := root.get("kernel")
		plan.objective.Work = core.Work{Bytes: stated.get("bytes").formula(), Flops: stated.get("flops").formula()}
		spec.Sensors = plan.sensors()
		plan.target.metrics = slices.Concat(plan.target.metrics, spec.Sensors)
	}
}

// sensors returns the names of the sensors that are not the pipeline's own, if it uses any.
func (plan *Plan) sensors() []string {
	var own []string
	for _, w := range plan.workloads {
		own = append(own, w.all.names()...)
	}
	sources := append([]string{plan.objective.Expression}, plan.objective.Require...)
	for name, source := range plan.objective.Metrics {
		own, sources = append(own, name), append(sources, source)
	}
	for _, param := range plan.spaceSpec.Params {
		own = append(own, param.Name)
	}
	free := slices.DeleteFunc(slices.Clone(kernel.SensorMetrics), func(name string) bool { return slices.Contains(own, name) })
	for _, source := range sources {
		// A fault is reported when the objective is checked.
		if e, err := expr.Parse(source); err == nil && slices.ContainsFunc(e.Names(), func(name string) bool { return slices.Contains(free, name) }) {
			return free
		}
	}
	return nil
}

func (p profilerSpec) check() error {
	if p.word == "" || !p.enabled {
		return nil
	}
	if err := p.checkFile(); err != nil {
		return err
	}
	if _, err := exec.LookPath(p.path()); err != nil {
		return core.BadInput(p.key, "%s is not executable", p.word)
	}
	return nil
}

// profilerOf returns nil for a job that is not profiled.
func (r *runner) profilerOf(plan *Plan, executor core.Executor) core.Profiler {
	spec := plan.profiler
	_, isKernel := plan.target.spec.(*kernel.Spec)
	if !spec.enabled || !isKernel && spec.word == "" || plan.target.replay != nil {
		return nil
	}
	plugin, ok := executor.(*local.Executor)
	if !ok {
		refusal := errors.New("the kernel ran on a cluster, and only this machine's devices are profiled")
		if plan.executor.own != nil {
			refusal = errors.New("an executor in Options.Executors shares no binaries with a profiler's process")
		}
		return profilerFunc(func(context.Context, core.ProfileRequest) (core.Profile, error) { return core.Profile{}, refusal })
	}
	command := plugins.Command{Path: spec.path()}
	if spec.word == "" {
		command = plugins.Builtin(profiler.PluginName)
		command.Env = []string{profiler.PeaksVariable + "=" + r.peaksFolder()}
	}
	inner := plugin.Profiler(command, spec.timeout)
	return profilerFunc(func(ctx context.Context, request core.ProfileRequest) (core.Profile, error) {
		if spec.full {
			request.Budget = 0
		}
		return inner.Profile(ctx, request)
	})
}

// peaksFolder is the user's whatever the cache file, since peaks are the machine's.
func (p *Pipeline) peaksFolder() string {
	folder, err := os.UserCacheDir()
	if err != nil || p.options.NoCache {
		return ""
	}
	return filepath.Join(folder, "tunerd", "peaks")
}

type profilerFunc func(context.Context, core.ProfileRequest) (core.Profile, error)

func (f profilerFunc) Profile(ctx context.Context, request core.ProfileRequest) (core.Profile, error) {
	return f(ctx, request)
}
