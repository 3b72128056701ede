package toolkit

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
)

func TestLayouts(t *testing.T) {
	const wheel = "lib/python3.12/site-packages/nvidia/"
	for name, c := range map[string]struct {
		variable, value, nvrtc string
		include                []string
	}{
		"installer": {"CUDA_HOME", "", "lib64/libnvrtc.so.13", []string{"include", "include/cccl"}},
		"path":      {"PATH", "bin", "lib64/libnvrtc.so.12", []string{"include"}},
		"conda":     {"CONDA_PREFIX", "", "targets/sbsa-linux/lib/libnvrtc.so.12", []string{"targets/sbsa-linux/include"}},
		"wheels 13": {"VIRTUAL_ENV", "", wheel + "cu13/lib/libnvrtc.so.13", []string{wheel + "cu13/include", wheel + "cu13/include/cccl"}},
		"wheels 12": {"VIRTUAL_ENV", "", wheel + "cuda_nvrtc/lib/libnvrtc.so.12", []string{wheel + "cuda_runtime/include", wheel + "cuda_cccl/include"}},
	} {
		t.Run(name, func(t *testing.T) {
			root, err := filepath.EvalSymlinks(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			root = filepath.Join(root, "my café [1]")
			for _, variable := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "PATH"} {
				t.Setenv(variable, "")
			}
			t.Setenv(c.variable, filepath.Join(root, c.value))
			nvcc, nvrtc := cudatest.Write(t, root, "bin/nvcc", ""), cudatest.Write(t, root, c.nvrtc, "")
			builtins := cudatest.Write(t, filepath.Dir(nvrtc), "libnvrtc-builtins.so.12.9", "")
			var include []string
			for _, folder := range c.include {
				include = append(include, filepath.Dir(cudatest.Write(t, root, folder+"/cuda_fp16.h", "")))
			}
			if got := NVRTC(); !slices.Contains(got, nvrtc) || c.variable != "VIRTUAL_ENV" && (got[0] != nvrtc || NVCC() != nvcc) {
				t.Errorf("NVRTC is %q and nvcc %q", got, NVCC())
			}
			if got := Include(nvrtc); !slices.Equal(got, include) || Builtins(nvrtc, "12.9") != builtins {
				t.Errorf("headers are in %q and builtins %q", got, Builtins(nvrtc, "12.9"))
			}
		})
	}
}
