package cuda

import (
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/tunerd/tunerd/backends/kernel"
)

// markerArgument returns a template argument of the marker, or nil.
func markerArgument(marker string, index int) demangle.AST {
	tree, _ := demangle.ToAST(marker, demangle.NoParams)
	if template, ok := tree.(*demangle.Template); ok && index < len(template.Args) {
		return template.Args[index]
	}
	return nil
}

// paramTypes returns the types of the entry's parameters, or nil if unknown.
func paramTypes(marker string) []demangle.AST {
	if function, ok := markerArgument(marker, 0).(*demangle.FunctionType); ok {
		return function.Args
	}
	return nil
}

// markedEntry returns the entry as it demangles, and as extern "C" would name it.
func markedEntry(marker string) (signature, plain string) {
	entry := markerArgument(marker, 1)
	if address, ok := entry.(*demangle.Unary); ok {
		entry = address.Expr
	}
	if entry == nil {
		return "", ""
	}
	signature = demangle.ASTToString(entry)
	plain, _, _ = strings.Cut(strings.ReplaceAll(signature, "(anonymous namespace)", ""), "(")
	return signature, plain[strings.LastIndex(plain, ":")+1:]
}

// checkSignature refuses arguments that do not fit the kernel's parameters. It
// reports whether those that fill a symbol are among them.
func checkSignature(unit kernel.Unit, sizes []int, types []demangle.AST) (takesSymbols bool, err error) {
	takesSymbols = len(sizes) == len(unit.Params)
	var passed []int
	for i, param := range unit.Params {
		if takesSymbols || param.Symbol == "" {
			passed = append(passed, i)
		}
	}
	if len(types) != len(sizes) {
		types = make([]demangle.AST, len(sizes))
	}
	if len(passed) > len(sizes) {
		return false, kernel.Mismatch(-1, "%s takes %d arguments and %d are given: %s has no parameter",
			unit.Name, len(sizes), len(passed), unit.Params[passed[len(sizes)]].Name)
	}
	if len(passed) < len(sizes) {
		return false, kernel.Mismatch(-1, "%s takes %d arguments and %d are given: there is none for %s",
			unit.Name, len(sizes), len(passed), describeParam(len(passed), sizes, types))
	}
	for position, i := range passed {
		if param := unit.Params[i]; !fits(param, sizes[position], types[position]) {
			return false, kernel.Mismatch(i, "argument %s is %s, which does not fit %s of %s",
				param.Name, describeArgument(param), describeParam(position, sizes, types), unit.Name)
		}
	}
	return takesSymbols, nil
}

const pointerSize = 8

// numbers holds the C++ types whose layout is known, by their demangled names.
var numbers = map[string]kernel.Type{
	"bool": kernel.Uint8, "char": kernel.Int8, "signed char": kernel.Int8, "unsigned char": kernel.Uint8,
	"short": kernel.Int16, "unsigned short": kernel.Uint16, "int": kernel.Int32, "unsigned int": kernel.Uint32,
	"long": kernel.Int64, "unsigned long": kernel.Uint64, "long long": kernel.Int64, "unsigned long long": kernel.Uint64,
	"__half": kernel.Float16, "__nv_bfloat16": kernel.BFloat16, "float": kernel.Float32, "double": kernel.Float64,
}

func unqualified(declared demangle.AST) demangle.AST {
	if qualified, ok := declared.(*demangle.TypeWithQualifiers); ok {
		return qualified.Base
	}
	return declared
}

func numberOf(declared demangle.AST) kernel.Type {
	if declared == nil {
		return ""
	}
	return numbers[demangle.ASTToString(unqualified(declared))]
}

// fits refuses only what is surely a mistake: a struct or enum may wrap anything.
func fits(param kernel.Param, size int, declared demangle.AST) bool {
	pointer, isPointer := unqualified(declared).(*demangle.PointerType)
	number := numberOf(declared)
	switch {
	case param.Array && isPointer:
		return elementsFit(param.Type, numberOf(pointer.Base))
	case param.Array:
		return size == pointerSize && number == ""
	case size != param.Size || isPointer:
		return false
	}
	return number == "" || param.Type == "" || alike(param.Type, number)
}

// elementsFit leaves room for the usual reinterpretations: halves kept as
// integers, bytes as a workspace, narrow types packed into ints, and anything as
// unsigned words.
func elementsFit(given, declared kernel.Type) bool {
	switch declared {
	case kernel.Float16, kernel.BFloat16:
		return given == declared || !given.Float()
	case kernel.Float32, kernel.Float64:
		return given == declared || given.Size() == 1
	case kernel.Int32, kernel.Int64:
		return alike(given, declared) || given.Size() < 4
	}
	return true
}

// alike overlooks only signedness.
func alike(a, b kernel.Type) bool {
	return a == b || !a.Float() && !b.Float() && a.Size() == b.Size()
}

func describeArgument(param kernel.Param) string {
	switch {
	case param.Array:
		return "an array of " + string(param.Type)
	case param.Type == "":
		return fmt.Sprintf("a struct of %d bytes", param.Size)
	}
	return "one " + string(param.Type)
}

func describeParam(position int, sizes []int, types []demangle.AST) string {
	if types[position] == nil {
		return fmt.Sprintf("parameter %d (%d bytes)", position+1, sizes[position])
	}
	return fmt.Sprintf("parameter %d (%s, %d bytes)", position+1, demangle.ASTToString(types[position]), sizes[position])
}
