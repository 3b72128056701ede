package codegen_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion/codegen"
)

var thorough = flag.Int("thorough", 0, "try every group on every machine, with the default and this many random configurations")

// groups has each form with awkward shapes, broadcasts and types.
var groups = []string{
	"x f32 37 53, b f32 53; y = gelu(x + b); y",
	"x f16 3 1 64, c bf16 5 1, s f32 1; h = x * c; y = float16(where(h > s, h, -h)); h y",
	"x f64 1, z bf16 1; y = x - z; y",
	"x f32 7 1, z f32 7 1; y = softmax(x) + sum(z); y",
	"x f32 13 1031; y = softmax(x); y",
	"x f16 5 256, r f16 5 256, w f16 256; h = x + r; y = rmsnorm(h, w); h y",
	"x bf16 2 3 40, g bf16 3 40, b f32 2 1 1; y = layernorm(x, g, b); y",
	"x f64 67 3, c f64 67 1; s = sum(x * c); m = max(x); a = mean(x) + m; s m a",
	"x f32 20011; y = x - mean(x); y",
	"a f32 37 29, b f32 29 53, c f32 53; y = relu(matmul(a, b) + c); y",
	"a f16 2 5 72, b f16 2 40 72, c f16 5 1; h = matmul(a, b, transpose_b=True); y = h * c; h y",
	"a f64 2 3 300, b f64 300 1; y = matmul(a, b); y",
	"x f32 2 3 9 11, w f32 5 3 3 3, b f32 5 1 1; y = silu(conv2d(x, w, padding=1) + b); y",
	"x bf16 1 2 8 41, w bf16 3 2 2 5, b bf16 41; y = conv2d(x, w, stride=(3, 1), padding=(1, 2)) * b; y",
	"x f32 1 1 7 7, w f32 1 1 3 2; y = conv2d(x, w, stride=2); y",
	"q f32 2 67 24, k f32 2 71 24, v f32 2 71 17; y = attention(q, k, v, causal=True); y",
	"q f16 3 263, k f16 5 263, v f16 5 259; y = attention(q, k, v); y",
	"q f64 1 1, k f64 131 1, v f64 131 2; y = attention(q, k, v, scale=-9); y",
}

// spread gives every machine a different share of the groups, since each build takes a while.
func spread(t *testing.T, turn, turns int, dialect codegen.Dialect, device core.Device, test func(*testing.T, job, *rand.Rand)) {
	for i, text := range groups {
		if *thorough == 0 && i%turns != turn%turns {
			continue
		}
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Log(text)
			rng := rand.New(rand.NewPCG(uint64(i), uint64(turn)))
			all := jobs(t, groupOf(t, text), dialect, device, max(1, *thorough), rng)
			if *thorough == 0 {
				all = all[i/turns%2:][:1]
			}
			for _, j := range all {
				test(t, j, rng)
			}
		})
	}
}

func TestFormsMatchTheEvaluator(t *testing.T) {
	for turn, name := range []string{"C", "CUDAOnHost", "PoCLAsGPU", "PoCL", "plainC"} {
		t.Run(name, func(t *testing.T) {
			m := machines[name](t)
			spread(t, turn, []int{1, 2, 4, 6, 6}[turn], m.dialect, m.described, func(t *testing.T, j job, rng *rand.Rand) {
				m.check(t, j, dataOf(j.group, func(int, int) float64 { return 4*rng.Float64() - 2 }))
			})
		})
	}
}

// The simulator sees what leaves the output right: races, reads past an array, and
// vectors that a GPU could not load from where they lie.
func TestFormsAreCleanUnderOclgrind(t *testing.T) {
	need(t, "oclgrind-kernel")
	spread(t, 1, 3, codegen.OpenCL, gpu, func(t *testing.T, j job, _ *rand.Rand) {
		unit, dir := j.unit(t, codegen.OpenCL), t.TempDir()
		block := unit.Launch.Block
		script := fmt.Sprintf("k.cl\n%s\n%d %d 1\n%d %[3]d 1\n", unit.Name, block[0]*unit.Launch.Grid[0], block[1], block[0])
		for _, tensor := range slices.Concat(j.group.Inputs, j.group.Outputs) {
			script += fmt.Sprintf("<size=%d uchar fill=60>\n", tensor.Bytes())
		}
		must(t, os.WriteFile(filepath.Join(dir, "k.cl"), []byte(unit.Source), 0o600))
		must(t, os.WriteFile(filepath.Join(dir, "k.sim"), []byte(script), 0o600))
		command := exec.Command("oclgrind-kernel", "--build-options", "-cl-opt-disable -w", "--data-races", "--uniform-writes", "--max-errors", "2", "k.sim")
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil || strings.TrimSpace(string(output)) != "" {
			t.Errorf("%s: %v\n%s", j.config, err, output)
		}
	})
}

func TestFormsCompileWithNVRTC(t *testing.T) {
	if os.Getenv("CUDA_HOME") == "" {
		t.Skip("missing tool: a CUDA toolkit in CUDA_HOME")
	}
	names, models := cuda.Models()
	backend := cuda.New()
	for turn, name := range []string{"sm_75", "sm_90"} {
		device := models[slices.Index(names, name)]
		t.Run(name, func(t *testing.T) {
			spread(t, turn, 2, codegen.CUDA, device, func(t *testing.T, j job, _ *rand.Rand) {
				unit := j.unit(t, kernel.CUDA)
				built, err := backend.Compile(t.Context(), unit, device)
				must(t, err)
				metrics, err := backend.Inspect(built, unit.Launch, device)
				must(t, err)
				t.Log(j.config, metrics)
			})
		})
	}
}
