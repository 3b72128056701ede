package wasm

import (
	"bytes"
	"errors"
	"fmt"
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
		must(t, Check(t.Context(), newHost(t, nil), path))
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

func BenchmarkIdentity(b *testing.B) {
	for b.Loop() {
		s, err := Builtin(nil, "bayesian")
		must(b, err)
		_ = s.Identity()
	}
}

// BenchmarkStart starts a module that is in the disk cache.
func BenchmarkStart(b *testing.B) {
	s, problem := builtin(b, "bayesian"), smallProblem(b, "")
	start := func() {
		_, err := drive(b, s, problem, 1)
		must(b, err)
	}
	start()
	for b.Loop() {
		start()
	}
}

func trial(b *testing.B, search core.Search) {
	points, err := search.Ask(b.Context(), 1)
	must(b, err)
	must(b, search.Tell(b.Context(), []core.Outcome{bowl(points[0])}))
}

// BenchmarkTrial is one Ask and one Tell.
func BenchmarkTrial(b *testing.B) {
	for _, name := range []string{"grid", "random", "genetic"} {
		b.Run(name, func(b *testing.B) {
			search, err := builtin(b, name).Start(b.Context(), problemOf(b, "", between("x", 1, 1e6, false), between("y", 1, 1e6, true)))
			must(b, err)
			for b.Loop() {
				trial(b, search)
			}
		})
	}
}

// BenchmarkBayesian is one Ask and one Tell after so many trials. Run it with
// -benchtime 20x, or the count moves on.
func BenchmarkBayesian(b *testing.B) {
	repeated := func(count int, high int64, log bool) (params []space.Param) {
		for i := range count {
			params = append(params, between(fmt.Sprint("p", i), 1, high, log))
		}
		return params
	}
	for _, c := range []struct {
		name   string
		params []space.Param
	}{
		{"kernel", repeated(7, 6, false)},
		{"flags", repeated(200, 2, false)},
		{"log", repeated(10, 2e8, true)},
		{"permutation", []space.Param{{Name: "order", Permutation: 50}}},
	} {
		for _, trials := range []int{200, 2000} {
			b.Run(fmt.Sprint(c.name, "/", trials), func(b *testing.B) {
				const own = 20
				problem, rng := problemOf(b, "", c.params...), rand.New(rand.NewPCG(1, 1))
				search, err := builtin(b, "bayesian").Start(b.Context(), problem)
				must(b, err)
				for range trials - own {
					p, err := problem.Space.Sample(rng)
					must(b, err)
					must(b, search.Tell(b.Context(), []core.Outcome{bowl(p)}))
				}
				for range own {
					trial(b, search)
				}
				for b.Loop() {
					trial(b, search)
				}
			})
		}
	}
}
