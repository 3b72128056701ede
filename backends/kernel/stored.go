package kernel

import (
	"encoding/json"
	"maps"

	"github.com/tunerd/tunerd/core"
)

// SpecOf returns the kernel that a target holds, or nil for any other kind.
func SpecOf(target core.Target) *Spec {
	var spec Spec
	if target.Kind != Kind || json.Unmarshal(target.Spec, &spec) != nil {
		return nil
	}
	return &spec
}

// Code returns a target's files, less a kernel's data, which may rightly differ from
// one size to the next.
func Code(target core.Target) map[string]core.Digest {
	files := maps.Clone(target.Files)
	if spec := SpecOf(target); spec != nil {
		for _, arg := range spec.Args {
			delete(files, arg.File)
			delete(files, arg.Expect)
		}
	}
	return files
}
