package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// keptBytes bounds the files that a baseline holds for one job. The largest are left out,
// and those are data, which seldom changes and can then be taken from today's folder.
const keptBytes = 8 << 20

// keepFiles copies in the job's files, the smallest first.
func (all *Baselines) keepFiles(job core.Job) error {
	paths, sizes := map[core.Digest]string{}, map[core.Digest]int64{}
	for _, w := range job.Workloads {
		for path, digest := range w.Target.Files {
			paths[digest] = filepath.Join(w.Target.Dir, path)
			if info, err := os.Stat(paths[digest]); err == nil {
				sizes[digest] = info.Size()
			}
		}
	}
	left := int64(keptBytes)
	for _, digest := range slices.SortedFunc(maps.Keys(sizes), func(a, b core.Digest) int { return cmp.Or(cmp.Compare(sizes[a], sizes[b]), cmp.Compare(a, b)) }) {
		if left -= sizes[digest]; left < 0 {
			break
		}
		content, err := os.ReadFile(paths[digest])
		if err != nil {
			return err
		}
		// One workload's setup may have written over another's file.
		if store.Sum(content) == digest {
			all.Files[digest] = content
		}
	}
	return nil
}

// restore lays out a baseline's files under root, and returns today's job turned back to them.
func (all *Baselines) restore(ctx context.Context, b *Baseline, job core.Job, root string) (core.Job, error) {
	today := map[core.Digest]string{}
	for _, w := range job.Workloads {
		for path, digest := range w.Target.Files {
			today[digest] = filepath.Join(w.Target.Dir, path)
		}
	}
	dir := job.Workloads[0].Target.Dir
	job.Workloads = nil
	for i, w := range b.Workloads {
		if len(w.Target.Files) == 0 || programOf(w.Target).InPlace {
			return job, errNoInputs
		}
		// Joining to the absolute folder first keeps any ".." inside the root.
		mirror := func(path string) string { return filepath.Join(root, fmt.Sprint(i), filepath.Join("/", dir, path)) }
		for path, digest := range w.Target.Files {
			if err := all.restoreFile(mirror(path), digest, today[digest]); err != nil {
				return job, fmt.Errorf("%s %w", path, err)
			}
		}
		w.Target.Dir = mirror(".")
		description, err := job.Executor.Describe(ctx, w.Target)
		if err := cmp.Or(err, checkIsolated(w.Target, root, job.Space), b.checkIdentity(description)); err != nil {
			return job, err
		}
		job.Description.Reference, job.Description.Metrics = description.Reference, description.Metrics
		job.Workloads = append(job.Workloads, core.Workload{Name: w.Name, Weight: w.Weight, Target: w.Target})
	}
	return job, nil
}

func (all *Baselines) restoreFile(path string, digest core.Digest, unchanged string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	content, kept := all.Files[digest]
	switch {
	case kept && store.Sum(content) != digest:
		return errors.New("is damaged in the baseline file")
	case kept:
		return os.WriteFile(path, content, 0o700)
	case unchanged != "":
		return os.Symlink(unchanged, path)
	}
	return errors.New("has changed, and was too large to keep or was written over by setup")
}
