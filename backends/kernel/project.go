package kernel

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/sdk/store"
)

// A project is a target laid out for one process: its spec, and a private tree that
// mirrors the user's files.
type project struct {
	core.Target
	spec *Spec
	// dir mirrors the pipeline's folder.
	dir string
	// usesGrid is set when any source might mention the grid's macros.
	usesGrid bool
	// headersNeedOpenMP is set when an included file uses it and none tests for it, as
	// a library that leaves the choice to its user does.
	headersNeedOpenMP bool
	// sourcesKey is equal for projects whose files, other than data, are equal.
	sourcesKey string
	npy        map[string]*npyFile
}

func decodeSpec(target core.Target) (*Spec, error) {
	if target.Kind != Kind {
		return nil, core.BadInput("executor", "this executor tunes a [kernel], not a [%s]", target.Kind)
	}
	spec := new(Spec)
	return spec, json.Unmarshal(target.Spec, spec)
}

func newProject(target core.Target, files store.Store) (*project, error) {
	spec, err := decodeSpec(target)
	if err != nil {
		return nil, err
	}
	root, err := os.MkdirTemp("", "tree-")
	if err != nil {
		return nil, err
	}
	// Joining to the absolute folder first keeps any ".." inside the root.
	mirror := func(path string) string { return filepath.Join(root, filepath.Join("/", target.Dir, path)) }
	p := &project{Target: target, spec: spec, dir: mirror("."), npy: map[string]*npyFile{}}
	for _, folder := range append(spec.searchPath(), ".") {
		if err := os.MkdirAll(mirror(folder), 0o700); err != nil {
			return nil, err
		}
	}
	gridMacro := []byte("grid_size_")
	p.usesGrid = bytes.Contains(target.Spec, gridMacro)
	sources := map[string]core.Digest{}
	var openMPUsed, openMPOptional bool
	for path, digest := range target.Files {
		if err := os.MkdirAll(filepath.Dir(mirror(path)), 0o700); err != nil {
			return nil, err
		}
		if err := os.Link(files.Path(digest), mirror(path)); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(spec.Args, func(a ArgSpec) bool { return a.File == path || a.Expect == path || a.Slack == path }) {
			continue
		}
		text, err := os.ReadFile(mirror(path))
		if err != nil {
			return nil, err
		}
		sources[path], p.usesGrid = digest, p.usesGrid || bytes.Contains(text, gridMacro)
		if !slices.Contains(spec.sources(), path) {
			openMPUsed = openMPUsed || mentionsOpenMP(string(text))
			openMPOptional = openMPOptional || bytes.Contains(text, []byte("_OPENMP"))
		}
	}
	p.sourcesKey, p.headersNeedOpenMP = fmt.Sprint(sources), openMPUsed && !openMPOptional
	return p, nil
}

func (p *project) scope(config space.Config) *scope {
	return &scope{config: config, constants: p.Constants}
}

func (p *project) openNpy(path string) (*npyFile, error) {
	if p.npy[path] == nil {
		file, err := openNpy(path, filepath.Join(p.dir, path))
		if err != nil {
			return nil, err
		}
		file.digest, p.npy[path] = p.Files[path], file
	}
	return p.npy[path], nil
}

func (p *project) read(paths []string) ([]sourceFile, error) {
	var files []sourceFile
	for _, path := range paths {
		text, err := os.ReadFile(filepath.Join(p.dir, path))
		if err != nil {
			return nil, err
		}
		files = append(files, sourceFile{path, p.anchorIncludes(filepath.Dir(path), string(text))})
	}
	return files, nil
}

var quotedInclude = lazy.Regexp(`(?m)^(\x{FEFF}?[ \t]*#[ \t]*include[ \t]*")([^"\n]+)"`)

// anchorIncludes has a source find the headers in its own folder first. Compilers get
// its text without its place, and would prefer a namesake in another folder.
func (p *project) anchorIncludes(folder, text string) string {
	return quotedInclude().ReplaceAllStringFunc(text, func(line string) string {
		parts := quotedInclude().FindStringSubmatch(line)
		if own := within(folder, parts[2]); p.Files[own] != "" && !strings.Contains(own, `"`) {
			return parts[1] + own + `"`
		}
		return line
	})
}

// reference says what the spec's outputs are compared with.
func (s *Spec) reference() core.ReferenceKind {
	switch {
	case s.Verify.Disabled:
		return core.ReferenceNone
	case s.Reference != nil:
		return core.ReferenceFunction
	case slices.ContainsFunc(s.Args, func(a ArgSpec) bool { return a.Expect != "" }):
		return core.ReferenceGiven
	}
	return core.ReferenceDefault
}

// referenceSpec returns the spec by which the reference function is built, and
// whether that is host code beside a kernel that is not.
func (s *Spec) referenceSpec() (spec *Spec, foreign bool) {
	r := *s
	r.Sources, r.Name, r.Grid, r.Reference = []string{s.Reference.Source}, s.Reference.Name, s.Reference.Grid, nil
	r.ReturnsTime, r.Limits, r.GridDiv = false, LimitsSpec{}, [3][]string{}
	if s.Reference.Block != nil {
		r.Block = s.Reference.Block
	}
	if s.Reference.Block != nil || s.Reference.Grid != nil {
		r.Entry = ""
	}
	if r.Grid == nil && r.ProblemSize == nil {
		r.Grid = s.Grid
	}
	own, kernel := LanguageOf(r.Sources...), s.SourceLanguage()
	if own != "" && own != kernel {
		r.Flags, r.Compiler, r.Entry, r.Language = nil, "", "", ""
	}
	return &r, own.Executor() == "cpu" && kernel.Executor() != "cpu"
}
