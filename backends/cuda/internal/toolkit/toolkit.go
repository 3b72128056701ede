// Package toolkit finds the parts of a CUDA toolkit, however it was installed.
package toolkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// sonames are the versions of NVRTC that work, newest first.
var sonames = []string{"libnvrtc.so.13", "libnvrtc.so.12"}

// roots lists the folders that may hold a toolkit, most deliberate first.
func roots() []string {
	roots := []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX")}
	if nvcc, err := exec.LookPath("nvcc"); err == nil {
		roots = append(roots, rootOf(nvcc))
	}
	roots = append(roots, "/usr/local/cuda", "/opt/cuda")
	return slices.DeleteFunc(roots, func(root string) bool { return root == "" })
}

// wheels lists the folders in which pip puts NVIDIA's packages.
func wheels() []string {
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	if python, err := exec.LookPath("python3"); err == nil {
		prefixes = append(prefixes, filepath.Dir(filepath.Dir(python)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		prefixes = append(prefixes, filepath.Join(home, ".local"))
	}
	var found []string
	for _, prefix := range append(prefixes, "/usr/local") {
		if prefix != "" {
			found = append(found, under(prefix, "lib/python3*/*-packages/nvidia/cu*")...)
		}
	}
	return found
}

// NVRTC lists what to try loading, in order: paths in toolkits, bare names for
// the system's loader, and paths in wheels.
func NVRTC() []string {
	in := func(roots []string) (found []string) {
		for _, root := range roots {
			for _, name := range sonames {
				found = append(found, under(root, "targets/*/lib/"+name, "lib64/"+name, "lib/"+name)...)
			}
		}
		return found
	}
	return slices.Concat(in(roots()), sonames, in(wheels()))
}

// Builtins returns the library that the NVRTC at path needs beside it, or "".
// NVRTC opens it by name alone, so it must be loaded first.
func Builtins(nvrtc, version string) string {
	return first(under(filepath.Dir(nvrtc), "libnvrtc-builtins.so."+version))
}

// Include returns the folders of the toolkit's headers, or nothing. Those that
// came with the NVRTC at path come before any others.
func Include(nvrtc string) []string {
	candidates := slices.Concat([]string{rootOf(nvrtc)}, under(rootOf(nvrtc), "../cuda_runtime"), roots(), []string{"/usr"}, wheels())
	for _, root := range candidates {
		if header := first(under(root, "include/cuda_fp16.h", "targets/*/include/cuda_fp16.h")); header != "" {
			include := filepath.Dir(header)
			// CUDA 13 keeps CUB in a folder of its own, and CUDA 12's wheels in a package.
			return append([]string{include}, under(include, "cccl", "../../cuda_cccl/include", "../../cuda_nvcc/include")...)
		}
	}
	return nil
}

// NVCC returns the path of nvcc, or "".
func NVCC() string { return Program("nvcc") }

// Program returns the path of one of a toolkit's programs, or "".
func Program(name string) string {
	for _, root := range slices.Concat(roots(), wheels()) {
		if path := first(under(root, "bin/"+name)); path != "" {
			return path
		}
	}
	return ""
}

// rootOf returns the folder two levels above a file such as bin/nvcc.
func rootOf(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		file = resolved
	}
	return filepath.Dir(filepath.Dir(file))
}

var quoteGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// under returns the absolute paths that match patterns below root.
func under(root string, patterns ...string) []string {
	root, _ = filepath.Abs(root)
	var found []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(quoteGlob.Replace(root), pattern))
		found = append(found, matches...)
	}
	return found
}

func first(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return paths[0]
}
