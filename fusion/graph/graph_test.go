package graph_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/internal/graphtest"
)

const inputs = "x 4 8, b 8, c 5, w 8 3, h float16 4 8, g bfloat16 4 8, d float64 8, image 2 3 9 9, filters 6 3 3 3; "

func statement(text string) graphtest.Source { return graphtest.Parse(inputs + "y = " + text + "; y") }

func TestResultsHaveNumPysShapesAndTypes(t *testing.T) {
	for text, want := range map[string]string{
		"x + b": "float32[4, 8]", "h * 2.5": "float16[4, 8]", "h + g": "float32[4, 8]", "h + d": "float64[4, 8]",
		"sum(x) + c": "float32[4, 5]", "mean(b)": "float32[1]", "where(x > 0, h, -inf)": "float16[4, 8]", "x @ w": "float32[4, 3]",
		"bfloat16(x)": "bfloat16[4, 8]", "x": "float32[4, 8]", "matmul(x, x, transpose_b=True)": "float32[4, 4]",
		"conv2d(image, filters, stride=(2, 1), padding=1)": "float32[2, 6, 5, 9]", "attention(image, image, image)": "float32[2, 3, 9, 9]",
	} {
		if y := statement(text).Graph(t).Outputs[0]; fmt.Sprint(y.Type, y.Shape.String()) != want {
			t.Errorf("%s is %s%s, not %s", text, y.Type, y.Shape, want)
		}
	}
}

func TestErrorsNameTheOperatorAndBothShapes(t *testing.T) {
	for text, want := range map[string]string{
		"relu(x * 2 + c)":                "add: x * 2 [4, 8] and c [5] do not fit",
		"matmul(x, x)":                   "matmul: x [4, 8] and x [4, 8] do not fit: the axes to sum over have 8 and 4",
		"x @ b":                          "matmul: x [4, 8] and b [8] do not fit: each needs at least two axes",
		"h @ w":                          "one is float16 and the other float32; convert one, as in float16(x)",
		"layernorm(b, x)":                "layernorm: b [8] and x [4, 8] do not fit",
		"conv2d(filters, image)":         "conv2d: filters [6, 3, 3, 3] and image [2, 3, 9, 9] do not fit: the filter is larger",
		"attention(x, x, w)":             "attention: x [4, 8] and w [8, 3] do not fit",
		"x + filter":                     `add: unknown name "filter", which no input or earlier statement defines; did you mean "filters"?`,
		"relu(z)":                        `relu: unknown name "z"`,
		"sofmax(x)":                      `unknown operator "sofmax"; did you mean "softmax"?`,
		"sum(x, axis=0)":                 "always runs over the last axis",
		"max(x, 0)":                      "maximum(a, b)",
		"relu(x, b)":                     "relu: it takes 1 operand, not 2",
		"rmsnorm(x, 1e-6)":               "settings go by name",
		"conv2d(image, x, stride=0)":     "stride is a whole number from 1",
		"0 < x < 1":                      "comparisons do not chain",
		"x +":                            "column 8: expected a name or a number, but the statement ends",
		"x.T":                            "transpose_b=True",
		"2 * 3":                          "y uses no tensor",
		"x * (1 / 0)":                    "mul: in the number 1 / 0",
		"(x, x)":                         "one tensor",
		strings.Repeat("(", 5000):        "nested more than 64 deep",
		strings.Repeat("x+", 9000):       "longer than 16 KiB",
		"x" + strings.Repeat("+x", 5000): "at most 4096 operators",
	} {
		if _, err := statement(text).Build(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
	for text, want := range map[string]string{
		"x 4; x = x + 1; x":                "x is already defined",
		"x 4; y = x + 1; x":                "x is an input",
		"x 4; y = x + 1; y y":              "given twice",
		"x 4; y = x + 1; z":                `no operator computes "z"`,
		"x 65536 65536; y = x; y":          "more than the 2147483647 elements",
		"x 65536 1, b 65536; y = x + b; y": "add: [65536, 65536] has more than",
		"x int32 4; y = x; y":              "a tensor's type is one of",
	} {
		if _, err := graphtest.Parse(text).Build(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestSignatureIgnoresNamesAlone(t *testing.T) {
	signature := func(text string) string { return graphtest.Parse(text).Graph(t).Signature() }
	base := signature("x 4 8, b 8; h = relu(x + b); y = rmsnorm(h * 2); y")
	if other := signature("bias 8, unused 1, in 4 8; out = rmsnorm(relu(in + bias) * (1 + 1)); dead = exp(in); out"); other != base {
		t.Errorf("renaming changes\n%s\nto\n%s", base, other)
	}
	for _, text := range []string{
		"x 8 8, b 8; h = relu(x + b); y = rmsnorm(h * 2); y",
		"x 4 8, b float16 8; h = relu(x + b); y = rmsnorm(h * 2); y",
		"x 4 8, b 8; h = relu(x + b); y = rmsnorm(h * 2.0000001); y",
		"x 4 8, b 8; h = relu(x + b); y = rmsnorm(h * 2, eps=1e-6); y",
		"x 4 8, b 8; h = relu(x + b); y = rmsnorm(h * 2); y h",
	} {
		if signature(text) == base {
			t.Errorf("%s has the signature of another graph", text)
		}
	}
}

func TestRepeatedExpressionsAreComputedOnce(t *testing.T) {
	g := graphtest.Parse("x 4 8; a = (x - mean(x)) * (x - mean(x)); b = exp(x); c = exp(x); a b c").Graph(t)
	var kinds []graph.Kind
	for _, op := range g.Ops {
		kinds = append(kinds, op.Kind)
	}
	if want := []graph.Kind{graph.Mean, graph.Sub, graph.Mul, graph.Exp, graph.Cast}; !slices.Equal(kinds, want) {
		t.Errorf("got %v, want %v", kinds, want)
	}
}

func TestWrittenOutAttentionIsFoundUnlessItsScoresAreWanted(t *testing.T) {
	const text = "q 5 4, k 6 4, v 6 3; s = matmul(q, k, transpose_b=True) / 2; y = softmax(s) @ v; y"
	if ops := graphtest.Parse(text).Graph(t).WithAttention().Ops; len(ops) != 1 || ops[0].Scale != 0.5 {
		t.Errorf("got %d operators, the first %+v", len(ops), ops[0])
	}
	if ops := graphtest.Parse(text + " s").Graph(t).WithAttention().Ops; len(ops) != 4 {
		t.Errorf("got %d operators", len(ops))
	}
}

func FuzzStatement(f *testing.F) {
	for _, seed := range []string{"y = relu(x + N) ** -2", "y = conv2d(x, x, stride=[1, 2], padding=N)", "y=attention(x,x,x,causal=True)", "y = where(x >= .5e1, x, -inf) @ x", "y = f(a=(", "é"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		b := graph.NewBuilder(map[string]expr.Value{"N": expr.Int(2)})
		if err := b.Input("x", kernel.Float32, graph.Shape{2, 2, 2, 2}); err != nil {
			t.Fatal(err)
		}
		if b.Statement(text) != nil || b.Output("y") != nil {
			return
		}
		g, _ := b.Graph()
		for _, op := range g.WithAttention().Ops {
			for _, primitive := range op.Primitives() {
				if primitive.Out.Shape.Size() < 1 || len(primitive.Tensors()) == 0 {
					t.Errorf("%q gives %+v", text, primitive)
				}
			}
		}
	})
}
