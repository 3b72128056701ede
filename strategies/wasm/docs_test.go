package wasm

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// example saves a page's code block in a language, and returns its path.
func example(t *testing.T, page, language string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	must(t, err)
	_, code, _ := strings.Cut(string(text), "```"+language+"\n")
	code, _, _ = strings.Cut(code, "```")
	path := filepath.Join(t.TempDir(), "example."+language)
	must(t, os.WriteFile(path, []byte(code), 0o600))
	return path
}

func TestDocumentedCStrategyWorks(t *testing.T) {
	for _, tool := range []string{"clang", "wasm-ld"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("missing tool: " + tool)
		}
	}
	source := example(t, "strategy-abi.md", "c")
	build := exec.Command("clang", "--target=wasm32", "-O2", "-nostdlib", "-Wl,--no-entry", "-o", source+".wasm", source)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	verdicts, err := Check(t.Context(), newHost(t, nil), source+".wasm")
	must(t, err)
	for _, verdict := range verdicts {
		if verdict.Error != "" {
			t.Errorf("%+v", verdict)
		}
	}
}
