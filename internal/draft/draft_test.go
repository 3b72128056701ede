package draft_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/cli"
	"github.com/tunerd/tunerd/internal/draft"
	"github.com/tunerd/tunerd/pipeline"
)

func TestMain(m *testing.M) {
	pipeline.ServeIfPlugin()
	m.Run()
}

func tunerd(args ...string) (status int, stdout, stderr string) {
	var out, log bytes.Buffer
	status = cli.Main(args, &out, &log)
	return status, out.String(), log.String()
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), `mon "café"`)
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// drafted returns the path and text of a draft, in another folder, that passes check.
func drafted(t *testing.T, source string, flags ...string) (path, text string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "tune.toml")
	if status, _, stderr := tunerd(append([]string{"new", "pipeline", source, "-o", path}, flags...)...); status != 0 {
		t.Fatal(stderr)
	}
	content, _ := os.ReadFile(path)
	if status, _, stderr := tunerd("check", path); status != 0 {
		t.Fatalf("%s\n%s", stderr, content)
	}
	return path, string(content)
}

// Each example's own pipeline says which names its source leaves open.
func TestDraftsOfTheExamples(t *testing.T) {
	for source, want := range map[string]string{
		"convolution-cuda/convolution.cu":   "N FILTER_SIZE block_size_x block_size_y tile_x tile_y padding",
		"convolution-opencl/convolution.cl": "N FILTER_SIZE block_size_x block_size_y vector_width tile_y use_local",
		"matmul-c/matmul.c":                 "N tile_m tile_n panel_k",
		"matmul-cuda/matmul.cu":             "N block_size_x block_size_y tile_y tile_x tile_k",
		"matmul-cuda/reference.cu":          "N block_size_x block_size_y",
		"matmul-opencl/matmul.cl":           "N block_size_x block_size_y vector_width tile_k tile_y",
		"reduction-cuda/reduction.cu":       "N block_size_x vector_width blocks loop_unroll_factor",
		"reduction-opencl/reduction.cl":     "N block_size_x vector_width contiguous",
		"spmv-c/spmv.c":                     "N VECTORS rows_at_once vectors_at_once threads",
		"spmv-cuda/spmv.cu":                 "N block_size_x streaming threads_per_row loop_unroll_factor",
		"template-cuda/transpose.cu":        "N template_side template_rows template_tiles template_padding block_size_x block_size_y",
	} {
		_, text := drafted(t, filepath.Join("../../examples", source))
		file, _ := toml.Decode(text, new(any))
		var names []string
		for _, key := range file.Keys() {
			if key[0] == "constants" && len(key) == 2 || key[0] == "space" && len(key) == 3 {
				names = append(names, key[len(key)-1])
			}
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestWhatADraftSays(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		want   []string
	}{
		"types.cu": {
			"\ufeff// __global__ void not_this(int x) {}\r\n#define REAL \\\r\n double\r\ntypedef unsigned long long int big;\r\n" +
				"struct Box { int w; };\n#define R 3\n__constant__ float taps[2 * R + 1][8 / 2];\n__constant__ int fixed[2] = {1, 2};\n" +
				"__global__ void __launch_bounds__(64) k(REAL *const out, const float4 *in, big const *index, Box box, size_t n, short, /* a, b */ float alpha)" +
				"{ extern __shared__ float part[]; }",
			[]string{
				`{ name = "out", type = "float64", size = "N" },` + "\n", `{ name = "in", type = "float32", size = "N * 4", access = "read" },` + "\n",
				`type = "uint64", size = "N", access = "read", fill = { uniform = [0, 64] } },  # GUESS:`, "# GUESS: list the fields of Box",
				`{ name = "n", type = "uint64", value = "N" }`, `{ name = "arg5", type = "int16", value = 1 }`, `type = "float32", value = 0.5 }`,
				`size = "(2 * 3 + 1) * (8 // 2)", symbol = "taps" },` + "\n]", "\nshared_memory = ",
			},
		},
		"macros.cl": {
			"#include \"far.h\"\n#ifndef BLOCK_SIZE\n#define BLOCK_SIZE 64\n#endif\n#ifndef UNROLL\n#define UNROLL 3\n#endif\n#ifdef DEBUG\n#endif\n#if method == 2\n#endif\n" +
				"kernel void k(global uchar *x, local double *part) { x[N - RADIUS] = M_PI; }",
			[]string{
				`include = []  # GUESS: add the folder of "far.h"`, `block = ["BLOCK_SIZE"]`, "UNROLL = { values = [1, 2, 3, 4, 8], default = 3 }", "method = [0, 1, 2]",
				`defines = { N = "${N}", RADIUS = "${RADIUS}" }`, `shared_memory = "BLOCK_SIZE * 8"`,
			},
		},
		"template.cpp": {
			"namespace a { template <class T, bool Fast = true> float k(T *x, const std::int64_t *y) { std::array<T, 4> z; return z[0]; } }\nint main() {}",
			[]string{`name = "a::k<float, template_fast>"`, "template_fast = [0, 1]  # GUESS: an argument of the template\n\n", `type = "int64"`, "returns_time = false"},
		},
	} {
		_, text := drafted(t, write(t, name, c.source))
		for _, want := range c.want {
			if !strings.Contains(text, want) {
				t.Errorf("the draft of %s lacks %q:\n%s", name, want, text)
			}
		}
	}
}

func TestPlainKernelsTuneAsDrafted(t *testing.T) {
	t.Setenv("TUNERD_LOCK_DIR", t.TempDir())
	for name, source := range map[string]string{
		"gather.c": `void gather(double *y, const double *x, const int *from, double a, int n) {
			for (int i = 0; i < n; i++) y[i] += a * x[from[i]]; }`,
		"transpose.cpp": `void transpose(float *out, const float *in, int rows, int cols) {
			for (int t = 0; t < rows; t += TILE) for (int j = 0; j < cols; j++) for (int i = t; i < t + TILE; i++) out[j * rows + i] = in[i * cols + j]; }`,
		"add.cl": `__kernel void add(__global float *c, __global const float *a, __global const float *b, const uint n) {
			size_t i = get_global_id(0); if (i < n) c[i] = a[i] + b[i]; }`,
	} {
		t.Run(name, func(t *testing.T) {
			path, text := drafted(t, write(t, name, source))
			status, stdout, stderr := tunerd("run", path, "--json", "--no-cache", "--strategy", "grid", "--max-trials", "2")
			if strings.Contains(stderr, "install") {
				t.Skip("missing tool:", stderr)
			}
			var report struct{ Jobs []core.Result }
			if err := json.Unmarshal([]byte(stdout), &report); err != nil || status != 0 {
				t.Fatalf("%s\n%s", stderr, text)
			}
			if job := report.Jobs[0]; !job.Best.Verified || len(job.Trials) != 2 || job.Trials[1].Status != core.StatusOK {
				t.Errorf("%s\n%s", stdout, text)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	two := write(t, "two.cu", "__device__ void helper() {}\n__global__ void one(float *x) {}\n__global__ void two(float *x) {}")
	if _, text := drafted(t, two, "--name", "two"); !strings.Contains(text, `name = "two"`) {
		t.Error(text)
	}
	if status, _, stderr := tunerd("new", "pipeline", two, "--name", "one"); status != 0 {
		t.Fatal(stderr)
	}
	for want, args := range map[string][]string{
		"choose one with --name: one, two": {two},
		`no kernel "helper"; it has one`:   {two, "--name", "helper"},
		"tune.toml is already there":       {two, "--name", "two"},
		"defines no __kernel function":     {write(t, "k.cl", "void f() {}")},
		"needs a .cu":                      {write(t, "k.f90", "")},
		"no such file":                     {"absent.c"},
		"at most 8 MiB":                    {write(t, "k.c", strings.Repeat(" ", 9<<20))},
	} {
		if status, _, stderr := tunerd(append([]string{"new", "pipeline"}, args...)...); status != 2 || !strings.Contains(stderr, want) {
			t.Errorf("exit %d with %q, want %q", status, stderr, want)
		}
	}
	if kept, _ := os.ReadFile(filepath.Join(filepath.Dir(two), "tune.toml")); !bytes.Contains(kept, []byte("source = \"two.cu\"\nname = \"one\"")) {
		t.Errorf("the first draft is now:\n%s", kept)
	}
}

func TestAnySourceGivesTOMLOrAnError(t *testing.T) {
	pieces := strings.Split("(|)|[|]|{|}|<|>|,|;|*|=|\"|/*|x|N|tile|float|int|const|unsigned|uint|typedef|using|template|namespace|"+
		"__constant__|__local|\n#define|\n#if|\n#pragma|\n#|\n|__global__ void k(|) {}", "|")
	rng := rand.New(rand.NewPCG(1, 2))
	path := write(t, "k.cu", "")
	for range 2000 {
		text := "__global__ void k("
		for range rng.IntN(20) {
			text += " " + pieces[rng.IntN(len(pieces))]
		}
		if err := os.WriteFile(path, []byte(text+"\n) {}"), 0o600); err != nil {
			t.Fatal(err)
		}
		if result, err := draft.Pipeline(draft.Request{Source: path, Link: "k.cu"}); err == nil {
			if _, err := toml.Decode(result.Text, new(any)); err != nil {
				t.Fatalf("%q gave %v:\n%s", text, err, result.Text)
			}
		}
	}
}
