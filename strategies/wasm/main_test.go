package wasm

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/plugins"
)

var scratch string

func TestMain(m *testing.M) {
	if plugins.Requested() == PluginName {
		Serve()
		return
	}
	// Compiled guests go to a scratch folder, but Go keeps its own caches.
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOENV").Output()
	if err == nil {
		scratch, err = os.MkdirTemp("", "wasm-test-")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	paths := strings.Split(string(caches), "\n")
	for name, value := range map[string]string{
		"GOCACHE": paths[0], "GOMODCACHE": paths[1], "GOENV": paths[2], "XDG_CACHE_HOME": scratch, "HOME": scratch,
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	modules, _ := filepath.Glob("modules/*.wasm")
	precompile(modules...)
	m.Run()
}

func precompile(paths ...string) {
	// The cache is by wazero's version, which a test binary does not record.
	const sameVersion = "-ldflags=-X github.com/tetratelabs/wazero/internal/version.version=dev"
	if output, err := exec.Command("go", append([]string{"run", sameVersion, "./testdata/precompile"}, paths...)...).CombinedOutput(); err != nil {
		panic(string(output))
	}
}

var unruly = sync.OnceValue(func() string { return buildGo("./testdata/unruly") })

// buildGo builds a guest as the SDK's documentation says, and returns its path.
func buildGo(source string) string {
	path := filepath.Join(scratch, filepath.Base(source)+".wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", path, source)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		panic(string(output))
	}
	precompile(path)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHost(t testing.TB, log hclog.Logger) *plugins.Host {
	t.Helper()
	host, err := plugins.NewHost(log)
	must(t, err)
	t.Cleanup(host.Close)
	return host
}

func load(t testing.TB, path string) core.Strategy {
	t.Helper()
	s, err := Load(newHost(t, nil), path)
	must(t, err)
	return s
}

func builtin(t testing.TB, name string) core.Strategy {
	t.Helper()
	s, err := Builtin(newHost(t, nil), name)
	must(t, err)
	return s
}

// checkSome runs the named cases of [Check], and gives the first error.
func checkSome(t *testing.T, path string, names ...string) error {
	t.Helper()
	cases := slices.DeleteFunc(checkCases(), func(c checkCase) bool { return !slices.Contains(names, c.name) })
	verdicts, err := examine(t.Context(), load(t, path).(*module), cases)
	for _, verdict := range verdicts {
		if verdict.Error != "" {
			return errors.New(verdict.Error)
		}
	}
	return err
}

func problemOf(t testing.TB, options string, params ...space.Param) core.Problem {
	t.Helper()
	sp, err := space.New(space.Definition{Params: params})
	must(t, err)
	return core.Problem{Space: sp, Seed: 1, Options: []byte(options)}
}

func smallProblem(t testing.TB, options string) core.Problem {
	return problemOf(t, options, between("x", 1, 5, false), between("y", 1, 4, false))
}

func bowl(p space.Point) core.Outcome {
	outcome := core.Outcome{Point: p, Status: core.StatusOK, Loss: 1}
	for i, slot := range p {
		outcome.Loss += float64((slot%11-int64(i%3))*(slot%11-int64(i%3))) / float64(1+i)
	}
	return outcome
}

// drive runs a search one trial at a time, and returns what it proposed.
func drive(t testing.TB, s core.Strategy, problem core.Problem, trials int) (proposed []space.Point, err error) {
	search, err := s.Start(t.Context(), problem)
	if err != nil {
		return nil, err
	}
	defer search.Close()
	for len(proposed) < trials {
		points, err := search.Ask(t.Context(), 1)
		if err != nil || len(points) == 0 {
			return proposed, err
		}
		proposed = append(proposed, points[0])
		if err := search.Tell(t.Context(), []core.Outcome{bowl(points[0])}); err != nil {
			return proposed, err
		}
	}
	return proposed, nil
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.ContainsAny(err.Error(), "\n\x1b") {
		t.Errorf("got the error %q, want one line with %q", err, text)
	}
}
