package kernel

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
	"github.com/tunerd/tunerd/sdk/store"
)

// Target returns the spec as a target, with the digest of every file that could
// change a result. Builds see only those files, so none can be missed silently.
func (s *Spec) Target(dir string, constants map[string]expr.Value, sp *space.Space) (core.Target, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return core.Target{}, err
	}
	portable := s.relativeTo(dir)
	found := newDependencies(dir)
	found.gather(portable, constants, sp)
	target := core.Target{Kind: Kind, Constants: constants, Dir: dir, Files: found.files}
	if found.err != nil {
		return target, core.BadInput("kernel.source", "%v", found.err)
	}
	for i, a := range portable.Args {
		for _, path := range []string{a.File, a.Expect, a.Slack} {
			if path == "" || target.Files[path] != "" {
				continue
			}
			if target.Files[path], err = store.SumFile(filepath.Join(dir, path)); err != nil {
				return target, core.BadInput(argKey(i), "%v", err)
			}
		}
	}
	portable.Installed = store.Sum(fmt.Append(nil, found.installed))
	target.Spec, err = json.Marshal(portable)
	return target, err
}

// relativeTo returns a copy of s whose paths all lead from dir.
func (s *Spec) relativeTo(dir string) *Spec {
	c := *s
	c.Sources, c.Include, c.Args = slices.Clone(s.Sources), slices.Clone(s.Include), slices.Clone(s.Args)
	var paths []*string
	for i := range c.Sources {
		paths = append(paths, &c.Sources[i])
	}
	for i := range c.Include {
		paths = append(paths, &c.Include[i])
	}
	for i := range c.Args {
		paths = append(paths, &c.Args[i].File, &c.Args[i].Expect, &c.Args[i].Slack)
	}
	if c.Reference != nil {
		c.Reference = new(*c.Reference)
		paths = append(paths, &c.Reference.Source)
	}
	for _, path := range paths {
		if *path != "" {
			*path = relative(dir, *path)
		}
	}
	// A compiler is not copied, so one given by its path is run from where it is.
	if c.Compiler != filepath.Base(c.Compiler) && c.Compiler != "" {
		c.Compiler = within(dir, c.Compiler)
	}
	return &c
}

func relative(dir, path string) string {
	rel, _ := filepath.Rel(dir, within(dir, path)) // both are absolute
	return rel
}

// sources lists the kernel's files and the reference's.
func (s *Spec) sources() []string {
	if s.Reference == nil {
		return s.Sources
	}
	return append(slices.Clone(s.Sources), s.Reference.Source)
}

// searchPath lists the folders in which includes are looked for.
func (s *Spec) searchPath() []string {
	var folders []string
	for _, source := range s.sources() {
		if folder := filepath.Dir(source); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return append(folders, s.Include...)
}
