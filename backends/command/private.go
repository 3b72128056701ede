package command

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// project is a program with its files.
type project struct {
	*program
	dir string
	// inputs is the layout of the files. Commands run in its folder cwd, which lies deep
	// enough for those whose paths start with "..".
	inputs layout
	cwd    string
	// digest covers the inputs.
	digest string
	// checked lists the files that the check names and some run has written.
	checked []string
}

func newProject(p *program, target core.Target, files store.Store) *project {
	depth := 1
	for path := range target.Files {
		depth = max(depth, strings.Count(path, "../"))
	}
	j := &project{program: p, dir: target.Dir, inputs: layout{}, cwd: filepath.Clean(strings.Repeat("w/", depth))}
	j.digest = digestOf(target.Files, p.Executable, p.Shared)
	j.inputs.add(j.cwd, folderEntry)
	for path, digest := range target.Files {
		j.inputs.add(filepath.Join(j.cwd, path), entry{mode: p.modeOf(path), modified: inputTime, file: files.Path(digest), size: whole})
	}
	return j
}

func (p *program) modeOf(path string) os.FileMode {
	if _, executable := slices.BinarySearch(p.Executable, path); executable {
		return 0o755
	}
	return 0o644
}

// sources is the layout that a build starts from.
func (j *project) sources(r *recipe) layout {
	l := maps.Clone(j.inputs)
	for name, content := range r.Templates {
		l.add(filepath.Join(j.cwd, name), entry{mode: j.modeOf(j.templates[name].file), modified: templateTime, text: string(content)})
	}
	return l
}

// made is the outcome of a build, as the builders of one store share it.
type made struct {
	Products core.Digest
	// Place names the folder in which it was made.
	Place   string
	Failure *core.Failure
}

// buildOnce builds a recipe, unless the same command has already been run on the same files.
// A template counts among those only once some build has opened it, so one that only the run
// reads costs no builds.
func (e *executor) buildOnce(ctx context.Context, j *project, r *recipe, timeout time.Duration) (m made, err error) {
	deadline := time.Now().Add(timeout)
	notes := filepath.Join(e.shared, "builds", digestOf(j.digest, r.Build, sortedKeys(r.Templates)))
	if err := os.MkdirAll(notes, 0o755); err != nil {
		return m, err
	}
	openedMark := func(template string) string { return filepath.Join(notes, digestOf(template)+".opened") }
	currentKey := func() string {
		return digestOf(filepath.Base(notes), r.buildKey(func(template string) bool { return stampOf(openedMark(template)) != stamp{} }))
	}
	key := currentKey()
	lock := flock.New(filepath.Join(notes, key+".lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return m, err
	}
	defer lock.Close()
	if currentKey() != key {
		_ = lock.Close()
		return e.buildOnce(ctx, j, r, time.Until(deadline))
	}
	if note, err := os.ReadFile(filepath.Join(notes, key)); err == nil && json.Unmarshal(note, &m) == nil {
		if _, evicted := os.Stat(e.store.Path(m.Products)); m.Failure != nil || evicted == nil {
			return m, nil
		}
	}

	m, opened, err := e.build(ctx, j, r, key, time.Until(deadline))
	if err != nil || m.Failure != nil && m.Failure.Transient {
		return m, err
	}
	for _, name := range opened {
		err = errors.Join(err, os.WriteFile(openedMark(name), nil, 0o644))
	}
	note, _ := json.Marshal(m) // it holds nothing that JSON cannot
	return m, errors.Join(err, os.WriteFile(filepath.Join(notes, currentKey()), note, 0o644))
}

// build also returns the templates that the command opened.
func (e *executor) build(ctx context.Context, j *project, r *recipe, place string, timeout time.Duration) (m made, opened []string, err error) {
	m.Place = place
	err = e.inPrivate(j, j.sources(r), place, func(dir string) error {
		used := watchUse(dir, sortedKeys(r.Templates))
		end, err := e.run(ctx, launch{step: r.Build, role: "build", status: core.StatusBuildFailed, dir: dir, timeout: timeout})
		if opened, m.Failure = used(), end.failure; err == nil && m.Failure == nil {
			m.Products, err = pack(e.folder, e.store)
		}
		return err
	})
	return m, opened, err
}

// inPrivate calls use with the working directory of a private copy of a layout.
func (e *executor) inPrivate(j *project, l layout, place string, use func(dir string) error) error {
	err := errors.Join(e.folder.arrange(l), e.emptyScratch())
	if err == nil && place != "" {
		err = e.folder.moveTo(filepath.Join(e.shared, filepath.Base(place)))
	}
	if err != nil {
		return err
	}
	return errors.Join(use(filepath.Join(e.folder.root, j.cwd)), e.folder.moveTo(e.folder.home))
}

// runLayout is what a run starts from. It lacks the run's outputs, whoever else made them.
func (e *executor) runLayout(j *project, r *recipe, products core.Digest) (layout, error) {
	l := j.sources(r)
	if products != "" {
		if err := l.addProducts(e.store.Path(products)); err != nil {
			return nil, err
		}
	}
	for _, output := range r.Outputs {
		path := filepath.Join(j.cwd, output)
		maps.DeleteFunc(l, func(other string, _ entry) bool { return other == path || strings.HasPrefix(other, path+"/") })
		l.addParents(path)
	}
	return l, nil
}
