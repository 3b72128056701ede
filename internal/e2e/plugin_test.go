package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func (p *project) buildGo(output, source string, env []string, flags ...string) {
	p.Helper()
	build := exec.Command("go", append(append([]string{"build", "-o", filepath.Join(p.dir, output)}, flags...), source)...)
	build.Env = append(os.Environ(), env...)
	if log, err := build.CombinedOutput(); err != nil {
		p.Fatalf("building %s: %v\n%s", source, err, log)
	}
}

func TestATrappingStrategyKeepsFinishedTrials(t *testing.T) {
	t.Parallel()
	p := newProject(t, priced+"[space.params]\ncost = 'range(1, 21)'\n[search]\nstrategy = 'trapper.wasm'\n")
	p.buildGo("trapper.wasm", "./testdata/trapper", []string{"GOOS=wasip1", "GOARCH=wasm"}, "-buildmode=c-shared")
	p.tunerd(2, "check", "trapper.wasm").says("three is too many")

	broken := p.tunerd(1, "tune.toml", "--json").says("trapper.wasm", "three is too many").jobs()[0]
	if len(broken.Trials) < 3 || broken.Error == "" {
		t.Fatalf("%d trials, error %q", len(broken.Trials), broken.Error)
	}
	equal(t, "trials that another strategy finds in the cache", p.tune("--strategy", "grid").count(isCached), len(broken.Trials))
}

func TestAnExecutorsBinaryIsPartOfTheCacheKey(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoCosts+"[executor]\npath = 'mine'\n")
	p.buildGo("real", "./testdata/executor", nil)
	install := func(version string) {
		p.must(os.WriteFile(filepath.Join(p.dir, "mine"), []byte("#!/bin/sh\n# "+version+"\nexec \"${0%/*}/real\"\n"), 0o755))
	}
	install("first")
	equal(t, "winner", p.tune().winner(), "cost=1")
	equal(t, "hit with the same executor", p.tune().CacheHit, true)
	install("second")
	equal(t, "trials reused by a changed executor", p.tune().count(isCached), 0)
}
