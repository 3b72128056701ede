package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/fusion"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/sdk/store"
)

// graphMaxTrials is the default budget of each of a graph's kernels, whose spaces are
// small and start from a good guess.
const graphMaxTrials = 16

var (
	graphShape  = newShape("[graph]", "name inputs ops outputs")
	tensorShape = newShape("a tensor's table", "type shape")
)

// graphSpec is [graph], with the tables that apply to each of its kernels.
type graphSpec struct {
	graph *graph.Graph
	// unused names the tensors that no output needs.
	unused []string
	verify kernel.VerifySpec
	limits kernel.LimitsSpec
	keepL2 bool
	// anyExecutor is set if [executor] names none.
	anyExecutor bool
	// budgeted holds the keys of the stages that give their own max_trials.
	budgeted []string
}

func readGraph(root node) target {
	table := root.get("graph").table(graphShape)
	verify := root.get("verify").table(verifyShape)
	spec := &graphSpec{
		verify: readVerify(verify), limits: readLimits(root.get("limits").table(limitsShape)),
		keepL2:      !root.get("measure").get("flush_l2").boolean(true),
		anyExecutor: !root.get("executor").get("name").present() && !root.get("executor").get("path").present(),
	}
	for _, foreign := range []struct {
		node
		why string
	}{
		{root.get("space"), "each kernel's space comes from the device"},
		{root.get("workloads"), "its kernels are made for one shape; [matrix] tunes several"},
		{root.get("objective"), "it is tuned for time"},
		{root.get("metrics"), "it is tuned for time"},
		{verify.get("reduce"), "each element is compared"},
		{verify.get("group_by"), "each configuration must give the same result"},
	} {
		if foreign.present() {
			foreign.fail("this does not apply to a [graph]: %s", foreign.why)
		}
	}
	for _, stage := range root.get("search").items() {
		if stage.get("max_trials").present() {
			spec.budgeted = append(spec.budgeted, stage.key)
		}
	}
	spec.graph, spec.unused = readOperators(table)
	return target{
		spec: spec, name: cmp.Or(table.get("name").text(), fusion.Kind), executor: "cpu",
		family: fmt.Sprintf("%s:%.16s", fusion.Kind, store.Sum([]byte(spec.graph.Signature()))),
	}
}

func readOperators(table node) (g *graph.Graph, unused []string) {
	builder := graph.NewBuilder(table.constants)
	add := func(at node, step func() error) {
		if at.err != nil {
			return
		} else if err := step(); err != nil {
			at.fail("%v", err)
		}
	}
	var types []string
	for _, of := range graph.Types() {
		types = append(types, string(of))
	}
	inputs := table.need("inputs")
	for _, name := range inputs.names() {
		input := inputs.get(name).table(tensorShape)
		of := kernel.Type(input.need("type").choice(types...))
		shape := listOf(input.need("shape"), func(axis node) int { return axis.whole(1, 0) })
		add(input, func() error { return builder.Input(name, of, shape) })
	}
	for _, statement := range table.need("ops").filled().items() {
		text := statement.text()
		add(statement, func() error { return builder.Statement(text) })
	}
	for _, output := range table.need("outputs").filled().items() {
		name := output.text()
		add(output, func() error { return builder.Output(name) })
	}
	return builder.Graph()
}

// Check has nothing to add to the reading of a graph.
func (*graphSpec) Check(string, map[string]expr.Value, *space.Space, bool) error { return nil }

func (s *graphSpec) Target(_ string, constants map[string]expr.Value, _ *space.Space) (core.Target, error) {
	return fusion.Target(s.graph, constants), nil
}

// DefaultSpace is empty: the parameters are those of the kernels.
func (*graphSpec) DefaultSpace(core.Device) space.Definition { return space.Definition{} }

// IsGraph reports whether the job is a [graph].
func (plan *Plan) IsGraph() bool {
	_, ok := plan.target.spec.(*graphSpec)
	return ok
}

// GraphSize counts the operators of a [graph] as they were written, and is 0 for any other job.
func (plan *Plan) GraphSize() int {
	if spec, ok := plan.target.spec.(*graphSpec); ok {
		return len(spec.graph.Ops)
	}
	return 0
}

// kernelStages returns the stages with a graph's default budget.
func (s *graphSpec) kernelStages(stages []stage, options Options) []stage {
	stages = slices.Clone(stages)
	for i, each := range stages {
		if options.MaxTrials == 0 && each.MaxTrials > 0 && !slices.Contains(s.budgeted, each.table) {
			stages[i].MaxTrials = graphMaxTrials
		}
	}
	return stages
}
