// Package wasm runs strategies that are WebAssembly modules, each in a sandbox in a
// child process, and holds the built-in ones.
package wasm

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/strategies/wasm/internal/sandbox"
)

//go:generate go run ./internal/build modules

// ABIVersion is that of the strategies that this host runs.
const ABIVersion = sandbox.ABIVersion

//go:embed modules
var embedded embed.FS

const (
	strategyKey   = "search.strategy"
	callDeadline  = 20 * time.Second
	largestModule = 64 << 20
	// loadDeadline is for compiling, which is slow on a busy machine through no fault of the guest.
	loadDeadline = 5 * time.Minute
)

// module is a [core.Strategy].
type module struct {
	host     *plugins.Host
	name     string
	digest   string
	code     []byte // nil for a built-in one, which the child has too
	deadline time.Duration
}

func (m *module) Identity() string { return "wasm:" + m.digest }

// Builtins names the embedded strategies.
func Builtins() []string { return []string{"grid", "random", "genetic", "bayesian"} }

// Builtin returns an embedded strategy. It does not touch the module until a search starts.
func Builtin(host *plugins.Host, name string) (core.Strategy, error) {
	if !slices.Contains(Builtins(), name) {
		advice := "use " + strings.Join(Builtins(), ", ") + " or a .wasm file"
		if near := expr.Suggest(name, Builtins()); near != "" {
			advice = `did you mean "` + near + `"?`
		}
		return nil, core.BadInput(strategyKey, "unknown strategy %q; %s", name, advice)
	}
	digest, err := embedded.ReadFile("modules/" + name + ".sha256")
	if err != nil {
		return nil, err
	}
	return &module{host, name, string(bytes.TrimSpace(digest)), nil, callDeadline}, nil
}

// Load reads a strategy from a file. Its ABI is checked when a search starts.
func Load(host *plugins.Host, path string) (core.Strategy, error) {
	code, err := readModule(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, core.BadInput(strategyKey, "cannot load %s: %v", path, err)
	}
	digest := sha256.Sum256(code)
	return &module{host, path, hex.EncodeToString(digest[:]), code, callDeadline}, nil
}

func readModule(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	code, err := io.ReadAll(io.LimitReader(file, largestModule+1))
	switch {
	case err != nil:
		return nil, err
	case !bytes.HasPrefix(code, []byte("\x00asm")):
		return nil, errors.New("it is not a WebAssembly module")
	case len(code) > largestModule:
		return nil, errors.New("it is larger than 64 MB")
	}
	return code, nil
}
