package cuda

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/tunerd/tunerd/backends/cuda/internal/cubin"
	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// note is what Compile tells Inspect and Load. It holds nothing that varies
// between builds of the same code.
type note struct {
	// Host is set for a shared library, which has no other field.
	Host        bool `json:",omitempty"`
	ReturnsTime bool `json:",omitempty"`

	Entry      string `json:",omitempty"`
	Usage      cubin.Usage
	MaxThreads int64 `json:",omitempty"`
	// Symbols holds the mangled name of each argument's symbol.
	Symbols map[string]string `json:",omitempty"`
	// TakesSymbols is set when those arguments are parameters too.
	TakesSymbols bool `json:",omitempty"`
}

func (n note) attach(code []byte) (kernel.Binary, error) {
	data, err := json.Marshal(n)
	return kernel.Binary{Code: code, Note: data}, err
}

func noteOf(binary kernel.Binary) (n note, err error) {
	err = json.Unmarshal(binary.Note, &n)
	return n, err
}

// module is a compiler's output, with the mangled names that matter.
type module struct {
	code  []byte
	file  *cubin.File
	log   string
	entry string
	// marker names an instance of markerSource's template.
	marker  string
	symbols map[string]string
}

// markerSource declares an empty kernel. Instantiated with the entry's type, its
// mangled name spells out a signature that extern "C" would hide.
const markerSource = "\n#line 1 \"<kernel.name>\"\ntemplate <class T, T *> __global__ void " + markerName + "() {}\n"

const (
	markerName = "tunerd_entry"
	// reportUsage has the assembler print each kernel's registers, spills and shared memory.
	reportUsage = "--ptxas-options=-v"
)

func markerFor(name string) string {
	return fmt.Sprintf("%s<decltype(%s), %s >", markerName, name, name)
}

func (b *backend) Compile(ctx context.Context, unit kernel.Unit, device core.Device) (kernel.Binary, error) {
	arch, flags, err := chooseArch(unit.Flags, device)
	if err != nil {
		return kernel.Binary{}, err
	}
	for _, folder := range unit.Include {
		flags = append(flags, "-I"+folder)
	}
	if unit.Host {
		return compileHost(ctx, unit, arch, flags)
	}
	var built module
	if usesNVCC(unit.Compiler, unit.Host) {
		built, err = compileWithNVCC(ctx, unit, arch, flags)
	} else {
		built, err = compileWithNVRTC(unit, arch, flags)
	}
	if err != nil {
		return kernel.Binary{}, err
	}
	attributes, err := built.file.Kernel(built.entry)
	if err != nil {
		return kernel.Binary{}, blame("kernel.name", "%s is not a __global__ function", unit.Name)
	}
	n := note{Entry: built.entry, MaxThreads: attributes.MaxThreads, Symbols: built.symbols}
	if n.Usage, err = cubin.ReadUsage(built.log, built.entry); err != nil {
		return kernel.Binary{}, err
	}
	if n.TakesSymbols, err = checkSignature(unit, attributes.ParamSizes, paramTypes(built.marker)); err != nil {
		return kernel.Binary{}, err
	}
	return n.attach(built.code)
}

func compileWithNVRTC(unit kernel.Unit, arch string, flags []string) (module, error) {
	compiler, err := loadNVRTC()
	if err != nil {
		return module{}, err
	}
	// Relative paths keep the private folder's name out of the code, as in __FILE__.
	if unit.Dir != "" {
		if previous, err := os.Getwd(); err == nil {
			defer func() { _ = os.Chdir(previous) }()
		}
		if err := os.Chdir(unit.Dir); err != nil {
			return module{}, err
		}
	}
	expressions := []string{unit.Name, markerFor(unit.Name)}
	for _, param := range unit.Params {
		if param.Symbol != "" {
			expressions = append(expressions, "&"+param.Symbol)
		}
	}
	source, flags := unit.Source+markerSource, append(flags, "-arch=sm_"+arch)
	output, err := compiler.Compile(source, append(flags, reportUsage), expressions)
	if err == nil && len(output.Cubin) == 0 && strings.Contains(output.Log, "ptxas info") {
		// NVRTC drops the assembler's errors in favour of its report.
		if failure := tooMuchShared(output.Log); failure != nil {
			return module{}, failure
		}
		output, err = compiler.Compile(source, flags, expressions)
	}
	if err != nil {
		return module{}, err
	}
	if len(output.Cubin) == 0 {
		return module{}, explain(kernel.BuildFailure(output.Log))
	}
	built := module{code: output.Cubin, log: output.Log, entry: output.Lowered[0], marker: output.Lowered[1], symbols: map[string]string{}}
	for i, expression := range expressions[2:] {
		built.symbols[expression[1:]] = output.Lowered[2+i]
	}
	built.file, err = cubin.Parse(built.code)
	return built, err
}
