package command

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/gofrs/flock"

	"github.com/tunerd/tunerd/core"
)

// savedSuffix marks a file of the user's while a trial's file takes its place.
const savedSuffix = ".tunerd-saved"

// site is the user's own folder, which this process holds until it ends.
type site struct {
	lock *flock.Flock
	// built identifies the build that the folder holds, if one is known to.
	built string
	// opened lists the templates that builds have read.
	opened []string
}

func (e *executor) claim(dir string) (*site, error) {
	if e.sites[dir] == nil {
		lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		// An error means a file system that cannot lock a folder, which is no reason to stop.
		if locked, err := lock.TryLock(); !locked && err == nil {
			return nil, fmt.Errorf(`another tunerd is tuning in %s; wait for it, or give "inputs" so that trials run in copies`, dir)
		}
		e.sites[dir] = &site{lock: lock}
	}
	return e.sites[dir], nil
}

// inPlace calls use while the user's folder holds a recipe's templates and build, and none of its outputs.
func (e *executor) inPlace(ctx context.Context, c *candidate, use func(dir string) error) (err error) {
	s, err := e.claim(c.dir)
	if err != nil {
		return err
	}
	paths := slices.Concat(sortedKeys(c.recipe.Templates), c.recipe.Outputs, c.checked)
	for i, path := range paths {
		paths[i] = filepath.Join(c.dir, path)
	}
	slices.Sort(paths)
	restore, err := e.setAside(slices.Compact(paths))
	defer func() { err = errors.Join(err, restore()) }()
	if err = errors.Join(err, e.emptyScratch()); err != nil {
		return err
	}
	for name, content := range c.recipe.Templates {
		file := entry{mode: c.modeOf(c.templates[name].file), modified: time.Now(), text: string(content)}
		if err := file.create(filepath.Join(c.dir, name)); err != nil {
			return err
		}
	}
	if err := e.buildInPlace(ctx, s, c); err != nil || c.Failure != nil {
		return err
	}
	// What the build wrote does not count as the run's.
	for _, output := range c.recipe.Outputs {
		if err := os.RemoveAll(filepath.Join(c.dir, output)); err != nil {
			return err
		}
	}
	return use(c.dir)
}

func (s *site) buildKey(r *recipe) string {
	return r.buildKey(func(template string) bool { return slices.Contains(s.opened, template) })
}

// groupByBuild orders a round so that it needs the fewest builds, and otherwise keeps its order.
func (s *site) groupByBuild(candidates []*candidate) {
	keys, order := map[*candidate]string{}, []string{s.built}
	for _, c := range candidates {
		keys[c] = s.buildKey(c.recipe)
		order = append(order, keys[c])
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return slices.Index(order, keys[a]) - slices.Index(order, keys[b]) })
}

func (e *executor) buildInPlace(ctx context.Context, s *site, c *candidate) error {
	if c.recipe.Build.Argv == nil || s.built == s.buildKey(c.recipe) {
		return nil
	}
	s.built = ""
	watched := slices.DeleteFunc(sortedKeys(c.recipe.Templates), func(name string) bool { return slices.Contains(s.opened, name) })
	used := watchUse(c.dir, watched)
	end, err := e.run(ctx, launch{step: c.recipe.Build, role: "build", status: core.StatusBuildFailed, dir: c.dir, timeout: c.BuildTimeout})
	s.opened = append(s.opened, used()...)
	if c.Failure = notTheRun(end.failure, core.StatusBuildFailed); err == nil && c.Failure == nil {
		s.built = s.buildKey(c.recipe)
	}
	return err
}

// setAside clears paths for a trial, by renaming what they hold. The guard knows how to undo
// each step before it is taken. Restore must be called even after an error.
func (e *executor) setAside(paths []string) (restore func() error, err error) {
	var cleared []string
	saved := map[string]bool{}
	restore = func() (err error) {
		for _, path := range slices.Backward(cleared) {
			// The saved file may be back already under another of its names, or the command may have cleared its folder.
			if !saved[path] {
				err = errors.Join(err, os.RemoveAll(path))
			} else if _, gone := os.Lstat(path + savedSuffix); gone == nil {
				err = errors.Join(err, os.RemoveAll(path), os.Rename(path+savedSuffix, path))
			}
		}
		return errors.Join(err, e.guard.set("undo", ""))
	}
	var undo string
	for _, path := range paths {
		if slices.ContainsFunc(cleared, func(folder string) bool { return strings.HasPrefix(path, folder+"/") }) {
			continue
		}
		if err := errors.Join(recoverSaved(path), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
			return restore, err
		}
		_, err := os.Lstat(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return restore, err
		}
		script := "rm -rf %[1]s; %[3]s"
		if saved[path] = err == nil; saved[path] {
			script = "{ [ -e %[2]s ] || [ -L %[2]s ]; } && rm -rf %[1]s && mv %[2]s %[1]s; %[3]s"
		}
		undo = fmt.Sprintf(script, shellescape.Quote(path), shellescape.Quote(path+savedSuffix), undo)
		if err = e.guard.set("undo", undo); err == nil && saved[path] {
			err = os.Rename(path, path+savedSuffix)
		}
		if err != nil {
			return restore, err
		}
		cleared = append(cleared, path)
	}
	return restore, nil
}

// recoverSaved puts back a file that was still set aside when the machine went down. What
// stands in its place is kept too, since the user may have edited it since.
func recoverSaved(path string) error {
	if _, err := os.Lstat(path + savedSuffix); err != nil {
		return nil
	}
	if err := os.Rename(path, path+".tunerd-left-"+strings.ToLower(rand.Text()[:6])); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(path+savedSuffix, path)
}
