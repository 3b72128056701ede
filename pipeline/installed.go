package pipeline

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// installedPrefix starts the file name of an executor that is found on PATH.
const installedPrefix = "tunerd-executor-"

// knownExecutors returns the names of the built-in executors, and then of those on PATH.
func knownExecutors() []string {
	var installed []string
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(folder) // a shell too passes over what it cannot read
		for _, entry := range entries {
			if name, ok := strings.CutPrefix(entry.Name(), installedPrefix); ok && installedProgram(name) != "" {
				installed = append(installed, name)
			}
		}
	}
	slices.Sort(installed)
	return append(Executors(), slices.Compact(installed)...)
}

// installedProgram returns the path of the named executor, or "" if it is not on PATH.
// Nothing there replaces a built-in one.
func installedProgram(name string) string {
	if name == "" || isBuiltin(name) {
		return ""
	}
	path, err := exec.LookPath(installedPrefix + name)
	if err != nil {
		return ""
	}
	return path
}
