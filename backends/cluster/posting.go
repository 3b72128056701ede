package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// posting is a target and the executor for it. It travels once, as an object.
type posting struct {
	// Executor is the name of one that the worker has, unless Program is set.
	Executor string
	// Program holds the executor's own file, by its path from Dir.
	Program map[string]core.Digest
	Target  core.Target
	// Dir is the target's, on the coordinator's machine.
	Dir string
}

func (p posting) of(target core.Target) posting {
	p.Target, p.Dir = target, cmp.Or(target.Dir, p.Dir)
	return p
}

func (p posting) files() map[string]core.Digest {
	all := map[string]core.Digest{}
	maps.Copy(all, p.Target.Files)
	maps.Copy(all, p.Program)
	return all
}

// layout returns where the target's folder and files go in a worker's copy of the
// coordinator's tree. The whole of Dir is copied, so that a path may climb out of it.
func (p posting) layout() (dir string, files map[string]core.Digest, err error) {
	dir = filepath.Join(".", strings.TrimPrefix(p.Dir, "/"))
	if !filepath.IsLocal(dir) {
		return "", nil, fmt.Errorf("the folder %q leads outside the worker's scratch folder", p.Dir)
	}
	files = map[string]core.Digest{}
	for path, digest := range p.files() {
		place := filepath.Join(dir, path)
		if filepath.IsAbs(path) || !filepath.IsLocal(place) {
			return "", nil, fmt.Errorf("the path %q leads outside the worker's scratch folder", path)
		}
		if !store.Valid(digest) {
			return "", nil, fmt.Errorf("%q, given for %q, is no digest", digest, path)
		}
		files[place] = digest
	}
	return dir, files, nil
}
