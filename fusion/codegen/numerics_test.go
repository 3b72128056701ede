package codegen_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/fusion/graph"
)

// eachDialect tests the default configuration of a group wherever it has code of its own.
func eachDialect(t *testing.T, group func(testing.TB) *graph.Group, test func(*testing.T, machine, job), names ...string) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			m := machines[name](t)
			test(t, m, jobs(t, group(t), m.dialect, m.described, 0, nil)[0])
		})
	}
}

func written(format string, args ...any) func(testing.TB) *graph.Group {
	return func(t testing.TB) *graph.Group { return groupOf(t, fmt.Sprintf(format, args...)) }
}

var (
	inf   = math.Inf(1)
	edges = []float64{0, math.Copysign(0, -1), 1, -1, 2, 0.5, -3, inf, -inf, math.NaN(), 1e-40, 1e-20, -1e-7, 88, 89, -87, -110, 709, -800, 1e30, -1e30}
)

func TestEveryOperator(t *testing.T) {
	calls := []string{"where(x, z, 2)", "x ** 3", "x ** -1", "x ** 1"}
	for _, name := range strings.Fields("neg abs exp log sqrt rsqrt sin cos tanh erf relu sigmoid silu gelu gelu_tanh") {
		calls = append(calls, name+"(x)")
	}
	for _, name := range strings.Fields("add sub mul div pow maximum minimum less less_equal greater greater_equal equal not_equal") {
		calls = append(calls, name+"(x, z)")
	}
	var statements, outputs string
	for i, call := range calls {
		name := fmt.Sprint(strings.Trim(strings.Split(call, "(")[0], "* -13"), "_", i)
		statements, outputs = statements+name+" = "+call+";", outputs+" "+name
	}
	for _, of := range []string{"f32", "f64"} {
		t.Run(of, func(t *testing.T) {
			eachDialect(t, written("x %s 8000, z %[1]s 8000; %s %s", of, statements, outputs), func(t *testing.T, m machine, j job) {
				rng := rand.New(rand.NewPCG(1, 2))
				m.check(t, j, dataOf(j.group, func(input, i int) float64 {
					if n := len(edges); i < n*n {
						return edges[[]int{i / n, i % n}[input]]
					}
					return rng.NormFloat64() * []float64{0.01, 1, 3, 30}[i%4]
				}))
			}, "C", "plainC", "PoCL", "CUDAOnHost")
		})
	}
}

func TestHalvesRoundToNearestEven(t *testing.T) {
	group := written("x f32 262144, h f16 262144, b bf16 262144; xh = float16(x); xb = bfloat16(x); hx = float32(h); bx = float32(b); xh xb hx bx")
	eachDialect(t, group, func(t *testing.T, m machine, j job) {
		// Every exponent, with the ties of both types and their neighbours.
		inputs := dataOf(j.group, func(_, i int) float64 {
			return float64(math.Float32frombits(uint32(i)&^0x3f<<14 | uint32(i)>>2&0xf<<12 | []uint32{0, 1, 0xfff, 0x800}[i%4]))
		})
		for n, got := range m.run(t, j, inputs) {
			want := slices.Clone(inputs[j.group.Ops[n].Args[0].Tensor])
			j.group.Outputs[n].Type.Round(want)
			for i := range want {
				if math.Float64bits(got[i]) != math.Float64bits(want[i]) && !(math.IsNaN(got[i]) && math.IsNaN(want[i])) {
					t.Fatalf("element %d of %s is %g, want %g", i, j.group.Outputs[n].Name, got[i], want[i])
				}
			}
		}
	}, "C", "plainC", "PoCL")
}

func TestRowsSurviveExtremes(t *testing.T) {
	const columns = 45
	eachDialect(t, written("x f32 6 %d; y = softmax(x); m = max(x); y m", columns), func(t *testing.T, m machine, j job) {
		inputs := dataOf(j.group, func(_, i int) float64 {
			x := float64(i % columns)
			if i%columns == 40 {
				return []float64{1e30, -1e30, -inf, inf, math.NaN(), 1e4}[i/columns]
			}
			return []float64{1e28 * x, -1e30, x, x, x, 1e4 - x}[i/columns]
		})
		m.check(t, j, inputs)
		if y := m.run(t, j, inputs)[0]; y[40] != 1 || math.Abs(y[columns]*columns-1) > 1e-6 {
			t.Errorf("softmax gives %g for the one great element, and %g among equal ones", y[40], y[columns])
		}
	}, "C", "CUDAOnHost")
}

// The mean of squares less the square of the mean would leave nothing of this variance.
func TestLayerNormOfALargeMean(t *testing.T) {
	eachDialect(t, written("x f32 2 512; y = layernorm(x); y"), func(t *testing.T, m machine, j job) {
		for i, y := range m.run(t, j, dataOf(j.group, func(_, i int) float64 { return 16384 + float64(i%2*2) }))[0] {
			if !(math.Abs(y-float64(i%2*2-1)) < 1e-4) {
				t.Fatalf("element %d is %g", i, y)
			}
		}
	}, "C", "CUDAOnHost")
}

func TestLongSumKeepsItsAccuracy(t *testing.T) {
	const columns = 1 << 22
	eachDialect(t, written("x f32 %d; y = mean(x); y", columns), func(t *testing.T, m machine, j job) {
		if y := m.run(t, j, dataOf(j.group, func(int, int) float64 { return 0.1 }))[0][0]; !(math.Abs(y-0.1) < 1e-6) {
			t.Errorf("the mean of 0.1 is %g", y)
		}
	}, "C")
}

// Each group of an attention that is not fused, including those that mask.
func TestCausalMasks(t *testing.T) {
	for _, cut := range [][2]int{{0, 3}, {2, 3}, {1, 8}} {
		eachDialect(t, func(t testing.TB) *graph.Group {
			whole := groupOf(t, "q f32 2 19 3, k f32 2 21 3, v f32 2 21 3; y = attention(q, k, v, causal=True); y")
			ops := whole.Ops[0].Primitives()[cut[0]:cut[1]]
			result := ops[len(ops)-1].Out
			return &graph.Group{Graph: *graph.Computing(ops, []*graph.Tensor{result}), Domain: result.Shape}
		}, func(t *testing.T, m machine, j job) {
			m.check(t, j, dataOf(j.group, func(input, i int) float64 { return math.Sin(float64(input + i)) }))
		}, "C", "CUDAOnHost")
	}
}
