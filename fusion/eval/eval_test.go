package eval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/fusion/eval"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/internal/graphtest"
)

// input draws values from a tensor's name.
func input(t *graph.Tensor) []float64 {
	random := rand.New(rand.NewPCG(uint64(t.Name[len(t.Name)-1]), 1))
	values := make([]float64, t.Shape.Size())
	for i := range values {
		values[i] = float64(4*random.Float32() - 2)
	}
	return values
}

func outputs(t *testing.T, g *graph.Graph, errors bool) (values []eval.Value) {
	e := eval.New(g, input)
	e.Errors = errors
	for _, out := range g.Outputs {
		values = append(values, e.Take(t.Context(), out))
	}
	return values
}

func agree(a, b float64) bool {
	return a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-9*(1+math.Abs(b))
}

// small returns random graphs whose every result is an output, and few enough to print.
func small(t *testing.T, count int) (sources []graphtest.Source) {
	for seed := uint64(0); len(sources) < count; seed++ {
		s := graphtest.Random(seed, 3)
		if s.Outputs = []string{"t0", "t1", "t2"}; s.Inputs[0].Shape.Size() < 700 && s.Graph(t).Outputs[2].Shape.Size() < 2000 {
			sources = append(sources, s)
		}
	}
	return sources
}

func TestAgreesWithNumPy(t *testing.T) {
	if exec.Command("python3", "-c", "import numpy").Run() != nil {
		t.Skip("missing tool: python3 with numpy")
	}
	sources := append(small(t, 200),
		graphtest.Parse("x 3 5, b 5; y = -x ** 2 - 2 ** -b / 3 * x + 1 > -b; y"),
		graphtest.Parse("x 2 3 9 8, w 4 3 3 2; y = conv2d(x, w, stride=(2, 3), padding=(1, 2)); y"),
		graphtest.Parse("q 2 9 4, k 2 5 4, v 2 5 3; y = attention(q, k, v, causal=True); z = attention(k, q, q, causal=True); y z"),
		graphtest.Parse("x 4 9; y = softmax(x * 1e6); z = max(log(x)); y z"))
	var cases []map[string]any
	seen := map[graph.Kind]bool{}
	for _, s := range sources {
		var inputs []map[string]any
		for _, in := range s.Inputs {
			inputs = append(inputs, map[string]any{"Name": in.Name, "Shape": in.Shape, "Data": input(&in)})
		}
		cases = append(cases, map[string]any{"Inputs": inputs, "Ops": s.Ops, "Outputs": s.Outputs})
		for _, op := range s.Graph(t).Ops {
			seen[op.Kind] = true
		}
	}
	if len(seen) != 39 {
		t.Errorf("the graphs hold %d kinds of operator, not all that can be written: %v", len(seen), seen)
	}
	encoded, err := json.Marshal(cases)
	python := exec.Command("python3", "testdata/numpy_graph.py")
	python.Stdin, python.Stderr = bytes.NewReader(encoded), os.Stderr
	answer, runErr := python.Output()
	var results [][]struct {
		Shape graph.Shape
		Data  string
	}
	if err != nil || runErr != nil || json.Unmarshal(answer, &results) != nil {
		t.Fatal(err, runErr)
	}
	for i, s := range sources {
		g := s.Graph(t)
		for j, got := range outputs(t, g, false) {
			if !slices.Equal(g.Outputs[j].Shape, results[i][j].Shape) {
				t.Fatalf("%s, but NumPy has %s, in\n%s", g.Outputs[j], results[i][j].Shape, s)
			}
			for k, word := range strings.Fields(results[i][j].Data) {
				if want, err := strconv.ParseFloat(word, 64); err != nil || !agree(got.Data[k], want) {
					t.Errorf("element %d of %s is %v, and NumPy has %s, in\n%s", k, g.Outputs[j], got.Data[k], word, s)
					break
				}
			}
		}
	}
}

func lowered(g *graph.Graph) *graph.Graph {
	var ops []*graph.Op
	for _, op := range g.WithAttention().Ops {
		ops = append(ops, op.Primitives()...)
	}
	return graph.Computing(ops, g.Outputs)
}

func TestPrimitivesComputeWhatTheirOperatorDoes(t *testing.T) {
	for _, s := range small(t, 80) {
		g := s.Graph(t)
		want := outputs(t, g, false)
		for j, got := range outputs(t, lowered(g), false) {
			if !slices.EqualFunc(got.Data, want[j].Data, agree) {
				t.Errorf("%s differs in\n%s", g.Outputs[j], s)
			}
		}
	}
}

func TestErrorsAreLargeOnlyWhereRoundingDecides(t *testing.T) {
	for statement, want := range map[string]struct{ least, most float32 }{
		"layernorm(gelu(x) + x)":         {0, 1e-4},
		"softmax(where(x > 1, -inf, x))": {0, 1e-6},
		"relu(x * 3) > 0":                {0, 0},
		"exp(x) != exp(x)":               {0, 0},
		"x / 3 * 3 > x":                  {1, 1},
		"1 / (exp(x) - exp(x * 1))":      {math.MaxFloat32, float32(math.Inf(1))},
		"exp(x + 100) / exp(x + 101)":    {math.MaxFloat32, float32(math.Inf(1))},
	} {
		g := lowered(graphtest.Parse("x 8 64; y = " + statement + "; y").Graph(t))
		if errors := outputs(t, g, true)[0].Error; !(slices.Min(errors) >= want.least && slices.Max(errors) <= want.most) {
			t.Errorf("the errors of %s run from %g to %g, not within %v", statement, slices.Min(errors), slices.Max(errors), want)
		}
	}
}

func TestStopsWhenCancelled(t *testing.T) {
	g := graphtest.Parse("x 64 64; y = exp(x); y").Graph(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if slices.Max(eval.New(g, input).Take(ctx, g.Outputs[0]).Data) != 0 {
		t.Error("it went on computing")
	}
}
