package command

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
	"github.com/tunerd/tunerd/sdk/store"
)

// tuningVariable matches the inherited variables that commonly change what is built, or how fast it runs.
// What CUDA_VISIBLE_DEVICES picks is in the device, so that GPUs of one model share results.
var tuningVariable = lazy.Regexp(`^(CC|CXX|FC|\w*FLAGS|CPATH|(LD_)?LIBRARY_PATH|LD_PRELOAD|PYTHONPATH|CMSSW_VERSION|` +
	`(OMP|GOMP|KMP|MKL|OPENBLAS)_\w+|(HIP|ROCR)_VISIBLE_DEVICES)=`)

// compilers are those that a tool such as make commonly calls.
var compilers = []string{"cc", "c++", "gcc", "g++", "clang", "gfortran", "nvcc"}

// identity holds what can be known of the machine's part in a result.
func (e *executor) identity(p *program) (map[string]string, error) {
	tuning := slices.DeleteFunc(slices.Clone(e.inherited), func(entry string) bool { return !tuningVariable().MatchString(entry) })
	slices.Sort(tuning)
	identity := map[string]string{"revision": revision, "environment": digestOf(tuning)}
	for _, argv := range [][]text{p.build, p.run, p.check} {
		if len(argv) > 0 {
			if err := e.identify(p, argv[0], identity); err != nil {
				return nil, err
			}
		}
	}
	if len(p.Build) > 0 && !slices.Contains(compilers, p.Build[0]) {
		for _, name := range compilers {
			if path, err := findProgram(name, "/", e.inherited); err == nil {
				identity["compiler "+name] = digestOfStart(path)
			}
		}
	}
	return identity, nil
}

// identify adds the digest of an installed program that a command starts, if that is always the same one.
func (e *executor) identify(p *program, first text, identity map[string]string) error {
	name := first.source
	if _, ownPath := p.Env["PATH"]; ownPath || name == "" || strings.Contains(name, "${") || strings.Contains(name, "/") && !filepath.IsAbs(name) {
		return nil
	}
	path, err := findProgram(name, "/", e.inherited)
	if err != nil {
		return core.BadInput(first.key, "%s", notOnPath(name))
	}
	// A program may be executable and not readable, or be made by the build.
	digest, _ := store.SumFile(path)
	identity["program "+name] = string(digest)
	return nil
}

// digestOfStart tells one program from another by its headers, which hold its sizes and build ID.
// A compiler can be too large to read whole for a job that may not use it.
func digestOfStart(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return digestOf(start)
}
