package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func (p *project) script(name, body string) {
	p.Helper()
	p.must(os.WriteFile(filepath.Join(p.dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o755))
}

func TestAFailedHandshakeIsDiagnosed(t *testing.T) {
	t.Parallel()
	p := newProject(t, "[target]\n[executor]\npath = 'mine'\n")
	for body, diagnosis := range map[string]string{
		"exit 3":                            `ended before its handshake \(exit status 3\)`,
		"echo hello; sleep 100":             `must be the handshake, but is "hello"`,
		"echo; sleep 100":                   `must be the handshake, but is empty`,
		"echo '1|7|unix|x|grpc'; sleep 100": `(?i)plugin version: 7`,
	} {
		p.script("mine", "echo 'no licence' >&2\n"+body)
		p.tunerd(1, "run", "tune.toml").says("mine did not start", diagnosis, "no licence")
	}
}

func TestAnExecutorIsFoundOnPath(t *testing.T) {
	t.Parallel()
	p := newProject(t, twoCosts+"[executor]\nname = 'mine'\n")
	p.tunerd(2, "check", "tune.toml").says(`unknown executor "mine"`, "no tunerd-executor-mine on PATH")

	p.env = append(p.env, "PATH="+p.dir+":"+os.Getenv("PATH"))
	p.buildGo("real", "./testdata/executor", nil)
	p.script("tunerd-executor-mine", `exec "${0%/*}/real"`)
	p.script("tunerd-executor-cpu", "exit 1")
	p.script("tunerd-executor-broken", "echo 'no licence' >&2")
	p.write("tunerd-executor-text", "")
	var listed struct {
		Executors []struct{ Name, Error string }
	}
	p.tunerd(0, "devices", "--json").prints("no licence").decode(&listed)
	names := ""
	for _, executor := range listed.Executors {
		names += executor.Name + " "
	}
	equal(t, "executors", names, "cpu cuda opencl command broken mine ")
	equal(t, "errors of cpu and mine", listed.Executors[0].Error+listed.Executors[5].Error, "")
	p.tunerd(2, "run", "tune.toml", "--executor", "mien").says(`did you mean "mine"`)

	equal(t, "winner", p.tune().winner(), "cost=1")
	equal(t, "hit with the same executor", p.tune().CacheHit, true)
	p.script("tunerd-executor-mine", `exec "${0%/*}/real" # second`)
	equal(t, "trials reused by a changed executor", p.tune().count(isCached), 0)
}

func TestAFreeFormTargetIsCheckedBeforeItsExecutorStarts(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.script("mine", "exit 1")
	const executor = "\n[executor]\npath = 'mine'\n"
	for pipeline, want := range map[string]string{
		"\n[target]":                                       `:2: target: .* needs an executor of your own`,
		"[target]\n[executor]\nname = 'cpu'":               `:1: target: .* needs an executor of your own`,
		"[target]\ninputs = ['*.c',\n'src/**']" + executor: `:3: target.inputs\[1\]: src/\*\* matches no file`,
		"[target]\ninputs = '${M}.c'" + executor:           `:2: target.inputs: .*"M"`,
		"[target]\nx = nan" + executor:                     `:1: target: .*inf or nan`,
		"[target]\n[verify]\natol = 1" + executor:          `:2: verify: this table is for a \[kernel\]`,
	} {
		p.write("tune.toml", pipeline)
		p.tunerd(2, "check", "tune.toml").says(want)
	}
}
