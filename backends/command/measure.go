package command

import (
	"context"
	"encoding/json"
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

// candidate is a configuration while it is measured.
type candidate struct {
	*project
	note
	*core.Measured
	recipe   *recipe
	products core.Digest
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
		if candidates[i], err = prepare(j, given, &m.Results[i]); err != nil {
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
			if err := e.inFolder(ctx, c, use); err != nil {
				return m, err
			}
		}
	}
	return m, nil
}

// inFolder calls use with a folder that is ready for a candidate's run.
func (e *executor) inFolder(ctx context.Context, c *candidate, use func(dir string) error) error {
	if c.InPlace {
		return e.inPlace(ctx, c, use)
	}
	l, err := e.runLayout(c.project, c.recipe, c.products)
	if err != nil {
		return err
	}
	return e.inPrivate(c.project, l, c.Place, use)
}

func prepare(j *project, given core.Candidate, result *core.Measured) (c *candidate, err error) {
	c = &candidate{project: j, Measured: result, products: given.Artifact.Digest}
	if c.recipe, err = j.render(given.Config); err != nil {
		return nil, err
	}
	if j.InPlace && slices.ContainsFunc(sortedKeys(j.Templates), func(name string) bool { return strings.HasSuffix(name, ".py") }) {
		// Python takes a module for unchanged if it keeps its size, and its time to the second.
		c.recipe.Run.Env = append([]string{"PYTHONDONTWRITEBYTECODE=1"}, c.recipe.Run.Env...)
	}
	return c, json.Unmarshal(given.Artifact.Data, &c.note)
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
