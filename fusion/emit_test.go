package fusion_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/fusion"
	"github.com/tunerd/tunerd/fusion/eval"
	"github.com/tunerd/tunerd/fusion/graph"
	"github.com/tunerd/tunerd/fusion/internal/graphtest"
	"github.com/tunerd/tunerd/pipeline"
)

func emit(t *testing.T, got tuned) (dir string, m fusion.Manifest) {
	t.Helper()
	must(t, got.Err)
	dir = filepath.Join(t.TempDir(), "émitted kernels")
	must(t, got.Emit(dir))
	encoded, err := os.ReadFile(filepath.Join(dir, fusion.ManifestName))
	must(t, err)
	must(t, json.Unmarshal(encoded, &m))
	return dir, m
}

// The program that a user would write from the manifest gives the graph's result, also
// where exp(x) itself would overflow.
func TestEmittedCRunsInAUsersOwnBuild(t *testing.T) {
	source := graphtest.Parse("x 13 37, w 37 37; y = softmax(softmax(x * 4096) @ w @ w); y")
	dir, m := emit(t, run(t, t.TempDir(), source.String(), rigged{time: launches}.options(t)))
	var declarations, body string
	variable := map[string]string{}
	for i, tensor := range m.Tensors {
		variable[tensor.Name] = fmt.Sprint("t", i)
		declarations += fmt.Sprintf("static _Alignas(64) float t%d[%d / 4];\n", i, tensor.Bytes)
		if tensor.Role == "input" {
			body += fmt.Sprintf("for (int i = 0; i < %d / 4; i++) t%d[i] = (i * 29 %% 64 - 32) / 32.0f;\n", tensor.Bytes, i)
		}
	}
	files := map[string]bool{}
	command := []string{"-o", "program", "main.c"}
	for _, k := range m.Kernels {
		var args []string
		for _, name := range k.Args {
			args = append(args, variable[name])
		}
		body += fmt.Sprintf("%s(%s);\n", k.Function, strings.Join(args, ", "))
		if !files[k.Source] {
			declarations += fmt.Sprintf("void %s(float *%s);\n", k.Function, strings.Join(args, ", float *"))
			files[k.Source], command = true, append(append(command, k.Source), k.Flags...)
		}
	}
	write(t, dir, "main.c", fmt.Sprintf("#include <stdio.h>\n%sint main(void) {\n%sfor (int i = 0; i < 13 * 37; i++) printf(\"%%.9g \", %s[i]);\n}\n", declarations, body, variable["y"]))
	build := exec.Command("cc", append(command, "-lm")...)
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	printed, err := exec.Command(filepath.Join(dir, "program")).Output()
	must(t, err)

	g := source.Graph(t)
	want := eval.New(g, func(tensor *graph.Tensor) []float64 {
		values := make([]float64, tensor.Shape.Size())
		for i := range values {
			values[i] = float64(i*29%64-32) / 32
		}
		return values
	}).Take(t.Context(), g.Outputs[0]).Data
	words := strings.Fields(string(printed))
	if len(m.Kernels) != 4 || len(files) != 3 || len(words) != len(want) {
		t.Fatalf("got %d launches of %d kernels, and %d elements", len(m.Kernels), len(files), len(words))
	}
	for i, word := range words {
		if got, err := strconv.ParseFloat(word, 64); err != nil || !(math.Abs(got-want[i]) <= 1e-4*want[i]) {
			t.Fatalf("y[%d] is %s, not %g", i, word, want[i])
		}
	}
}

func TestEmitReplacesOnlyItsOwnFiles(t *testing.T) {
	options := rigged{time: launches}.options(t)
	options.Cache = cache.NewMemory()
	dir, _ := emit(t, run(t, t.TempDir(), source("x 7 7; y = sum(x @ x); y"), options))
	write(t, dir, "main.c", "mine")
	smaller := run(t, t.TempDir(), source("x 7 7; y = sum(x); y")+`name = "2 sums (é)"`, options)
	must(t, smaller.Emit(dir))
	left, err := fs.Glob(os.DirFS(dir), "*")
	must(t, err)
	text, err := os.ReadFile(filepath.Join(dir, "k1.c"))
	if must(t, err); fmt.Sprint(left) != "[graph.json k1.c main.c]" || !strings.Contains(string(text), " graph2_sums_k1\n") {
		t.Errorf("got %v, with\n%.200s", left, text)
	}
	for _, name := range []string{"graph.json", "k1.c"} {
		path := write(t, t.TempDir(), name, `{"kernels": []}`)
		err := smaller.Emit(filepath.Dir(path))
		if kept, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || string(kept) != `{"kernels": []}` {
			t.Errorf("got %v, and %s holds %.50s", err, name, kept)
		}
	}
}

func TestEmittedOpenCLRunsWithItsLaunch(t *testing.T) {
	needOpenCL(t)
	options := pipeline.Options{Executor: "opencl"}
	dir, m := emit(t, run(t, t.TempDir(), source("x 131 67; y = sum(x); y"), options))
	write(t, dir, "reference.c", `void sums(const float *x, float *y) {
		for (int i = 0; i < 131; i++) { y[i] = 0; for (int j = 0; j < 67; j++) y[i] += x[i * 67 + j]; } }`)
	k := m.Kernels[0]
	list := func(sizes [3]int64) string { return strings.ReplaceAll(fmt.Sprint(sizes), " ", ", ") }
	got := run(t, dir, fmt.Sprintf(`[kernel]
		source = %q
		name = %q
		block = %s
		grid = %s
		reference = { source = "reference.c", name = "sums" }
		args = [{ name = "x", type = "float32", size = "131 * 67" }, { name = "y", type = "float32", size = 131, access = "write" }]`,
		k.Source, k.Function, list(k.Launch.Block), list(k.Launch.Grid)), options)
	if must(t, got.Err); !got.Best.Verified {
		t.Errorf("got %+v", got.Best)
	}
}
