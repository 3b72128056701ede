package pipeline

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// maxInputFiles bounds what one pattern may match.
const maxInputFiles = 100_000

// input is a file, folder or pattern that results depend on, with ${} over constants.
type input struct{ key, pattern string }

func readInput(n node) input { return input{n.key, n.text()} }

// match returns the input's regular files, by their paths from dir.
func (in input) match(dir string, values constants) ([]string, error) {
	written, err := render(in.pattern, values)
	if err != nil {
		return nil, core.BadInput(in.key, "%v", err)
	}
	var paths []string
	add := func(path string) error {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return nil
		}
		if len(paths) == maxInputFiles {
			return core.BadInput("", "it may match at most %d files", maxInputFiles)
		}
		relative, err := filepath.Rel(dir, path)
		paths = append(paths, relative)
		return err
	}
	// A name that exists is taken as it is, whatever brackets it holds.
	base, pattern := written, "**"
	if info, statErr := os.Stat(resolve(dir, written)); statErr == nil && !info.IsDir() {
		err = add(resolve(dir, written))
	} else {
		if statErr != nil {
			base, pattern = doublestar.SplitPattern(written)
		}
		base = resolve(dir, base)
		err = doublestar.GlobWalk(loopless{os.DirFS(base), base}, pattern, func(path string, _ fs.DirEntry) error {
			return add(filepath.Join(base, path))
		}, doublestar.WithFailOnIOErrors())
	}
	if err != nil {
		return nil, core.BadInput(in.key, "%s: %v", written, err)
	}
	if len(paths) == 0 {
		return nil, core.BadInput(in.key, "%s matches no file", written)
	}
	return paths, nil
}

// loopless is a folder in which links are followed, but one that leads back up seems empty.
type loopless struct {
	fs.FS
	root string
}

func (l loopless) Stat(name string) (fs.FileInfo, error) { return fs.Stat(l.FS, name) }

func (l loopless) ReadDir(name string) ([]fs.DirEntry, error) {
	here, err := filepath.EvalSymlinks(filepath.Join(l.root, name))
	if err != nil {
		return nil, err
	}
	for above := name; above != "."; {
		above = filepath.Dir(above)
		physical, _ := filepath.EvalSymlinks(filepath.Join(l.root, above)) // it has just been read
		if down, err := filepath.Rel(here, physical); err == nil && filepath.IsLocal(down) {
			return nil, nil
		}
	}
	return fs.ReadDir(l.FS, name)
}

func digestInputs(inputs []input, dir string, values constants) (map[string]core.Digest, error) {
	files := map[string]core.Digest{}
	for _, in := range inputs {
		paths, err := in.match(dir, values)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if files[path], err = store.SumFile(filepath.Join(dir, path)); err != nil {
				return nil, core.BadInput(in.key, "%v", err)
			}
		}
	}
	return files, nil
}

// leaveCacheOut drops a cache's files from inputs such as "**". They change with every trial.
func leaveCacheOut(target core.Target, cachePath string) {
	folder, err := physicalFolder(cachePath)
	if cachePath == "" || err != nil {
		return
	}
	path, _ := filepath.Rel(target.Dir, filepath.Join(folder, filepath.Base(cachePath))) // both are absolute
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		delete(target.Files, path+suffix)
	}
}
