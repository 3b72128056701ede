// Package version says which source a binary was built from.
package version

import (
	_ "embed"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

// archive holds a commit, its time and its description once git archive has filled it in.
//
//go:embed archive.txt
var archive string

// Unknown stands for what the build did not record.
const Unknown = "unknown"

// Build names a source tree.
type Build struct {
	// Version is a tag or a Go pseudo-version. It ends in "+dirty" if the tree had changes.
	Version string `json:"version"`
	Commit  string `json:"commit"`
}

// Current returns the build of this binary.
func Current() Build {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return identify(archive, info)
}

func identify(archive string, info *debug.BuildInfo) Build {
	// The archive comes first, since it may have been unpacked inside another repository.
	if build, ok := ofArchive(strings.Fields(archive)); ok {
		return build
	}
	build := Build{Unknown, Unknown}
	if strings.HasPrefix(info.Main.Version, "v") {
		build.Version = info.Main.Version
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			build.Commit = setting.Value
		}
	}
	return build
}

func ofArchive(fields []string) (Build, bool) {
	if len(fields) < 2 {
		return Build{}, false
	}
	commit := fields[0]
	seconds, err := strconv.ParseInt(fields[1], 10, 64)
	if err != nil {
		return Build{}, false
	}
	if len(fields) > 2 {
		return Build{fields[2], commit}, true
	}
	// Go gives a clone with no tag the same name.
	return Build{fmt.Sprintf("v0.0.0-%s-%.12s", time.Unix(seconds, 0).UTC().Format("20060102150405"), commit), commit}, true
}
