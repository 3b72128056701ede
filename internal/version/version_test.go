package version

import (
	"runtime/debug"
	"testing"
)

func TestEachWayOfBuildingIsNamed(t *testing.T) {
	const (
		commit   = "0123456789abcdef0123456789abcdef01234567"
		unfilled = "$Format:%H %ct %(describe)$\n"
	)
	built := func(version string, settings ...debug.BuildSetting) *debug.BuildInfo {
		return &debug.BuildInfo{Main: debug.Module{Version: version}, Settings: settings}
	}
	revision := func(commit string) debug.BuildSetting { return debug.BuildSetting{Key: "vcs.revision", Value: commit} }
	for name, test := range map[string]struct {
		archive string
		info    *debug.BuildInfo
		want    Build
	}{
		"clone":              {unfilled, built("v1.2.0+dirty", revision(commit)), Build{"v1.2.0+dirty", commit}},
		"module":             {unfilled, built("v1.2.0"), Build{"v1.2.0", Unknown}},
		"copy":               {unfilled, built("(devel)"), Build{Unknown, Unknown}},
		"archive":            {commit + " 86400 \n", built("(devel)"), Build{"v0.0.0-19700102000000-0123456789ab", commit}},
		"archive in a clone": {commit + " 86400 v1.2.0\r\n", built("v9.0.0", revision("other")), Build{"v1.2.0", commit}},
	} {
		if got := identify(test.archive, test.info); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
