// Package scaffoldtest tries templates as a user would: through the real binary, in a
// folder outside the checkout.
package scaffoldtest

import (
	"bytes"
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// binary is tunerd, and scratch a folder that all tests share so that modules compile once.
var binary, scratch string

// Main is a package's TestMain. The binary is built without the race detector, under
// which compiling a module is many times slower.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "scaffold"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	binary = filepath.Join(scratch, "tunerd")
	if output, err := exec.Command("go", "build", "-o", binary, "github.com/tunerd/tunerd/cmd/tunerd").CombinedOutput(); err != nil {
		log.Panicf("building tunerd: %v\n%s", err, output)
	}
	m.Run()
}

// A Project is a folder in which commands run. Any surprise ends the test.
type Project struct {
	testing.TB
	Dir string
	// Env is added to every command's environment.
	Env []string
}

// Empty returns a project with no files, or skips the test if a tool is not on PATH.
func Empty(t testing.TB, tools ...string) *Project {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip("missing tool: " + tool)
		}
	}
	p := &Project{TB: t, Dir: filepath.Join(t.TempDir(), "mon café")}
	p.must(os.Mkdir(p.Dir, 0o755))
	return p
}

// New is [Empty], and then `tunerd new KIND --lang LANG`.
func New(t testing.TB, kind, lang string, tools ...string) *Project {
	t.Helper()
	p := Empty(t, append(tools, "make")...)
	p.Tunerd(0, "new", kind, "--lang", lang, ".")
	return p
}

func (p *Project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// Write saves a file.
func (p *Project) Write(name, text string) {
	p.Helper()
	p.must(os.WriteFile(filepath.Join(p.Dir, name), []byte(text), 0o644))
}

// Read gives a file's text.
func (p *Project) Read(name string) string {
	p.Helper()
	text, err := os.ReadFile(filepath.Join(p.Dir, name))
	p.must(err)
	return string(text)
}

// Edit replaces the first occurrence of a text, which the file must have.
func (p *Project) Edit(name, old, replacement string) {
	p.Helper()
	before, after, found := strings.Cut(p.Read(name), old)
	if !found {
		p.Fatalf("%s does not have %q", name, old)
	}
	p.Write(name, before+replacement+after)
}

// Make runs make, which must succeed.
func (p *Project) Make(args ...string) Output {
	p.Helper()
	return p.Run(0, "make", args...)
}

// Tunerd runs tunerd with a cache folder that is not the user's.
func (p *Project) Tunerd(status int, args ...string) Output {
	p.Helper()
	isolated := *p
	isolated.Env = append([]string{"XDG_CACHE_HOME=" + scratch, "TUNERD_LOCK_DIR=" + p.TempDir()}, p.Env...)
	return isolated.Run(status, binary, args...)
}

// Run runs a program, which must exit with the given status.
func (p *Project) Run(status int, program string, args ...string) Output {
	p.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(p.Context(), program, args...)
	command.Dir, command.Stdout, command.Stderr = p.Dir, &stdout, &stderr
	command.Env = append(command.Environ(), p.Env...)
	if err := command.Run(); command.ProcessState.ExitCode() != status {
		p.Fatalf("%s %v: %v, want exit status %d\n%s%s", filepath.Base(program), args, err, status, &stdout, &stderr)
	}
	return Output{p.TB, stdout.String(), stderr.String()}
}

// Output is what a command printed.
type Output struct {
	t              testing.TB
	Stdout, Stderr string
}

// Says requires each text on standard output or error.
func (o Output) Says(texts ...string) Output {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.Stdout+o.Stderr, text) {
			o.t.Errorf("%q is not in:\n%s%s", text, o.Stdout, o.Stderr)
		}
	}
	return o
}

// Decode reads standard output as JSON.
func (o Output) Decode(into any) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.Stdout), into); err != nil {
		o.t.Fatalf("standard output is not JSON: %v\n%s", err, o.Stdout)
	}
}
