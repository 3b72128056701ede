package cli

import (
	"runtime"
	"strconv"

	"github.com/tunerd/tunerd/backends/cluster"
	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/internal/regress"
	"github.com/tunerd/tunerd/internal/version"
	"github.com/tunerd/tunerd/sdk/handshake"
	"github.com/tunerd/tunerd/sdk/lookup"
	"github.com/tunerd/tunerd/strategies/wasm"
)

func (a *app) printVersion() error {
	abi, err := strconv.Atoi(wasm.ABIVersion)
	if err != nil {
		return err
	}
	formats := []struct {
		key, name string
		version   int
	}{
		{"cache", "Cache file", cache.FormatVersion},
		{"table", "Exported table", lookup.Version},
		{"baseline", "Baseline file", regress.Format},
		{"strategy_abi", "Strategy ABI", abi},
		{"executor_protocol", "Executor protocol", int(handshake.Config.ProtocolVersion)},
		{"cluster_protocol", "Cluster protocol", cluster.Protocol},
	}
	build, platform := version.Current(), runtime.GOOS+"/"+runtime.GOARCH
	if a.json {
		versions := map[string]int{}
		for _, format := range formats {
			versions[format.key] = format.version
		}
		return a.printJSON(struct {
			version.Build
			Go       string         `json:"go"`
			Platform string         `json:"platform"`
			Formats  map[string]int `json:"formats"`
		}{build, runtime.Version(), platform, versions})
	}
	const row = "  %-18s %v\n"
	a.printf("tunerd %s\n", build.Version)
	a.printf(row, "Commit", build.Commit)
	a.printf(row, "Built with", runtime.Version()+" for "+platform)
	for _, format := range formats {
		a.printf(row, format.name, format.version)
	}
	return nil
}
