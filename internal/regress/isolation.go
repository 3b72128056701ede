package regress

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/command"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/sdk/store"
)

// A restored baseline that reaches past its own files would run today's code, and any
// regression would then pass. These checks find the ways in which it can.

// ownFile starts the keys of an identity that stand for the user's files, as the Python executor's do.
const ownFile = "file "

var errNoInputs = errors.New(`it names no "inputs", so its files were not kept`)

func readInPlace(path string) error {
	return fmt.Errorf("%s has changed, and is read from outside the baseline's copies, as by an absolute path", path)
}

// programOf returns an empty spec for any other kind of target.
func programOf(target core.Target) (spec command.Spec) {
	if target.Kind == command.Kind {
		_ = json.Unmarshal(target.Spec, &spec) // The executor refuses a damaged one.
	}
	return spec
}

// checkIsolated takes a target that has been restored under root.
func checkIsolated(target core.Target, root string, sp *space.Space) error {
	shared := programOf(target).Shared
	for _, path := range slices.Sorted(maps.Keys(shared)) {
		if digest, _ := store.SumFile(path); digest != shared[path] {
			return readInPlace(path)
		}
	}
	spec := kernel.SpecOf(target)
	if spec == nil {
		return nil
	}
	reached, err := spec.Target(target.Dir, target.Constants, sp)
	saved := slices.Collect(maps.Values(target.Files))
	for _, path := range slices.Sorted(maps.Keys(reached.Files)) {
		if full := filepath.Join(target.Dir, path); !strings.HasPrefix(full, root+"/") && !slices.Contains(saved, reached.Files[path]) {
			return readInPlace(full)
		}
	}
	return err
}

// checkIdentity takes what the executor says of the restored target.
func (b *Baseline) checkIdentity(restored core.Description) error {
	for _, key := range slices.Sorted(maps.Keys(b.Environment)) {
		if path, is := strings.CutPrefix(key, ownFile); is && restored.Identity[key] != b.Environment[key] {
			return fmt.Errorf(`%s was not kept; name it in "inputs" by a relative path`, path)
		}
	}
	return nil
}

// replacedProgram names the installed program that the baseline runs, if it is not the one
// that it was. That may be an interpreter, or the very program to be judged.
func (b *Baseline) replacedProgram(today core.Description) string {
	run := programOf(b.Workloads[0].Target).Run
	if len(run) == 0 || today.Identity["program "+run[0]] == b.Environment["program "+run[0]] {
		return ""
	}
	return run[0]
}
