package sandbox

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/tunerd/tunerd/core"
)

const (
	memoryLimit = 256 << 20
	pageSize    = 64 << 10

	versionPrefix = "tunerd_abi_v"
	// ABIVersion is the only one that a module may declare.
	ABIVersion  = "1"
	exportStart = "tunerd_start"
	exportAsk   = "tunerd_ask"
	exportTell  = "tunerd_tell"
)

var exports = map[string]string{
	exportStart: "()",
	exportAsk:   "(i32)",
	exportTell:  "(i32, f64, f64, f64)",
}

// compile goes through the disk cache if it can. An unwritable or damaged cache
// only costs time.
func compile(ctx context.Context, module []byte) (wazero.Runtime, wazero.CompiledModule, error) {
	config := wazero.NewRuntimeConfig().WithMemoryLimitPages(memoryLimit / pageSize)
	// That limit does not cover tables, which only reference types can grow.
	config = config.WithCoreFeatures(api.CoreFeaturesV2.SetEnabled(api.CoreFeatureReferenceTypes, false))
	if cache, err := openCache(); err == nil {
		runtime := wazero.NewRuntimeWithConfig(ctx, config.WithCompilationCache(cache))
		if compiled, err := runtime.CompileModule(ctx, module); err == nil {
			return runtime, compiled, nil
		}
	}
	runtime := wazero.NewRuntimeWithConfig(ctx, config)
	compiled, err := runtime.CompileModule(ctx, module)
	if err != nil {
		return nil, nil, core.BadInput("", "is not a usable WebAssembly module: %s", firstLine(err))
	}
	return runtime, compiled, nil
}

func openCache() (wazero.CompilationCache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	return wazero.NewCompilationCacheWithDir(filepath.Join(dir, "tunerd", "wasm"))
}

// checkABI runs none of the module's code. The version comes first, because it
// would explain every other mismatch.
func checkABI(runtime wazero.Runtime, module wazero.CompiledModule) error {
	exported := module.ExportedFunctions()
	if exported[versionPrefix+ABIVersion] == nil {
		for name := range exported {
			if other, ok := strings.CutPrefix(name, versionPrefix); ok {
				return core.BadInput("", "is written for ABI version %s, but this tunerd has version %s", printable(other), ABIVersion)
			}
		}
		return core.BadInput("", "does not export %s, so it is not a tunerd strategy", versionPrefix+ABIVersion)
	}
	for _, name := range slices.Sorted(maps.Keys(exports)) {
		if exported[name] == nil {
			return core.BadInput("", "does not export %s%s", name, exports[name])
		}
		if got := signature(exported[name]); got != exports[name] {
			return core.BadInput("", "exports %s%s, which must be %s%s", name, got, name, exports[name])
		}
	}
	if module.ExportedMemories()["memory"] == nil {
		return core.BadInput("", `does not export its memory as "memory"`)
	}
	if len(module.ImportedMemories()) > 0 {
		return core.BadInput("", "imports its memory, but must define it")
	}
	for _, function := range module.ImportedFunctions() {
		from, name, _ := function.Import()
		var provided api.FunctionDefinition
		if host := runtime.Module(from); host != nil {
			provided = host.ExportedFunctionDefinitions()[name]
		}
		if provided == nil {
			return core.BadInput("", "imports %s, which tunerd does not provide", printable(from+"."+name))
		}
		if got, want := signature(function), signature(provided); got != want {
			return core.BadInput("", "imports %s.%s%s, which must be %s%s", from, name, got, name, want)
		}
	}
	return nil
}

// signature reads like "(i32, i64) f64".
func signature(function api.FunctionDefinition) string {
	list := func(types []api.ValueType) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = api.ValueTypeName(t)
		}
		return strings.Join(names, ", ")
	}
	return strings.TrimSpace("(" + list(function.ParamTypes()) + ") " + list(function.ResultTypes()))
}
