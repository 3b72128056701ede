package export

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
)

// Run is a stored run that a table may draw on.
type Run struct {
	core.Run
	// ByID is set if the user asked for this very run.
	ByID bool
	// Checked is set if the run was compared with a pipeline's files. Outdated then says
	// what has changed, if anything.
	Checked  bool
	Outdated string

	workloads []core.Workload
}

func (r *Run) String() string { return fmt.Sprintf("run %d (%s on %s)", r.ID, r.Name, r.Device) }

// withWinners leaves out the runs that have nothing to ship.
func (b *builder) withWinners(runs []Run) (kept []*Run) {
	for _, run := range runs {
		switch run.workloads = run.Workloads(); {
		case run.Imported():
			b.warn("left out %s: imported trials are only hints", &run)
		case run.Result == nil:
			b.warn("left out %s: it is unfinished", &run)
		case run.Result.Best == nil || len(run.Result.Best.Config.Names) == 0 || len(run.workloads) == 0:
			b.warn("left out %s: it has no winner", &run)
		case run.workloads[0].Target.Kind == "graph":
			b.warn("left out %s: a graph's kernels are generated; write them out with `tunerd run --emit DIR`", &run)
		default:
			kept = append(kept, &run)
		}
	}
	return kept
}

// current returns those runs of one target that belong in a table, given the newest first.
func (b *builder) current(runs []*Run) (kept []*Run, err error) {
	newest := runs[max(0, slices.IndexFunc(runs, func(r *Run) bool { return r.Checked && r.Outdated == "" }))]
	files := b.latestFiles(TargetName(newest.Name))
	for _, run := range runs {
		if !run.Checked {
			run.Outdated = olderFile(run, files)
		}
	}
	for _, run := range runs {
		switch unlike := run.unlike(newest); {
		case unlike != "" && (run.ByID || run.Checked && run.Outdated == ""):
			return nil, core.BadInput("", "%s and %s have %s, so one table cannot hold both; export them apart", run, newest, unlike)
		case unlike != "":
			b.warn("left out %s: it and %s have %s", run, newest, unlike)
		case run.Outdated != "" && !run.ByID && !b.AllowStale:
			b.warn("left out %s: %s; tune it again, or give --allow-stale", run, run.Outdated)
		default:
			kept = append(kept, run)
		}
	}
	return kept, nil
}

// version is a file's content in a run.
type version struct {
	digest core.Digest
	run    int64
}

// latestFiles stands in for a pipeline: it takes each file as the last run that had it did.
func (b *builder) latestFiles(target string) map[string]version {
	files := map[string]version{}
	for _, run := range slices.Backward(b.History) {
		if TargetName(run.Name) == target {
			for path, digest := range code(run.Workloads()) {
				files[path] = version{digest, run.ID}
			}
		}
	}
	return files
}

func olderFile(run *Run, latest map[string]version) string {
	files := code(run.workloads)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if newer, ok := latest[path]; ok && newer.digest != files[path] {
			return fmt.Sprintf("%s had changed by run %d", path, newer.run)
		}
	}
	return ""
}

// code returns the files that make a version of a target. A recording is a device's, not a version.
func code(workloads []core.Workload) map[string]core.Digest {
	files := map[string]core.Digest{}
	for _, w := range workloads {
		if w.Target.Kind != replay.Name {
			maps.Copy(files, kernel.Code(w.Target))
		}
	}
	return files
}

// unlike says why two winners cannot stand in for each other, if so.
func (r *Run) unlike(other *Run) string {
	names := func(r *Run) []string { return slices.Sorted(slices.Values(r.Result.Best.Config.Names)) }
	switch {
	case !slices.Equal(names(r), names(other)):
		return "different parameters"
	case r.Result.Objective != other.Result.Objective || r.Result.Maximize != other.Result.Maximize:
		return "different objectives"
	}
	return ""
}
