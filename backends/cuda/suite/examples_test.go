package suite

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/tunerd/tunerd/core"
)

// On an sm_90 double with no memory, a trial is built and checked against its
// arguments, and then stops at the first allocation.
const noMemory = "CUDA_ERROR_OUT_OF_MEMORY"

func TestExamplesCompile(t *testing.T) {
	needDouble(t)
	buildDouble(t)
	binary := tunerdBinary(t)
	// An example's setup writes into its folder.
	examples := t.TempDir()
	check(t, os.CopyFS(examples, os.DirFS("../../../examples")))
	files, _ := filepath.Glob(filepath.Join(examples, "*cuda*", "*.toml"))
	if len(files) == 0 {
		t.Fatal("there are no CUDA examples")
	}
	for _, file := range files {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			var pipeline map[string]any
			_, err := toml.DecodeFile(file, &pipeline)
			check(t, err)
			// A reference is built and run first, so the kernel needs a run without it.
			if kernel, _ := pipeline["kernel"].(map[string]any); kernel["reference"] != nil {
				if _, log := runWithoutMemory(t, binary, file); !strings.Contains(log, noMemory) {
					t.Errorf("the reference was not built:\n%s", log)
				}
				delete(kernel, "reference")
				text, err := toml.Marshal(pipeline)
				check(t, err)
				check(t, os.WriteFile(file, text, 0o600))
			}
			trials, log := runWithoutMemory(t, binary, file)
			if len(trials) == 0 {
				t.Fatalf("nothing was tried:\n%s", log)
			}
			for _, trial := range trials {
				if f := trial.Failure; f == nil || !strings.Contains(f.Message, noMemory) && f.Status != core.StatusOverLimit {
					t.Errorf("%s: %#v", trial.Config, f)
				}
			}
		})
	}
}

func runWithoutMemory(t *testing.T, binary, file string) (trials []core.Trial, log string) {
	var stderr strings.Builder
	command := exec.Command(binary, "run", file, "--json", "--no-cache", "--strategy", "random", "--max-trials", "3")
	command.Env, command.Stderr = append(os.Environ(), "LD_LIBRARY_PATH="+scratch, "DOUBLE_MEMORY=0"), &stderr
	output, _ := command.Output() // No configuration can work.
	var document struct {
		Jobs []struct{ Trials []core.Trial }
	}
	if err := json.Unmarshal(output, &document); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	for _, job := range document.Jobs {
		trials = append(trials, job.Trials...)
	}
	return trials, stderr.String()
}
