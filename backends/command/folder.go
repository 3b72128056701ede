package command

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Files get fixed times, in the order that make expects. Any write then shows, however soon it comes.
var (
	inputTime    = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	templateTime = inputTime.Add(time.Hour)
	productTime  = inputTime.Add(2 * time.Hour)
)

// entry is what a path should hold.
type entry struct {
	mode     fs.FileMode
	modified time.Time
	// The content is part of a file, or else the text, which is also a link's target.
	file         string
	offset, size int64
	text         string
}

// whole is the size of an entry that takes all of its file.
const whole = 1 << 62

var folderEntry = entry{mode: fs.ModeDir | 0o755}

// layout holds entries by their paths from a root.
type layout map[string]entry

func (l layout) add(path string, e entry) {
	l[path] = e
	l.addParents(path)
}

func (l layout) addParents(path string) {
	for path = filepath.Dir(path); path != "." && l[path] != folderEntry; path = filepath.Dir(path) {
		l[path] = folderEntry
	}
}

// stamp changes with any change to a file.
type stamp struct {
	inode             uint64
	size              int64
	modified, changed unix.Timespec
}

// stampOf is zero for a missing file.
func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{stat.Ino, stat.Size, stat.Mtim, stat.Ctim}
}

// A folder is a private copy of a layout. Making it over for the next run replaces only
// what differs, so a large input that nothing changes is copied once.
type folder struct {
	// home is where it lies between uses, and root where it is now.
	home, root string
	held       layout
	stamps     map[string]stamp
}

func newFolder(home string) *folder {
	return &folder{home: home, root: home, held: layout{}, stamps: map[string]stamp{}}
}

// moveTo gives the folder another path. A build is run at the path where it was made,
// since tools such as CMake write that into what they make.
func (f *folder) moveTo(root string) error {
	if root == f.root {
		return nil
	}
	if err := errors.Join(os.MkdirAll(f.root, 0o755), removeAll(root)); err != nil {
		return err
	}
	if err := os.Rename(f.root, root); err != nil {
		return err
	}
	f.root = root
	return nil
}

// walk visits each path under the root, and says whether it is still as it was arranged.
func (f *folder) walk(visit func(path string, d fs.DirEntry, intact bool) error) error {
	return filepath.WalkDir(f.root, func(full string, d fs.DirEntry, err error) error {
		if err != nil || full == f.root {
			return err
		}
		path := full[len(f.root)+1:]
		if !d.IsDir() {
			return visit(path, d, f.stamps[path] == stampOf(full))
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		return visit(path, d, f.held[path] == folderEntry && info.Mode()&0o700 == 0o700)
	})
}

// arrange makes the folder hold the layout and nothing else.
func (f *folder) arrange(want layout) error {
	if err := os.MkdirAll(f.root, 0o755); err != nil {
		return err
	}
	missing := maps.Clone(want)
	err := f.walk(func(path string, d fs.DirEntry, intact bool) error {
		if intact && f.held[path] == want[path] {
			delete(missing, path)
			return nil
		}
		delete(f.stamps, path)
		if err := removeAll(filepath.Join(f.root, path)); err != nil || !d.IsDir() {
			return err
		}
		return fs.SkipDir
	})
	if err != nil {
		return err
	}
	f.held = want
	for _, path := range sortedKeys(missing) {
		full := filepath.Join(f.root, path)
		if err := want[path].create(full); err != nil {
			return err
		}
		f.stamps[path] = stampOf(full)
	}
	return nil
}

func (e entry) create(path string) error {
	switch e.mode.Type() {
	case fs.ModeDir:
		return os.Mkdir(path, e.mode.Perm())
	case fs.ModeSymlink:
		return os.Symlink(e.text, path)
	}
	var content io.Reader = strings.NewReader(e.text)
	if e.file != "" {
		from, err := os.Open(e.file)
		if err != nil {
			return err
		}
		defer from.Close()
		if _, err := from.Seek(e.offset, io.SeekStart); err != nil {
			return err
		}
		content = io.LimitReader(from, e.size)
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, content)
	return errors.Join(err, to.Close(), os.Chtimes(path, e.modified, e.modified))
}

// removeAll also removes the folders that a command has made read-only.
func removeAll(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700) // the second try reports what still fails
		}
		return nil
	})
	return os.RemoveAll(root)
}
