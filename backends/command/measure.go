package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tunerd/tunerd/core"
)

// maxChecked bounds the bytes of a run's output that its check is given.
const maxChecked = 1 << 30

// candidate is a configuration while it is measured.
type candidate struct {
	*project
	note
	*core.Measured
	recipe *recipe
	layout layout
	// noteChecked, if set, is told of each file that the run wrote and the check names.
	noteChecked func(path string)
}

// Measure implements [core.Executor].
func (e *executor) Measure(ctx context.Context, request core.MeasureRequest) (m core.Measurement, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	j, err := e.project(request.Target)
	if err != nil {
		return m, err
	}
	m.Results = make([]core.Measured, len(request.Candidates))
	candidates := make([]*candidate, len(request.Candidates))
	for i, given := range request.Candidates {
		if candidates[i], err = e.prepare(j, given, &m.Results[i]); err != nil {
			return m, err
		}
	}
	for round := -request.Warmup; round < request.Rounds; round++ {
		// A fixed order would hand each candidate the same predecessor's heat and caches.
		rand.Shuffle(len(candidates), func(a, b int) { candidates[a], candidates[b] = candidates[b], candidates[a] })
		if s := e.sites[j.dir]; j.InPlace && s != nil {
			s.groupByBuild(candidates)
		}
		for _, c := range candidates {
			if c.Failure != nil {
				continue
			}
			use := func(dir string) error {
				sample, err := e.sample(ctx, c, dir, request.Timeout, request.Verify && c.Check != nil && !c.Verified)
				if c.Failure == nil && round >= 0 {
					c.Samples = append(c.Samples, sample)
				}
				return err
			}
			if j.InPlace {
				err = e.inPlace(ctx, c, use)
			} else {
				err = e.inPrivate(j, c.layout, c.Place, use)
			}
			if err != nil {
				return m, err
			}
		}
	}
	return m, nil
}

func (e *executor) prepare(j *project, given core.Candidate, result *core.Measured) (c *candidate, err error) {
	c = &candidate{project: j, Measured: result}
	if c.recipe, err = j.render(given.Config); err != nil {
		return nil, err
	}
	if j.InPlace && slices.ContainsFunc(sortedKeys(j.Templates), func(name string) bool { return strings.HasSuffix(name, ".py") }) {
		// Python takes a module for unchanged if it keeps its size, and its time to the second.
		c.recipe.Run.Env = append([]string{"PYTHONDONTWRITEBYTECODE=1"}, c.recipe.Run.Env...)
	} else if !j.InPlace {
		c.layout, err = e.runLayout(j, c.recipe, given.Artifact.Digest)
	}
	return c, errors.Join(err, json.Unmarshal(given.Artifact.Data, &c.note))
}

// sample runs a candidate once. A fault of the candidate's is left in it.
func (e *executor) sample(ctx context.Context, c *candidate, dir string, timeout time.Duration, verify bool) (core.Sample, error) {
	inOutput := maps.Clone(c.readers)
	maps.DeleteFunc(inOutput, func(name string, _ reader) bool { return c.Metrics[name].File != "" })
	stdout, stderr := newScanner(inOutput, outputWindow), newScanner(inOutput, outputWindow)
	run := launch{step: c.recipe.Run, role: "run", status: core.StatusRunFailed, dir: dir, timeout: timeout, stdout: stdout, stderr: stderr}
	run.wantsMemory = c.WantsMemory
	var check *checker
	if verify {
		var err error
		if check, err = newChecker(c, dir); err != nil {
			return nil, err
		}
		defer check.output.Close()
		run.stdout = io.MultiWriter(stdout, check)
	}
	end, err := e.run(ctx, run)
	if c.Failure = end.failure; err != nil || c.Failure != nil {
		return nil, err
	}
	printed := stderr.finish()
	maps.Copy(printed, stdout.finish())
	sample, err := c.read(dir, end, printed)
	if err != nil {
		c.Failure = &core.Failure{Status: core.StatusRunFailed, Message: err.Error(), Log: end.log}
		return nil, nil
	}
	if verify {
		err = e.check(ctx, c, check, dir, end.log)
	}
	return sample, err
}

func (c *candidate) read(dir string, end ending, printed map[string]string) (sample core.Sample, err error) {
	wall := metricTime
	if !c.TimedOutside() {
		wall = metricWallTime
	}
	sample = core.Sample{wall: end.wall.Seconds() * 1000, metricCPUTime: end.cpu.Seconds() * 1000}
	if end.peakBytes > 0 {
		sample[MetricPeakMemory] = float64(end.peakBytes)
	}
	for _, output := range c.recipe.Outputs {
		if _, err := os.Stat(filepath.Join(dir, output)); err != nil {
			return nil, fmt.Errorf("the run did not write %s", output)
		}
	}
	for _, name := range sortedKeys(c.Metrics) {
		place, found := "the output", printed
		if file, ok := c.recipe.MetricFiles[name]; ok {
			place = file
			if found, err = scanFile(filepath.Join(dir, file), name, c.readers[name]); err != nil {
				return nil, fmt.Errorf("reading %s: %w", file, err)
			}
		}
		if sample[name], err = c.Metrics[name].number(name, place, found); err != nil {
			return nil, err
		}
	}
	return sample, nil
}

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
		if c.noteChecked != nil && checkLocal(arg) == nil {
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
	for path, before := range k.before {
		full := filepath.Join(dir, path)
		if info, err := os.Lstat(full); err == nil && info.Mode().IsRegular() && stampOf(full) != before {
			c.noteChecked(path)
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
