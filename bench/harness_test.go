package bench

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/executor"
	"github.com/tunerd/tunerd/sdk/handshake"
)

const binary = "../bin/tunerd"

func TestMain(m *testing.M) {
	if os.Getenv(handshake.Config.MagicCookieKey) != "" {
		executor.Serve(instant{})
		return
	}
	m.Run()
}

func tunerd(b *testing.B, args ...string) []byte {
	b.Helper()
	output, err := exec.Command(binary, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		b.Fatalf("%v: %s", err, exit.Stderr)
	} else if err != nil {
		b.Fatal(err)
	}
	return output
}

func tune(b *testing.B, pipeline string, flags ...string) core.Result {
	b.Helper()
	var document struct{ Jobs []core.Result }
	if err := json.Unmarshal(tunerd(b, append([]string{"run", pipeline, "--json"}, flags...)...), &document); err != nil {
		b.Fatal(err)
	}
	return document.Jobs[0]
}

// project writes a pipeline and its kernel, and returns the pipeline's path.
func project(b *testing.B, pipeline, kernel string) string {
	dir := b.TempDir()
	path := filepath.Join(dir, "tune.toml")
	if err := errors.Join(os.WriteFile(path, []byte(pipeline), 0o600), os.WriteFile(filepath.Join(dir, "kernel.c"), []byte(kernel), 0o600)); err != nil {
		b.Fatal(err)
	}
	return path
}

func example(name string) string { return filepath.Join("..", "examples", name, "tune.toml") }

func scratchCache(b *testing.B) string { return "--cache=" + filepath.Join(b.TempDir(), "cache.db") }

const smallKernel = `
[kernel]
source = "kernel.c"
name = "f"
args = [{ name = "out", type = "float32", size = 256, access = "write" }, { name = "in", type = "float32", size = 256 }]
`

const smallSource = "void f(float *out, const float *in) { for (int i = 0; i < 256; i++) out[i] = 2 * in[i]; }"
