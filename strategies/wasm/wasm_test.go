package wasm

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

func TestModulesMatchTheirSource(t *testing.T) {
	version, err := embedded.ReadFile("modules/go-version")
	must(t, err)
	if built := strings.TrimSpace(string(version)); built != runtime.Version() {
		t.Skipf("missing tool: %s, which built the modules; this is %s", built, runtime.Version())
	}
	dir := t.TempDir()
	if output, err := exec.Command("go", "run", "./internal/build", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, name := range Builtins() {
		for _, file := range []string{name + ".wasm", name + ".sha256"} {
			want, err := os.ReadFile(filepath.Join(dir, file))
			must(t, err)
			if got, _ := embedded.ReadFile("modules/" + file); !bytes.Equal(got, want) {
				t.Errorf("modules/%s is out of date: run go generate ./strategies/...", file)
			}
		}
	}
}

func TestBuiltinsTrySmallSpacesWhole(t *testing.T) {
	for _, name := range Builtins() {
		for _, problem := range []core.Problem{smallProblem(t, ""), problemOf(t, "")} {
			points, err := drive(t, builtin(t, name), problem, 100)
			must(t, err)
			distinct := map[string]bool{}
			for _, p := range points {
				distinct[p.Key()] = problem.Space.Valid(p)
			}
			if want := problem.Space.Len(); len(points) != want || len(distinct) != want {
				t.Errorf("%s proposed %d points, %d distinct, of %d", name, len(points), len(distinct), want)
			}
		}
		path := filepath.Join("modules", name+".wasm")
		must(t, checkSome(t, path, "pending"))
		if load(t, path).Identity() != builtin(t, name).Identity() {
			t.Errorf("%s's identity is not its digest", name)
		}
	}
}

func TestBadInput(t *testing.T) {
	dir := t.TempDir()
	errorOf := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		`search.strategy: unknown strategy "baysian"; did you mean "bayesian"?`: errorOf(Builtin(nil, "baysian")),
		"gone.wasm: no such file":         errorOf(Load(nil, filepath.Join(dir, "gone.wasm"))),
		"is a directory":                  errorOf(Load(nil, dir)),
		"it is not a WebAssembly module":  errorOf(Load(nil, "wasm.go")),
		"search.options.size: unknown":    errorOf(drive(t, builtin(t, "genetic"), smallProblem(t, `{"size":3}`), 1)),
		"options.mutation: must be from ": errorOf(drive(t, builtin(t, "genetic"), smallProblem(t, `{"mutation":3}`), 1)),
	} {
		wantError(t, err, want)
		if _, ok := errors.AsType[*core.InputError](err); !ok {
			t.Errorf("%v is not bad input", err)
		}
	}
}

func TestUnusableCacheOnlyCostsTime(t *testing.T) {
	guest := load(t, asking(propose, zero+callImport).write(t))
	run := func(home string) {
		t.Setenv("XDG_CACHE_HOME", home)
		t.Setenv("HOME", home)
		if points, err := drive(t, guest, smallProblem(t, ""), 1); len(points) != 1 {
			t.Errorf("with the cache in %q: %v", home, err)
		}
	}
	run("")
	run(filepath.Join(os.DevNull, "cache"))

	dir, damaged := t.TempDir(), 0
	run(dir)
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		damaged++
		return os.Truncate(path, 30)
	}))
	if damaged == 0 {
		t.Error("nothing was cached")
	}
	run(dir)
}

func TestMessagesBeyondFourMegabytes(t *testing.T) {
	problem := problemOf(t, "", between("x", 0, 1<<60, false), space.Param{Name: "order", Permutation: 100})
	rng := rand.New(rand.NewPCG(1, 1))
	p, err := problem.Space.Sample(rng)
	must(t, err)
	var outcomes []core.Outcome
	for range 40_000 {
		problem.Hints = append(problem.Hints, core.Hint{Point: p, Loss: 1})
		outcomes = append(outcomes, core.Outcome{Point: p, Status: core.StatusOK, Loss: 1})
	}
	search, err := load(t, asking(propose, zero+callImport).write(t)).Start(t.Context(), problem)
	must(t, err)
	defer search.Close()
	must(t, search.Tell(t.Context(), outcomes))
	if points, err := search.Ask(t.Context(), 1); len(points) != 1 {
		t.Errorf("got %d points: %v", len(points), err)
	}
}
