package draft

import (
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/core"
)

// function is a definition outside any class or function.
type function struct {
	// name includes the namespaces.
	name string
	// head is all before the name.
	head             tokens
	template, params []tokens
}

// decorations are followed by brackets that are no parameter list.
var decorations = wordSet(`__attribute__ __attribute __launch_bounds__ __cluster_dims__ __maxnreg__ __declspec
	__align__ alignas decltype noexcept throw`)

// outline returns the source's functions, and its other statements outside them.
func (s *source) outline() (functions []function, statements []tokens) {
	var scopes []string
	start := 0
	for i := 0; i < len(s.code); i++ {
		head := s.code[start:i]
		switch token := s.code[i]; {
		case token == ";":
			statements = append(statements, head)
		case token == "}":
			scopes = scopes[:max(0, len(scopes)-1)]
		case token != "{":
			continue
		case head.at(0) == "namespace" && len(head) > 1:
			scopes = append(scopes, strings.Join(head[1:], "")+"::")
		case head.at(0) == "namespace" || head.at(0) == "extern" && len(head) == 2:
			scopes = append(scopes, "")
		default:
			if f, ok := parseFunction(head); ok && len(scopes) <= maxNamespaces {
				f.name = strings.Join(scopes, "") + f.name
				functions = append(functions, f)
			}
			i = s.code.closing(i)
		}
		start = i + 1
	}
	return functions, statements
}

const maxNamespaces = 32

func parseFunction(head tokens) (f function, ok bool) {
	for i := 0; i < len(head); i++ {
		switch token := head[i]; {
		case token == "=":
			return f, false
		case token == "<" && head.at(i-1) == "template":
			end := head.closing(i)
			f.template, i = head[i+1:end].split(), end
		case token == "(":
			end := head.closing(i)
			// The last list is the function's own: an earlier one is a macro's.
			if name := head.at(i - 1); isName(name) && !decorations[name] && i > 1 && head.at(i-2) != "::" {
				f.name, f.head, f.params, ok = name, head[:i-1], head[i+1:end].split(), true
			}
			i = end
		}
	}
	if len(f.params) == 1 && slices.Equal(f.params[0], tokens{"void"}) {
		f.params = nil
	}
	return f, ok
}

var kernelMarks = map[kernel.Language][]string{kernel.CUDA: {"__global__"}, kernel.OpenCL: {"__kernel", "kernel"}}

// pick returns the kernel with a name, or the only one for "".
func (s *source) pick(functions []function, language kernel.Language, path, name string) (function, error) {
	marks := kernelMarks[language]
	var kernels []function
	var names []string
	seen := map[string]bool{}
	for _, f := range functions {
		head := s.expand(f.head)
		named := f.name == name || strings.HasSuffix(f.name, "::"+name)
		isKernel := slices.ContainsFunc(marks, func(mark string) bool { return slices.Contains(head, mark) })
		if marks == nil {
			isKernel = named || f.name != "main" && !slices.Contains(head, "static") && !slices.Contains(head, "inline")
		}
		if !isKernel || seen[f.name] {
			continue
		}
		seen[f.name], names = true, append(names, f.name)
		if name == "" || named {
			kernels = append(kernels, f)
		}
	}
	switch list := strings.Join(names, ", "); {
	case len(kernels) == 1:
		return kernels[0], nil
	case len(names) == 0 && marks != nil:
		return function{}, core.BadInput("", "%s defines no %s function", path, marks[0])
	case len(names) == 0:
		return function{}, core.BadInput("", "%s defines no such function; one that is static or inline must be named with --name", path)
	case len(kernels) == 0:
		return function{}, core.BadInput("", "%s has no kernel %q; it has %s", path, name, list)
	default:
		return function{}, core.BadInput("", "%s has several kernels; choose one with --name: %s", path, list)
	}
}
