package kernel_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/cli"
	"github.com/tunerd/tunerd/pipeline"
)

func TestMain(m *testing.M) {
	pipeline.ServeIfPlugin()
	m.Run()
}

type files map[string]string

func (f files) write(t *testing.T, dir string) {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

type outcome struct {
	core.Result
	t      *testing.T
	status int
	stderr string
}

// tuneIn sweeps dir's tune.toml through real plugins and compilers.
func tuneIn(t *testing.T, dir string) outcome {
	t.Helper()
	t.Setenv("TUNERD_LOCK_DIR", dir)
	var stdout, stderr bytes.Buffer
	args := []string{"run", filepath.Join(dir, "tune.toml"), "--json", "--strategy", "grid", "--cache", filepath.Join(dir, "cache.db")}
	o := outcome{t: t, status: cli.Main(args, &stdout, &stderr), stderr: stderr.String()}
	var document struct{ Jobs []core.Result }
	if json.Unmarshal(stdout.Bytes(), &document) == nil && len(document.Jobs) > 0 {
		o.Result = document.Jobs[0]
	}
	slices.SortFunc(o.Trials, func(a, b core.Trial) int { return strings.Compare(a.Config.Key(), b.Config.Key()) })
	return o
}

func tune(t *testing.T, f files) outcome {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "a b é")
	f.write(t, dir)
	return tuneIn(t, dir)
}

// trials checks each trial's "status: message" against a pattern, in the order of
// their configurations.
func (o outcome) trials(patterns ...string) outcome {
	o.t.Helper()
	var got []string
	for _, trial := range o.Trials {
		if got = append(got, string(trial.Status)); trial.Failure != nil {
			got[len(got)-1] += ": " + trial.Failure.Message
		}
	}
	if o.status != 0 || !slices.EqualFunc(got, patterns, func(text, pattern string) bool { return regexp.MustCompile("^" + pattern).MatchString(text) }) {
		o.t.Fatalf("exit %d with trials %q, want %q\n%s", o.status, got, patterns, o.stderr)
	}
	return o
}

func (o outcome) stops(status int, pattern string) {
	o.t.Helper()
	if o.status != status || !regexp.MustCompile(pattern).MatchString(o.stderr) {
		o.t.Errorf("exit %d, want %d and %q:\n%s", o.status, status, pattern, o.stderr)
	}
}

// pipelineOf returns a pipeline for the function f with a parameter m below modes.
func pipelineOf(source string, modes int, args, rest string) string {
	values, _ := json.Marshal([]int{0, 1, 2, 3, 4, 5, 6, 7}[:modes])
	return "[space.params]\nm = " + string(values) + "\n[kernel]\nsource = '" + source + "'\nname = 'f'\nargs = [\n" + args + "\n]\n" + rest
}

func need(t *testing.T, program string, args ...string) {
	t.Helper()
	if exec.Command(program, args...).Run() != nil {
		t.Skip("missing tool:", program, args)
	}
}

const outAndIn = `{ name = "out", type = "float32", size = 1000, access = "write" },
{ name = "in", type = "float32", size = 1000 }`
