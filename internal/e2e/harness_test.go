package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
)

// patience bounds every wait. It is far beyond what a loaded machine needs.
const patience = 3 * time.Minute

// binary is tunerd, and userCache a folder that all tests share so that strategies compile once.
var binary, userCache string

func TestMain(m *testing.M) {
	os.Exit(withBinary(m))
}

func withBinary(m *testing.M) int {
	dir, err := os.MkdirTemp("", "e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary, userCache = filepath.Join(dir, "tunerd"), filepath.Join(dir, "cache")
	if output, err := exec.Command("go", "build", "-o", binary, "../../cmd/tunerd").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building tunerd: %v\n%s", err, output)
		return 1
	}
	return m.Run()
}

// project is a folder with the test kernel and a pipeline, and a tunerd that shares
// no cache, lock or scratch folder with another test's.
type project struct {
	testing.TB
	dir, scratch string
	env          []string
}

// arguments are those of the test kernel's functions.
const arguments = `args = [
  { name = "out", type = "float32", size = "N", access = "write" },
  { name = "in", type = "float32", size = "N" },
  { name = "n", type = "int32", value = "N" },
]
`

// timed and priced are the two ways to tune the test kernel. They end inside [kernel].
const (
	common = "[cache]\npath = \"trials.db\"\n[constants]\nN = 4096\n[kernel]\nsource = \"blend.c\"\n" + arguments
	timed  = common + "name = \"blend\"\n"
	priced = common + "name = \"priced\"\nreturns_time = true\n"
)

func newProject(t testing.TB, pipeline string) *project {
	t.Helper()
	needTool(t, "cc")
	// Sockets are made in the scratch folder, so its path must be short.
	scratch, err := os.MkdirTemp("", "s")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(scratch) })
	p := &project{TB: t, dir: filepath.Join(t.TempDir(), "mon café"), scratch: scratch}
	p.env = append(os.Environ(), "TMPDIR="+scratch, "TUNERD_LOCK_DIR="+t.TempDir(), "XDG_CACHE_HOME="+userCache)
	p.must(os.CopyFS(p.dir, os.DirFS("testdata/kernel")))
	p.write("tune.toml", pipeline)
	return p
}

func needTool(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skip("missing tool: " + name)
	}
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) write(name, text string) {
	p.Helper()
	p.must(os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644))
}

func (p *project) read(name string) string {
	p.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, name))
	p.must(err)
	return string(text)
}

// process is one run of a program.
type process struct {
	*project
	command        *exec.Cmd
	stdout, stderr bytes.Buffer
}

func (p *project) start(program string, args ...string) *process {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.Context(), patience)
	p.Cleanup(cancel)
	r := &process{project: p, command: exec.CommandContext(ctx, program, args...)}
	r.command.Dir, r.command.Env, r.command.Stdout, r.command.Stderr = p.dir, p.env, &r.stdout, &r.stderr
	p.must(r.command.Start())
	return r
}

// exits waits for the given status, which is -1 for death by a signal.
func (r *process) exits(status int) *process {
	r.Helper()
	err := r.command.Wait()
	if got := r.command.ProcessState.ExitCode(); got != status {
		r.Fatalf("%v: exit status %d (%v), want %d\n%s\n%s", r.command.Args[1:], got, err, status, &r.stdout, &r.stderr)
	}
	return r
}

// tunerd runs the binary to its end, which must have the given status.
func (p *project) tunerd(status int, args ...string) *process {
	p.Helper()
	return p.start(binary, args...).exits(status)
}

// tune runs the pipeline, which must succeed, and returns its first job.
func (p *project) tune(args ...string) job {
	p.Helper()
	return p.tunerd(0, append([]string{"run", "tune.toml", "--json"}, args...)...).jobs()[0]
}

func (r *process) prints(patterns ...string) *process {
	r.Helper()
	return r.matches(r.stdout.String(), patterns)
}

func (r *process) says(patterns ...string) *process {
	r.Helper()
	return r.matches(r.stderr.String(), patterns)
}

func (r *process) matches(text string, patterns []string) *process {
	r.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			r.Errorf("%v: no match for %q in:\n%s", r.command.Args[1:], pattern, text)
		}
	}
	return r
}

func (r *process) decode(into any) {
	r.Helper()
	if err := json.Unmarshal(r.stdout.Bytes(), into); err != nil {
		r.Fatalf("standard output is not one JSON document: %v\n%s", err, &r.stdout)
	}
}

type job struct {
	core.Result
	Error string
}

func (r *process) jobs() []job {
	r.Helper()
	var document struct{ Jobs []job }
	r.decode(&document)
	return document.Jobs
}

func (j job) winner() string {
	if j.Best == nil {
		return "none"
	}
	return j.Best.Config.String()
}

// statuses lists each trial's status, in the order of their configurations.
func (j job) statuses() string {
	trials := slices.SortedFunc(slices.Values(j.Trials), func(a, b core.Trial) int { return cmp.Compare(a.Config.Key(), b.Config.Key()) })
	words := make([]string, len(trials))
	for i, trial := range trials {
		words[i] = string(trial.Status)
	}
	return strings.Join(words, " ")
}

func (j job) count(holds func(core.Trial) bool) int {
	return len(slices.DeleteFunc(slices.Clone(j.Trials), func(trial core.Trial) bool { return !holds(trial) }))
}

func isCached(trial core.Trial) bool { return trial.Cached }

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
