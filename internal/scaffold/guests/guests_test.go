package guests

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/scaffold"
	"github.com/tunerd/tunerd/internal/scaffold/scaffoldtest"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/strategies/wasm"
)

func TestMain(m *testing.M) {
	if plugins.Requested() == wasm.PluginName {
		wasm.Serve()
		return
	}
	scaffoldtest.Main(m)
}

var languages = []struct {
	name, source string
	tools        []string
	// option is one that the template reads.
	option string
	// panic is what the user sees of the probe's panic.
	panic []string
	// hoard is what the user sees when it asks for too much memory.
	hoard string
}{
	{"rust", "src/lib.rs", []string{"cargo", "cargo-clippy", "rustfmt"}, "weight", []string{"panicked at src/lib.rs:", "défaut 42"}, "out of memory"},
	{"zig", "strategy.zig", []string{"zig"}, "inertia", []string{"panic: défaut 42"}, "init returned error.OutOfMemory"},
	{"assemblyscript", "assembly/index.ts", []string{"npm"}, "step", []string{"aborted at assembly/index.ts:", "défaut 42"}, "Invalid length"},
}

func TestLanguages(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	for _, lang := range languages {
		t.Run(lang.name, func(t *testing.T) {
			t.Parallel()
			p := scaffoldtest.New(t, scaffold.Strategy, lang.name, lang.tools...)
			if lang.name == "rust" {
				needWasmTarget(t)
			}
			p.ProveStrategy()
			p.Search(0, lang.option+" = 0.25").Says("best loss")
			p.Search(2, lang.option+" = -1.5").Says(lang.option, "must be from", "not -1.5")
			t.Run("unlistable", func(t *testing.T) { beatsRandomUnlisted(t, load(t, p, io.Discard)) })
			t.Run("hint", func(t *testing.T) { startsFromTheBestHint(t, load(t, p, io.Discard)) })

			probe, err := os.ReadFile("testdata/probe" + filepath.Ext(lang.source))
			must(t, err)
			p.Write(lang.source, string(probe))
			p.Make()
			t.Run("sdk", func(t *testing.T) { seesAllOfTheProblem(t, p) })
			p.Search(1, "panic = true").Says(lang.panic...)
			p.Search(1, "hoard = true").Says(lang.hoard)
			p.Search(2, "panic = 0.5").Says("must be a whole number, not 0.5")
		})
	}
}

func needWasmTarget(t *testing.T) {
	folder, err := exec.Command("rustc", "--target", "wasm32-unknown-unknown", "--print", "target-libdir").Output()
	must(t, err)
	if _, err := os.Stat(strings.TrimSpace(string(folder))); err != nil {
		t.Skip("missing tool: Rust's target wasm32-unknown-unknown")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, p *scaffoldtest.Project, log io.Writer) core.Strategy {
	host, err := plugins.NewHost(hclog.New(&hclog.LoggerOptions{Output: log}))
	must(t, err)
	t.Cleanup(host.Close)
	strategy, err := wasm.Load(host, filepath.Join(p.Dir, "strategy.wasm"))
	must(t, err)
	return strategy
}

func start(t *testing.T, strategy core.Strategy, problem core.Problem) core.Search {
	search, err := strategy.Start(t.Context(), problem)
	must(t, err)
	t.Cleanup(func() { search.Close() })
	return search
}

func newSpace(t *testing.T, constraint string, params ...space.Param) *space.Space {
	sp, err := space.New(space.Definition{Params: params, Constraints: []space.Constraint{{Source: constraint}}})
	must(t, err)
	return sp
}

func logRange(name string, most int64) space.Param {
	return space.Param{Name: name, Range: &space.Range{Min: expr.Int(1), Max: expr.Int(most), Log: true}}
}
