package planner_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/internal/graphtest"
	"github.com/tunerd/tunerd/fusion/planner"
)

func roomy(*graph.Group) (bool, error) { return false, nil }

// sketch shows each choice's pattern, size and outputs, and the parts of a close one.
func sketch(choices []*planner.Choice) string {
	var words []string
	for _, c := range choices {
		word := fmt.Sprint(c.Pattern, ":", len(c.Primitives()))
		for _, t := range c.Outputs {
			word += " " + t.Name
		}
		if c.Close != "" {
			word += " (" + sketch(c.Parts) + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

func TestPatternsAndRejections(t *testing.T) {
	const inputs = "x 4 8, r 4 8, b 8, w 8 8, image 2 3 9 9, filters 6 3 3 3, bias 6 1 1; "
	for _, test := range []struct{ ops, want, rejected string }{
		{"y = gelu(x + b); y", "elementwise_chain:2 y", ""},
		{"y = sum(exp(x) * r); y", "producer_consumer:3 y", ""},
		{"y = x * exp(b) + r; y", "producer_consumer:3 y (unfused:1 exp(b), elementwise_chain:2 y)", ""},
		{"y = exp(x) + 1; z = sin(x); y z", "siblings:3 y z (elementwise_chain:2 y, unfused:1 z)", ""},
		{"y = sum(x); z = max(x); y z", "multi_reduction:2 y z (unfused:1 y, unfused:1 z)", ""},
		{"h = x + r; y = layernorm(h, b, b); h y", "multi_reduction:10 h y", ""},
		{"y = relu(x @ w + b); y", "product_epilogue:3 y", ""},
		{"y = silu(r) * (x @ w); y", "product_epilogue:3 y", ""},
		{"y = relu(conv2d(image, filters) + bias); y", "product_epilogue:3 y", ""},
		{"y = attention(x, r, r); y", "attention:8 y (product_epilogue:2 y.mul2, multi_reduction:5 y.div7, unfused:1 y)", ""},
		{"h = x @ w; y = softmax(h); y", "unfused:1 h, multi_reduction:5 y", "max needs whole rows"},
		{"h = softmax(x); y = h @ w; y", "multi_reduction:5 h, unfused:1 y", "reads each element of h many times"},
		{"e = exp(b); y = x * e; e y", "unfused:1 e, unfused:1 y", "e [8] must be stored"},
		{"h = exp(x); p = h @ w; s = sum(p); y = h * s; y", "unfused:1 h, unfused:1 p, producer_consumer:2 y", "would wait for itself"},
	} {
		plan := planner.New(graphtest.Parse(inputs+test.ops).Graph(t), roomy)
		reasons := fmt.Sprint(plan.Rejections)
		if got := sketch(plan.Choices); got != test.want || !strings.Contains(reasons, test.rejected) || test.rejected == "" && plan.Rejections != nil {
			t.Errorf("%s\n got %s, rejecting %s\nwant %s, rejecting %q", test.ops, got, reasons, test.want, test.rejected)
		}
	}
}

func TestLimitsSplitGroups(t *testing.T) {
	g := graphtest.Parse("x 4 8; a = exp(x); b = sin(a); c = cos(b); d = abs(c); e = tanh(d); y = attention(e, e, e); y").Graph(t)
	plan := planner.New(g, func(group *graph.Group) (bool, error) {
		if len(group.Ops) > 4 || group.Form() == graph.FormAttention {
			return false, errors.New("no room")
		}
		return len(group.Ops) > 2, nil
	})
	const want = "elementwise_chain:4 d (elementwise_chain:2 b, elementwise_chain:2 d), unfused:1 e"
	if got := sketch(plan.Choices); !strings.HasPrefix(got, want) || plan.Rejections[0].Pattern != graph.PatternAttention || plan.Rejections[0].Reason != "no room" {
		t.Errorf("got %s, rejecting %v", got, plan.Rejections)
	}
	long := graphtest.Parse("x 4; y = x" + strings.Repeat(" + x", 100) + "; y").Graph(t)
	if choices := planner.New(long, roomy).Choices; len(choices) != 2 || len(choices[0].Ops) != planner.MaxOperators {
		t.Errorf("got %s", sketch(choices))
	}
}

// runnable checks that each kernel finds its inputs stored, whichever way each choice goes.
func runnable(t *testing.T, choices []*planner.Choice, inputs, outputs []*graph.Tensor) {
	stored := slices.Clone(inputs)
	for _, c := range choices {
		known := slices.Clone(c.Inputs)
		for _, op := range c.Ops {
			if slices.ContainsFunc(op.Tensors(), func(operand *graph.Tensor) bool { return !slices.Contains(known, operand) }) {
				t.Errorf("%s comes before an operand", op.Out)
			}
			known = append(known, op.Out)
		}
		for _, input := range c.Inputs {
			if !slices.Contains(stored, input) {
				t.Errorf("nothing has stored %s", input)
			}
		}
		if stored = append(stored, c.Outputs...); c.Parts != nil {
			runnable(t, c.Parts, c.Inputs, c.Outputs)
		}
	}
	for _, output := range outputs {
		if !slices.Contains(stored, output) {
			t.Errorf("nothing stores %s", output)
		}
	}
}

func TestRandomPlansRunInOrderAndComputeEachOperatorOnce(t *testing.T) {
	for seed := range uint64(48) {
		source := graphtest.Random(seed, 16)
		plan := planner.New(source.Graph(t), func(group *graph.Group) (bool, error) { return len(group.Ops) > int(seed%16), nil })
		runnable(t, plan.Choices, plan.Graph.Inputs, plan.Graph.Outputs)
		missing := 0
		for _, op := range plan.Graph.Ops {
			missing += len(op.Primitives())
		}
		for _, c := range plan.Choices {
			missing -= len(c.Primitives())
		}
		if missing != 0 || t.Failed() {
			t.Fatalf("%d operators are missing from %s, of\n%s", missing, sketch(plan.Choices), source)
		}
	}
}
