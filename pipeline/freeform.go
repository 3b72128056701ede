package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"

	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/plugins"
)

// freeFormKind is the table that only a third party's executor understands.
const freeFormKind = "target"

// readFreeForm reads [target]. Its name and inputs are tunerd's, and the rest is the executor's.
func readFreeForm(root node) target {
	table := root.get(freeFormKind)
	for _, foreign := range []node{root.get("verify"), root.get("limits")} {
		if foreign.present() {
			foreign.fail("this table is for a [kernel]; an executor of your own takes its settings from [target]")
		}
	}
	rest := map[string]any{}
	maps.Copy(rest, as[map[string]any](table, "a table"))
	delete(rest, "name")
	delete(rest, "inputs")
	encoded, err := json.Marshal(rest)
	if err != nil {
		table.fail("a target cannot hold inf or nan")
	}
	name := filepath.Base(root.dir)
	if given := table.get("name"); given.present() {
		name = given.text()
	}
	spec := freeFormSpec{encoded: encoded, inputs: listOf(table.get("inputs"), readInput)}
	return target{spec: spec, name: name, family: freeFormKind + ":" + name}
}

// FreeForm reports whether the job tunes a [target], whose parameters are not macros.
func (plan *Plan) FreeForm() bool {
	_, is := plan.target.spec.(freeFormSpec)
	return is
}

// checkFreeForms has each [target] validated by its executor, which may lack its device.
func (p *Pipeline) checkFreeForms(ctx context.Context, host *plugins.Host) error {
	r := &runner{Pipeline: p, host: host, executors: map[choice]*local.Executor{}}
	for _, plan := range p.Plans {
		if !plan.FreeForm() {
			continue
		}
		err := r.addWorkloads(ctx, plan, &core.Job{})
		if _, missing := errors.AsType[*core.UnavailableError](err); err != nil && !missing {
			return p.blame(err, plan.label)
		}
	}
	return nil
}

// freeFormSpec is a [targetSpec].
type freeFormSpec struct {
	encoded json.RawMessage
	inputs  []input
}

func (s freeFormSpec) Check(dir string, constants map[string]expr.Value, _ *space.Space, _ bool) error {
	for _, in := range s.inputs {
		if _, err := in.match(dir, constants); err != nil {
			return err
		}
	}
	return nil
}

func (s freeFormSpec) Target(dir string, constants map[string]expr.Value, _ *space.Space) (core.Target, error) {
	files, err := digestInputs(s.inputs, dir, constants)
	return core.Target{Kind: freeFormKind, Spec: s.encoded, Constants: constants, Files: files, Dir: dir}, err
}

func (freeFormSpec) DefaultSpace(core.Device) space.Definition { return space.Definition{} }
