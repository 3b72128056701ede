// Package scaffold writes new strategy and executor projects. Each is a template
// with a copy of its SDK, so that it needs no checkout and no published package.
package scaffold

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunerd/tunerd"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk"
)

// A template is the folder KIND-LANG. The suffix .tmpl, which hides a file from the Go
// tool, is dropped from its names.
//
//go:embed all:templates
var templates embed.FS

// The kinds of project.
const (
	Strategy = "strategy"
	Executor = "executor"
)

// A Kit is one kind of project in one language.
type Kit struct {
	Kind, Lang string
	// About is what the template does, and Needs what must be installed to build it.
	About, Needs string
	// Next lists the commands to try in the new folder.
	Next []string
	// sdk maps a pattern of files in [sdk.Sources] to the project's folder for them.
	sdk map[string]string
	// packages lists those of [tunerd.Sources] that go below the project's folder tunerd.
	packages []string
}

// Kits lists those of one kind.
func Kits(kind string) []Kit {
	return slices.DeleteFunc(slices.Clone(kits), func(k Kit) bool { return k.Kind != kind })
}

// Write makes the project in dir, and returns the names of its files. If any of them
// exists, it writes nothing.
func (k Kit) Write(dir string) ([]string, error) {
	files, err := k.files()
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(files))
	if err := checkFree(dir, names); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := create(filepath.Join(dir, name), files[name]); err != nil {
			return nil, err
		}
	}
	return names, nil
}

func (k Kit) files() (map[string][]byte, error) {
	files := map[string][]byte{}
	root := "templates/" + k.Kind + "-" + k.Lang
	err := fs.WalkDir(templates, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimSuffix(name[len(root)+1:], ".tmpl")], err = templates.ReadFile(name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for pattern, folder := range k.sdk {
		if err := addSources(files, sdk.Sources, pattern, folder); err != nil {
			return nil, err
		}
	}
	for _, name := range k.packages {
		if err := addSources(files, tunerd.Sources, name+"/*.*", "tunerd/"+name); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func addSources(files map[string][]byte, sources embed.FS, pattern, folder string) error {
	names, err := fs.Glob(sources, pattern)
	if err != nil || len(names) == 0 {
		return fmt.Errorf("this build of tunerd lacks the sources %s", pattern)
	}
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		if files[path.Join(folder, path.Base(name))], err = sources.ReadFile(name); err != nil {
			return err
		}
	}
	return nil
}

func checkFree(dir string, names []string) error {
	var taken []string
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			taken = append(taken, name)
		} else if !os.IsNotExist(err) {
			return core.BadInput("", "nothing was written: %v", err)
		}
	}
	if len(taken) > 0 {
		return core.BadInput("", "nothing was written: %s already has %s; name a new folder", dir, strings.Join(taken, ", "))
	}
	return nil
}

// create makes a script executable, since embedded files have no modes.
func create(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	mode := os.FileMode(0o666)
	if strings.HasPrefix(string(content), "#!/") {
		mode = 0o777
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err := file.Write(content); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}
