// Package cudatest finds the toolkits that tests compile against.
package cudatest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The variables that name a CUDA 13 and a CUDA 12 toolkit.
const (
	CUDA13 = "CUDA_HOME"
	CUDA12 = "TUNERD_TEST_CUDA12"
)

// Include returns the header folder of the toolkit in variable, or skips the test.
func Include(t testing.TB, variable string) string {
	t.Helper()
	if root := os.Getenv(variable); root != "" {
		for _, pattern := range []string{"targets/*/include/cuda.h", "include/cuda.h"} {
			if found, _ := filepath.Glob(filepath.Join(root, pattern)); len(found) > 0 {
				return filepath.Dir(found[0])
			}
		}
	}
	t.Skipf("missing tool: a CUDA toolkit in %s", variable)
	return ""
}

// Run returns a command's output, and ends the test if the command fails.
func Run(t testing.TB, argv ...string) string {
	t.Helper()
	if _, err := exec.LookPath(argv[0]); err != nil {
		t.Skipf("missing tool: %s", argv[0])
	}
	output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, output)
	}
	return string(output)
}

// Write makes a file in dir and returns its path.
func Write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}
