package pipeline

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tunerd/tunerd/core"
)

// choice is a strategy or executor as the user named it: a built-in's name, or a path.
type choice struct {
	word string
	// key is the place in the file, or the flag, that named it.
	key string
	// dir is what a relative path starts from.
	dir string
}

// overridden applies the matrix's choice, and then the flag's.
func (c choice) overridden(varied node, flag, value string) choice {
	switch {
	case value != "":
		return choice{word: value, key: flag}
	case varied.present():
		return choice{word: varied.text(), key: varied.key, dir: c.dir}
	}
	return c
}

func (c choice) isPath() bool { return strings.ContainsRune(c.word, filepath.Separator) }

// path is never a bare name, which would be looked for on PATH.
func (c choice) path() string {
	path := resolve(c.dir, c.word)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

func (c choice) checkFile() error {
	info, err := os.Stat(c.path())
	if err != nil {
		return core.BadInput(c.key, "%s: %v", c.word, withoutPath(err))
	}
	if !info.Mode().IsRegular() {
		return core.BadInput(c.key, "%s is not a file", c.word)
	}
	return nil
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
