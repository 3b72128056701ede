package kernel

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/core/space"
)

// checkedConfigs bounds the search for a configuration under which a spec holds.
const checkedConfigs = 20

// Check validates all that needs no device, and returns a [*core.InputError] for
// the first fault. Without readFiles, sources and data need not exist yet.
func (s *Spec) Check(dir string, constants map[string]expr.Value, sp *space.Space, readFiles bool) error {
	open := func(string) (*npyFile, error) { return nil, nil }
	if readFiles {
		open = func(name string) (*npyFile, error) { return openNpy(name, within(dir, name)) }
	}
	// An expression may fail for some configurations, such as one that divides by zero.
	var first error
	tried := 0
	for point := range sp.Defaults() {
		in := &scope{config: sp.Config(point), constants: constants}
		s.checkSettings(in)
		if readFiles {
			s.checkFiles(in, dir)
		}
		in.function("kernel.name", s.Name)
		in.flags(s.Flags)
		in.macros(s, in.launch(s), true)
		in.args(s.Args, open)
		if s.Reference != nil {
			in.function("kernel.reference.name", s.Reference.Name)
			in.extent("kernel.reference.block", s.Reference.Block)
			in.extent("kernel.reference.grid", s.Reference.Grid)
		}
		if in.err == nil {
			return nil
		}
		if tried++; first == nil {
			first = in.err
		} else if tried == checkedConfigs {
			break
		}
	}
	return first
}

func (s *Spec) checkSettings(in *scope) {
	language := s.SourceLanguage()
	switch {
	case len(s.Sources) == 0:
		in.fail("kernel.source", "a kernel needs a source")
	case language == "":
		in.fail("kernel.source", "the name of a source must tell its language, by ending in .cu, .cl, .c, .cpp or .f90; or else give \"language\"")
	case s.Entry != "" && s.Entry != EntryHost:
		in.fail("kernel.entry", `entry is "host" or left out, not %q`, s.Entry)
	case language == OpenCL && (s.Entry != "" || s.Compiler != ""):
		in.fail("kernel.source", "OpenCL kernels are compiled and launched by their driver, so entry and compiler do not apply")
	case s.onDevice() && s.ProblemSize == nil && s.Grid == nil:
		in.fail("kernel", "a %s kernel needs a problem_size or a grid", language)
	case s.onDevice() && s.ReturnsTime:
		in.fail("kernel.returns_time", `only a host function can return its time; set entry = "host" if this is one`)
	}
	expects := slices.IndexFunc(s.Args, func(a ArgSpec) bool { return a.Expect != "" })
	if s.Reference != nil && expects >= 0 {
		in.fail(argKey(expects)+".expect", "outputs are compared with expect files or with a reference function, not both")
	}
	if s.Reference != nil {
		if of := LanguageOf(s.Reference.Source); of != "" && of != language && of.Executor() != "cpu" {
			in.fail("kernel.reference.source", "a reference is written in the kernel's own language, or in C, C++ or Fortran")
		}
	}
	var arrays []string
	for _, a := range s.Args {
		if a.Size != "" || a.File != "" {
			arrays = append(arrays, a.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Verify.Reduce)) {
		if !slices.Contains(arrays, name) {
			in.fail("verify.reduce", "no array argument is named %q%s", name, suggestion(name, arrays))
		} else if how := s.Verify.Reduce[name]; reducers[how] == nil {
			in.fail("verify.reduce", `an output is reduced by "sum", "min" or "max", not %q`, how)
		}
	}
	for _, name := range s.Verify.GroupBy {
		if !slices.Contains(in.config.Names, name) {
			in.fail("verify.group_by", "no parameter is named %q%s", name, suggestion(name, in.config.Names))
		}
	}
	bounds := s.Limits.bounds()
	bounds = append(bounds, bound{key: "verify.atol", limit: s.Verify.Atol}, bound{key: "verify.rtol", limit: s.Verify.Rtol})
	for _, b := range bounds {
		if b.limit != nil && !(*b.limit >= 0) {
			in.fail(b.key, "%v is not zero or more", *b.limit)
		} else if b.limit != nil && b.least && *b.limit > 1 {
			in.fail(b.key, "occupancy is a share from 0 to 1, not %v", *b.limit)
		}
	}
}

func (s *Spec) checkFiles(in *scope, dir string) {
	exists := func(key, path string, folder bool) {
		switch info, err := os.Stat(within(dir, path)); {
		case err != nil:
			in.fail(key, "%v", err)
		case folder && !info.IsDir():
			in.fail(key, "%s is not a folder", path)
		case !folder && !info.Mode().IsRegular():
			in.fail(key, "%s is not a file", path)
		case !folder && info.Size() > maxSourceBytes:
			in.fail(key, "%s is larger than %d MiB", path, maxSourceBytes>>20)
		}
	}
	for i, path := range s.Sources {
		exists(indexKey("kernel.source", i), path, false)
	}
	for i, path := range s.Include {
		exists(indexKey("kernel.include", i), path, true)
	}
	if s.Reference != nil {
		exists("kernel.reference.source", s.Reference.Source, false)
	}
}

// within returns path as seen from dir.
func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
