package cuda

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/backends/cuda/driver"
	"github.com/tunerd/tunerd/backends/cuda/internal/cudatest"
	"github.com/tunerd/tunerd/backends/cuda/internal/dl"
	"github.com/tunerd/tunerd/backends/cuda/internal/nvml"
	"github.com/tunerd/tunerd/backends/cuda/internal/nvrtc"
)

// The C++ compiler checks every bound name, signature and constant.
func TestBindingsMatchHeaders(t *testing.T) {
	libraries := []struct {
		header, constants string
		api               reflect.Type
	}{
		{"cuda.h", "driver/constants.go", reflect.TypeFor[driver.API]()},
		{"nvrtc.h", "internal/nvrtc/nvrtc.go", reflect.TypeFor[nvrtc.API]()},
		{"nvml.h", "internal/nvml/nvml.go", reflect.TypeFor[nvml.API]()},
	}
	for _, toolkit := range []string{cudatest.CUDA13, cudatest.CUDA12} {
		for _, library := range libraries {
			if library.header == "nvml.h" && toolkit == cudatest.CUDA12 {
				continue // NVML comes with the driver, so one header is enough.
			}
			t.Run(toolkit+"/"+library.header, func(t *testing.T) {
				include := cudatest.Include(t, toolkit)
				source := fmt.Sprintf("#include <%s>\n#include \"shape.h\"\n", library.header) + constantChecks(t, library.constants)
				for field := range library.api.Fields() {
					source += functionChecks(field)
				}
				cudatest.Run(t, "g++", "-std=c++17", "-fsyntax-only", "-w", "-I"+include, "-Itestdata", cudatest.Write(t, t.TempDir(), "check.cpp", source))
			})
		}
	}
}

var namedConstant = regexp.MustCompile(`(?m)= (\w+) +// (\w+)$`)

func constantChecks(t *testing.T, path string) (checks string) {
	source, err := os.ReadFile(filepath.FromSlash(path))
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range namedConstant.FindAllStringSubmatch(string(source), -1) {
		checks += fmt.Sprintf("static_assert(%s == %s);\n", match[2], match[1])
	}
	if checks == "" {
		t.Fatalf("%s names no constants", path)
	}
	return checks
}

var versionSuffix = regexp.MustCompile(`_v\d+$`)

func functionChecks(field reflect.StructField) string {
	shapes := []string{shapeOf(field.Type.Out(0))}
	for param := range field.Type.Ins() {
		shapes = append(shapes, shapeOf(param))
	}
	names := dl.Names(field)
	plain := versionSuffix.ReplaceAllString(names[0], "")
	// CUDA 12 declares this one's newer form without resolving to it.
	resolves := []string{fmt.Sprintf(`equal(RESOLVED(%s), "cuDeviceGetUuid")`, plain)}
	var checks string
	for _, name := range names {
		resolves = append(resolves, fmt.Sprintf("equal(RESOLVED(%s), %q)", plain, name))
		checks += fmt.Sprintf("static_assert(std::is_same_v<decltype(signatureOf(%s)), Signature<%s> *>);\n", name, strings.Join(shapes, ", "))
	}
	return checks + "static_assert(" + strings.Join(resolves, " || ") + ");\n"
}

func shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "Pointer<Int<1>>"
	case reflect.UnsafePointer, reflect.Slice:
		return "Untyped"
	case reflect.Pointer:
		return "Pointer<" + shapeOf(t.Elem()) + ">"
	case reflect.Array:
		return fmt.Sprintf("Struct<%d>", t.Size())
	case reflect.Float32, reflect.Float64:
		return fmt.Sprintf("Float<%d>", t.Size())
	}
	return fmt.Sprintf("Int<%d>", t.Size())
}
