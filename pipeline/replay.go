package pipeline

import (
	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// readReplay reads [replay] and its recording, which holds the space.
func readReplay(root node) target {
	file := root.get("replay").table(replayShape).need("file")
	for _, foreign := range []node{root.get("space").get("params"), root.get("workloads"), root.get("verify"), root.get("limits")} {
		if foreign.present() {
			foreign.fail("a replay takes its parameters and results from the recording; remove this")
		}
	}
	path, err := render(file.text(), root.constants)
	if err != nil {
		file.fail("%v", err)
	}
	if root.err != nil {
		return target{}
	}
	path = resolve(root.dir, path)
	executor := root.recordings[path]
	if executor == nil {
		if executor, err = replay.Open(path); err != nil {
			file.fail("%v", err)
			return target{}
		}
		root.recordings[path] = executor
	}
	return target{
		spec: replaySpec{executor}, replay: executor, name: executor.Kernel(), executor: replay.Name, metrics: executor.Recording().Metrics,
	}
}

// replaySpec is a [targetSpec].
type replaySpec struct{ executor *replay.Executor }

func (replaySpec) Check(string, map[string]expr.Value, *space.Space, bool) error { return nil }

func (s replaySpec) Target(_ string, constants map[string]expr.Value, _ *space.Space) (core.Target, error) {
	target := s.executor.Target()
	target.Constants = constants
	return target, nil
}

func (s replaySpec) DefaultSpace(core.Device) space.Definition {
	return s.executor.Space().Definition()
}
