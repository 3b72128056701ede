package opencl

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// headerPrelude compares a C function with a list of types. Go's binding passes each
// value in an integer register, so widths must agree, and what each pointer leads to.
const headerPrelude = `
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <cstdint>
#include <type_traits>

// An object's handle, void and a callback have no size to compare.
template <class T, class = void> constexpr bool sized = false;
template <class T> constexpr bool sized<T, std::void_t<decltype(sizeof(T))>> = true;
template <class T> constexpr long shape() {
	if constexpr (!std::is_pointer_v<T>) return sizeof(T);
	else if constexpr (std::is_object_v<std::remove_pointer_t<T>> && sized<std::remove_pointer_t<T>>)
		return 100 + shape<std::remove_cv_t<std::remove_pointer_t<T>>>();
	else return -1;
}
template <long...> struct list {};
template <class R, class... A> list<shape<R>(), shape<A>()...> shapes(R (*)(A...));
`

func compileAgainstHeader(t *testing.T, source string) (string, error) {
	t.Helper()
	compile := func(source string) (string, error) {
		command := exec.CommandContext(t.Context(), "c++", "-std=c++17", "-w", "-fsyntax-only", "-x", "c++", "-")
		command.Stdin = strings.NewReader(source)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if _, err := compile("#include <CL/cl.h>"); err != nil {
		t.Skip("missing tool: a C++ compiler and the OpenCL headers")
	}
	return compile(headerPrelude + source)
}

func cType(goType reflect.Type) string {
	switch {
	case goType == reflect.TypeFor[handle](), goType.Kind() == reflect.UnsafePointer:
		return "void *"
	case goType.Kind() == reflect.String:
		return "char *"
	case goType.Kind() == reflect.Pointer:
		return cType(goType.Elem()) + " *"
	}
	return goType.Kind().String() + "_t"
}

func assertSignature(name string, function reflect.Type) string {
	var params []string
	for param := range function.Ins() {
		params = append(params, cType(param))
	}
	return fmt.Sprintf("static_assert(std::is_same_v<decltype(shapes(&cl%s)), decltype(shapes((%s (*)(%s))nullptr))>, %q);\n",
		name, cType(function.Out(0)), strings.Join(params, ", "), name)
}

func TestFunctionsMatchHeader(t *testing.T) {
	var source strings.Builder
	for field := range reflect.TypeOf(cl).Fields() {
		source.WriteString(assertSignature(field.Name, field.Type))
	}
	if log, err := compileAgainstHeader(t, source.String()); err != nil {
		t.Errorf("a binding differs from the header:\n%s", log)
	}
	narrow := reflect.TypeFor[func(handle, uint32, uint32, *handle, *uint32) status]()
	if _, err := compileAgainstHeader(t, assertSignature("GetDeviceIDs", narrow)); err == nil {
		t.Error("a parameter of the wrong width passed the check")
	}
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])|([A-Z])([A-Z][a-z])`)

// macroName turns clDeviceUUIDKhr into CL_DEVICE_UUID_KHR.
func macroName(name string) string {
	return strings.ToUpper(wordStart.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}

func TestConstantsMatchHeader(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "constants.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	var source strings.Builder
	ast.Inspect(file, func(node ast.Node) bool {
		if spec, ok := node.(*ast.ValueSpec); ok && strings.HasPrefix(spec.Names[0].Name, "cl") {
			fmt.Fprintf(&source, "static_assert(%s == (%s));\n", macroName(spec.Names[0].Name), types.ExprString(spec.Values[0]))
		}
		return true
	})
	if source.Len() == 0 {
		t.Fatal("found no constants")
	}
	for value, name := range statusNames {
		fmt.Fprintf(&source, "static_assert(%s == %d);\n", name, value)
	}
	if log, err := compileAgainstHeader(t, source.String()); err != nil {
		t.Errorf("a constant differs from the header:\n%s", log)
	}
}
