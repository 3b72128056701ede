package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/tunerd/tunerd/backends/cpu"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/fusion"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/report"
)

var graphSize = regexp.MustCompile(`(?m)^([A-Z]+ = )\d+`)

// tuneGraph tunes one of the GPU bundle's graphs on the CPU, with its constant set to
// size, and then times it with NumPy.
func tuneGraph(b *testing.B, name string, size int) (tuned *report.Report, numpyMS float64) {
	b.Helper()
	text, err := os.ReadFile("gpu/graph-" + name + ".toml")
	if err != nil {
		b.Fatal(err)
	}
	pipeline := project(b, graphSize.ReplaceAllString(string(text), "${1}"+strconv.Itoa(size)), "")
	tuned, _ = report.Of(tune(b, pipeline, "--no-cache", "--executor=cpu"))
	if !tuned.Verified || tuned.Speedup == nil {
		b.Fatalf("got %+v", tuned)
	}
	output, err := exec.Command("python3", "gpu/graph_peer.py", "numpy", pipeline).Output()
	var peer struct{ Numpy float64 }
	if err != nil || json.Unmarshal(output, &peer) != nil {
		b.Fatalf("timing NumPy: %v", err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(tuned.Time, "ms")
	b.ReportMetric(peer.Numpy/tuned.Time, "x-numpy")
	return tuned, peer.Numpy
}

func needNumPy(b *testing.B) {
	if exec.Command("python3", "-c", "import numpy, tomllib").Run() != nil {
		b.Skip("missing tool: python3 3.11 with numpy")
	}
}

// BenchmarkFusion runs the memory-bound graphs on tensors of twice the last-level
// cache each. The copy is the faster of a tuned kernel's and NumPy's. NumPy uses one
// core and allocates its results, while the kernels may use every core.
func BenchmarkFusion(b *testing.B) {
	needNumPy(b)
	const rowBytes = 4096 * 4
	rows := 2 * max(int(cpu.CacheBytes()), 32<<20) / rowBytes
	for _, name := range []string{"bias_gelu", "residual_rmsnorm", "layernorm", "softmax"} {
		b.Run(name, func(b *testing.B) {
			copied, numpyMS := tuneGraph(b, "copy", rows)
			tuned, _ := tuneGraph(b, name, rows)
			bandwidth, copyBandwidth := float64(tuned.Bytes)/tuned.Time/1e6, float64(copied.Bytes)/min(copied.Time, numpyMS)/1e6
			if tuned.Kernels != 1 {
				b.Fatalf("%d kernels won, whose traffic between them would count as bandwidth", tuned.Kernels)
			}
			b.ReportMetric(*tuned.Speedup, "x-unfused")
			b.ReportMetric(bandwidth, "GB/s")
			b.ReportMetric(copyBandwidth, "copy-GB/s")
			b.ReportMetric(100*bandwidth/copyBandwidth, "%-of-copy")
		})
	}
}

// BenchmarkFusedProducts compares the products with NumPy's, which are its BLAS's.
func BenchmarkFusedProducts(b *testing.B) {
	needNumPy(b)
	for _, product := range []struct {
		name string
		size int
	}{{"matmul", 1024}, {"conv2d", 8}, {"attention", 1}} {
		b.Run(product.name, func(b *testing.B) {
			tuned, _ := tuneGraph(b, product.name, product.size)
			b.ReportMetric(*tuned.Speedup, "x-unfused")
		})
	}
}

// BenchmarkPlanning reads and plans graphs of 1,000 operators as written, of which
// the compound ones stand for several.
func BenchmarkPlanning(b *testing.B) {
	for _, layer := range []struct {
		name, text string
		operators  int
	}{
		{"chain", "tanh(%[1]s * x + b)", 3},
		{"norms", "layernorm(%[1]s, b, b)", 1},
		{"siblings", "%[1]s + exp(x * %[2]d.5)", 3},
		{"transformer", "rmsnorm(%[1]s + gelu(layernorm(%[1]s + attention(%[1]s @ w, %[1]s, %[1]s), b, b) @ w + b) @ w, b)", 10},
	} {
		b.Run(layer.name, func(b *testing.B) {
			must := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				builder, last := graph.NewBuilder(nil), "x"
				for name, shape := range map[string]graph.Shape{"x": {512, 256}, "w": {256, 256}, "b": {256}} {
					must(builder.Input(name, kernel.Float32, shape))
				}
				for i := 0; i*layer.operators < 1000; i++ {
					must(builder.Statement(fmt.Sprintf("h%[2]d = "+layer.text, last, i)))
					last = fmt.Sprint("h", i)
				}
				must(builder.Output(last))
				g, _ := builder.Graph()
				plan, err := fusion.Plan(g, cpu.Host(), kernel.LimitsSpec{})
				must(err)
				b.ReportMetric(float64(len(g.Ops)), "operators")
				b.ReportMetric(float64(len(plan.Choices)), "kernels")
			}
		})
	}
}
