package command

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
)

// maxChecked bounds the bytes of a run's output that its check is given.
const maxChecked = 1 << 30

// A checker keeps what a check needs of a run.
type checker struct {
	output  *os.File
	written int
	err     error
	// before holds the state of the files that the check's arguments might name.
	before map[string]stamp
}

func newChecker(c *candidate, dir string) (*checker, error) {
	output, err := os.CreateTemp("", "output")
	if err != nil {
		return nil, err
	}
	k := &checker{output: output, before: map[string]stamp{}}
	for _, arg := range c.recipe.Check.Argv {
		if checkLocal(arg) == nil {
			k.before[filepath.Clean(arg)] = stampOf(filepath.Join(dir, arg))
		}
	}
	return k, os.Remove(output.Name())
}

// Write never fails, so that the run goes on undisturbed.
func (k *checker) Write(p []byte) (int, error) {
	if k.err == nil && k.written < maxChecked {
		k.written += len(p)
		_, k.err = k.output.Write(p)
	}
	return len(p), nil
}

// check runs the check, with the run's standard output as its input.
func (e *executor) check(ctx context.Context, c *candidate, k *checker, dir, runLog string) error {
	for _, path := range sortedKeys(k.before) {
		full := filepath.Join(dir, path)
		info, err := os.Lstat(full)
		written, known := err == nil && info.Mode().IsRegular() && stampOf(full) != k.before[path], slices.Contains(c.checked, path)
		if written && !known {
			c.checked = append(c.checked, path)
		} else if known && !written {
			// The check would judge an older file.
			c.Failure = &core.Failure{Status: core.StatusWrongResult, Message: "the run did not write " + path + ", as others do", Log: runLog}
			return nil
		}
	}
	if _, err := k.output.Seek(0, io.SeekStart); err != nil || k.err != nil {
		return errors.Join(err, k.err)
	}
	end, err := e.run(ctx, launch{step: c.recipe.Check, role: "check", status: core.StatusWrongResult, dir: dir, timeout: c.BuildTimeout, stdin: k.output})
	if c.Failure, c.Verified = notTheRun(end.failure, core.StatusRunFailed), end.failure == nil; c.Failure != nil {
		c.Failure.Log = strings.TrimRight(runLog, "\n") + "\n" + c.Failure.Log
	}
	return err
}

// notTheRun gives another status to the timeout of a step around the run, which would be
// taken for that of a slow configuration.
func notTheRun(failure *core.Failure, status core.Status) *core.Failure {
	if failure != nil && failure.Status == core.StatusTimeout {
		failure.Status, failure.Message = status, failure.Message+"; raise build_timeout in [measure]"
	}
	return failure
}
