package fusion

import (
	"flag"
	"math"
	"slices"
	"testing"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/fusion/eval"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/internal/graphtest"
	"github.com/tunerd/tunerd/fusion/planner"
)

var plans = flag.Int("plans", 8, "how many random graphs are planned and evaluated without a device")

func planned(t *testing.T, g *graph.Graph) []*planner.Choice {
	t.Helper()
	plan, err := Plan(g, cpu.Host(), kernel.LimitsSpec{})
	if err != nil {
		t.Fatal(err)
	}
	return plan.Choices
}

// missed counts the elements that an exam would refuse from a kernel that computes a group exactly.
func missed(t *testing.T, e *exam, group *graph.Group) (count int) {
	exact := eval.New(&group.Graph, func(tensor *graph.Tensor) []float64 { return e.inputs[slices.Index(group.Inputs, tensor)] })
	for n, tensor := range group.Outputs {
		want := e.outputs[n]
		size, wide := typical(want.Data), slack(want, tensor.Type)
		for i, got := range exact.Take(t.Context(), tensor).Data {
			allowed := tensor.Type.Tolerance() * (size + math.Abs(want.Data[i]))
			if wide != nil {
				allowed += float64(wide[i])
			}
			if math.Abs(got-want.Data[i]) > allowed || math.IsInf(want.Data[i], 0) && got != want.Data[i] && wide == nil {
				count++
			}
		}
	}
	return count
}

// missedByPlan checks some choices against a graph, as a whole plan is checked.
func missedByPlan(t *testing.T, g *graph.Graph, choices []*planner.Choice) (count int) {
	var chosen []launch
	for _, choice := range choices {
		chosen = append(chosen, launch{Choice: choice})
	}
	job := &tuning{Job: Job{Graph: g}}
	truth := eval.New(job.reference(chosen), data{Graph: g}.draw)
	for _, l := range chosen {
		count += missed(t, job.examFrom(t.Context(), truth, l.Group), l.Group)
	}
	return count
}

func TestAGroupThatIsNotTheGraphFailsBehindAnotherKernel(t *testing.T) {
	g := graphtest.Parse("x 9 33, w 33 33; y = layernorm(x @ w); y").Graph(t)
	choices := planned(t, g)
	g.Ops[1].Epsilon = 0.01
	if count := missedByPlan(t, g, choices); count < 9*33/2 {
		t.Errorf("only %d elements show the wrong epsilon", count)
	}
}

func TestRightPlansPass(t *testing.T) {
	for seed := range uint64(*plans) {
		source := graphtest.Random(seed, 5)
		g := source.Graph(t)
		choices := planned(t, g)
		if count := missedByPlan(t, g, choices) + missedByPlan(t, g, primitivesOf(choices...)); count > 0 {
			t.Errorf("%d elements fail in\n%s", count, source)
		}
	}
}

func TestPlantedFaultsShow(t *testing.T) {
	for right, wrong := range map[string]string{
		"where(m, x, -inf)":          "where(m, x, 0)",
		"softmax(where(m, x, -inf))": "softmax(where(m, x, x))",
		"where(m == 1, 2, x)":        "where(m == 1, 3, x)",
		"m != x":                     "m != x + 9",
		"gelu(x + m)":                "gelu_tanh(x + m)",
		"layernorm(x + m)":           "layernorm(x + m) * sqrt(66 / 67)",
		"rmsnorm(x + m)":             "rmsnorm(x + m, eps=1e-3)",
		"attention(x, m, m)":         "attention(x, m, m, scale=0.12)",
	} {
		group := func(text string) *graph.Group {
			return planned(t, graphtest.Parse("x 31 67, m 31 67; y = "+text+"; y").Graph(t))[0].Group
		}
		e := drawExam(t.Context(), group(right), 0)
		if own, count := missed(t, e, e.group), missed(t, e, group(wrong)); own > 0 || count == 0 || e.loose() > someLoose {
			t.Errorf("%s: %d of its elements fail and %.2f are loose, and %d fail of %s", right, own, e.loose(), count, wrong)
		}
	}
}

func TestAResultOfZerosIsChecked(t *testing.T) {
	group := planned(t, graphtest.Parse("x 7 1; y = layernorm(x * 3); y").Graph(t))[0].Group
	if loose := drawExam(t.Context(), group, 0).loose(); loose > 0 {
		t.Errorf("%.2f of the elements are loose", loose)
	}
}
