package kernel

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/sdk/store"
)

const (
	maxSourceBytes  = 64 << 20
	maxDependencies = 50000
	// maxRenderings bounds the values of one flag that are searched for paths.
	maxRenderings = 1000
)

var (
	// includeLine matches C's includes, __has_include, and Fortran's.
	includeLine = lazy.Regexp(`(?i)include(?:_next)?\s*\(?\s*["<']([^"<>'\n]+)[">']`)
	// computedInclude names its file through a macro.
	computedInclude = lazy.Regexp(`#\s*include\s+[A-Za-z_]`)
	definedPath     = lazy.Regexp(`#\s*define\s+\w+\s+["<]?([^"<>\s]+)`)
	pathFlag        = lazy.Regexp(`^(-I|-isystem|-iquote|-idirafter|--include-path|-include|--pre-include|-imacros|-L|-l)=?(.*)$`)
)

var (
	multiarch       = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-linux-gnu"
	systemHeaders   = []string{"/usr/local/include", "/usr/include", "/usr/include/" + multiarch}
	systemLibraries = []string{"/usr/local/lib", "/usr/local/lib64", "/usr/lib", "/usr/lib64", "/usr/lib/" + multiarch}
)

// dependencies finds the files that a compiler might read, without running one.
// It follows every include whatever conditions surround it, since those vary with
// the configuration. The compiler's private headers are covered by its version.
type dependencies struct {
	dir    string
	search []string
	files  map[string]core.Digest
	// installed holds the system's headers and libraries, which are not copied.
	installed map[string]core.Digest
	// own lists the folders whose files are the user's, wherever they lie.
	own   []string
	tried map[string]bool
	// macroValues are the texts that a computed include might expand to.
	macroValues []string
	computed    bool
	err         error
}

func newDependencies(dir string) *dependencies {
	return &dependencies{dir: dir, files: map[string]core.Digest{}, installed: map[string]core.Digest{}, tried: map[string]bool{}}
}

func (d *dependencies) gather(spec *Spec, constants map[string]expr.Value, sp *space.Space) {
	d.own = append(spec.searchPath(), ".")
	d.search = slices.Concat(d.own, systemHeaders)
	for _, variable := range []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"} {
		d.search = append(d.search, filepath.SplitList(os.Getenv(variable))...)
	}
	var flags []string
	for _, flag := range spec.Flags {
		flags = append(flags, renderings(flag, constants, sp)...)
	}
	for _, path := range append(d.readFlags(flags), spec.sources()...) {
		d.add(path)
	}
	for _, value := range spec.Defines {
		d.macroValues = append(d.macroValues, renderings(value, constants, sp)...)
	}
	for _, param := range sp.Definition().Params {
		for _, value := range param.Values {
			d.macroValues = append(d.macroValues, value.Macro())
		}
	}
	for i := 0; d.computed && i < len(d.macroValues); i++ {
		d.include(".", strings.Trim(d.macroValues[i], `"<>`))
	}
}

// readFlags extends the search path, and returns the files that flags may name.
func (d *dependencies) readFlags(flags []string) (paths []string) {
	var libraries, forced []string
	libraryFolders := slices.Concat(systemLibraries, filepath.SplitList(os.Getenv("LIBRARY_PATH")))
	for i, flag := range flags {
		match := pathFlag().FindStringSubmatch(flag)
		if match == nil {
			_, value, _ := strings.Cut(flag, "=")
			d.macroValues, paths = append(d.macroValues, value), append(paths, flag, value)
			continue
		}
		if match[2] == "" && i+1 < len(flags) {
			match[2] = flags[i+1]
		}
		switch match[1] {
		case "-L":
			libraryFolders = append(libraryFolders, match[2])
		case "-l":
			libraries = append(libraries, "lib"+match[2]+".a", "lib"+match[2]+".so")
		case "-include", "--pre-include", "-imacros":
			forced = append(forced, match[2])
		default:
			d.search = append(d.search, match[2])
		}
	}
	return slices.Concat(paths, joined(libraryFolders, libraries), joined(d.search, forced))
}

func joined(folders, names []string) (paths []string) {
	for _, folder := range folders {
		for _, name := range names {
			paths = append(paths, within(folder, name))
		}
	}
	return paths
}

// include adds every file that a name could resolve to.
func (d *dependencies) include(folder, name string) {
	for _, path := range joined(append([]string{folder}, d.search...), []string{name}) {
		d.add(path)
	}
}

func (d *dependencies) add(path string) {
	path = relative(d.dir, path)
	if d.tried[path] || d.err != nil {
		return
	}
	d.tried[path] = true
	full := filepath.Join(d.dir, path)
	info, err := os.Stat(full)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	set, name, installed := d.files, path, d.isInstalled(full)
	if installed {
		set, name = d.installed, full
	}
	switch library := strings.HasSuffix(path, ".so") || strings.HasSuffix(path, ".a"); {
	case len(set) == maxDependencies:
		d.err = fmt.Errorf("the source includes more than %d files", maxDependencies)
		return
	case library && installed:
		// Too large to read on every run, and only ever replaced whole.
		set[name] = store.Sum(fmt.Append(nil, info.Size(), info.ModTime().Unix()))
		return
	case library || info.Size() > maxSourceBytes:
		set[name], d.err = store.SumFile(full)
		return
	}
	text, err := os.ReadFile(full)
	set[name], d.err = store.Sum(text), cmp.Or(d.err, err)
	for line := range strings.Lines(string(text)) {
		if strings.Contains(line, "define") {
			if match := definedPath().FindStringSubmatch(line); match != nil && strings.Contains(match[1], ".") {
				d.macroValues = append(d.macroValues, match[1])
			}
		}
		if !strings.Contains(line, "include") && !strings.Contains(line, "INCLUDE") {
			continue
		}
		d.computed = d.computed || computedInclude().MatchString(line)
		for _, match := range includeLine().FindAllStringSubmatch(line, -1) {
			d.include(filepath.Dir(path), match[1])
		}
	}
}

func (d *dependencies) isInstalled(full string) bool {
	holds := func(folder string) bool { return filepath.IsLocal(relative(within(d.dir, folder), full)) }
	// A pipeline in / does not own the system.
	owns := func(folder string) bool { return holds(folder) && within(d.dir, folder) != "/" }
	return slices.ContainsFunc(slices.Concat(systemHeaders, systemLibraries), holds) && !slices.ContainsFunc(d.own, owns)
}

// renderings returns what a template gives for each value of the parameters in it.
// Ranges stay at their first value: they do not name files.
func renderings(source string, constants map[string]expr.Value, sp *space.Space) []string {
	template, err := expr.ParseTemplate(source)
	if err != nil {
		return nil // Check has reported it
	}
	configs := []space.Config{{}}
	for a, axis := range sp.Axes() {
		if !slices.Contains(template.Names(), axis.Name) || axis.Kind == space.AxisPermutation {
			continue
		}
		if axis.Kind == space.AxisRange {
			axis.Count = 1
		}
		var extended []space.Config
		for _, c := range configs {
			for i := int64(0); i < axis.Count && len(extended) < maxRenderings; i++ {
				extended = append(extended, space.Config{
					Names: append(slices.Clip(c.Names), axis.Name), Values: append(slices.Clip(c.Values), sp.Value(a, i)),
				})
			}
		}
		configs = extended
	}
	var texts []string
	for _, config := range configs {
		if text, err := template.Render((&scope{config: config, constants: constants}).lookup); err == nil {
			texts = append(texts, text)
		}
	}
	return texts
}
