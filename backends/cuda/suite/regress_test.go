package suite

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/internal/regress"
)

func TestRegressNamesWhatElseChanged(t *testing.T) {
	needDouble(t)
	w := newWorkspace(t, "")
	var document struct{ Jobs []regress.Comparison }
	if messages, ok := w.tunerd(&document, "regress", "--save"); !ok {
		t.Fatal(messages)
	}
	cudatest.Write(t, w.dir, "clumsy.cu", strings.NewReplacer("32 * 256", "46 * 256", "  __syncthreads();\n", `  float x[32];
  for (int j = 0; j < 32; j++) x[j] = in[32 * i + j];
  __syncthreads();
  for (int j = 0; j < 32; j++) tile[j * threadIdx.x] *= x[j];
`).Replace(clumsy))
	pipeline, err := os.ReadFile(filepath.Join(w.dir, "tune.toml"))
	check(t, err)
	cudatest.Write(t, w.dir, "tune.toml", strings.Replace(string(pipeline), "32 * N", "64 * N", 1))
	w.env = append(w.env, "NVCC_APPEND_FLAGS=-O3", "DOUBLE_WATTS=900", "DOUBLE_VERSION=13990")
	if messages, ok := w.tunerd(&document, "regress"); !ok {
		t.Fatal(messages)
	}
	c := document.Jobs[0]
	for _, name := range []string{"registers", "occupancy", "estimated_bandwidth", "energy", "driver", "NVCC_APPEND_FLAGS"} {
		if !c.Interleaved || !slices.ContainsFunc(c.Differences, func(d regress.Difference) bool { return d.Name == name }) {
			t.Errorf("%s is not named in %+v", name, c)
		}
	}
}
