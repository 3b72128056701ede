package kernel

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/internal/lazy"
)

var (
	identifier   = lazy.Regexp(`[A-Za-z_]\w*`)
	functionName = lazy.Regexp(`^[A-Za-z_:][\w:.]*(<[\w\s:,.<>*+()-]*>)?$`)
	unrollPragma = lazy.Regexp(`(?m)^[ \t]*#[ \t]*pragma[ \t]+unroll[ \t(]+(\w*loop_unroll_factor\w*)\b.*`)
	openMPLine   = lazy.Regexp(`(?i)^\s*(#\s*pragma\s+omp|#\s*include\s*[<"]omp\.h|!\$omp|use\s+omp_lib)|_Pragma\s*\(\s*"omp`)
)

func mentionsOpenMP(text string) bool {
	for line := range strings.Lines(text) {
		// The pattern alone is slow on a large library's headers.
		if (strings.Contains(line, "omp") || strings.Contains(line, "OMP")) && openMPLine().MatchString(line) {
			return true
		}
	}
	return false
}

// sourceFile is a file's text under the name that the user gave it.
type sourceFile struct{ name, text string }

// macro is one name that is defined before the source.
type macro struct{ name, value string }

// macros lists the parameters, the user's defines, and Kernel Tuner's own names.
// The grid's are left out unless wanted, so that shapes can share a binary.
func (s *scope) macros(spec *Spec, launch Launch, withGrid bool) []macro {
	var list []macro
	defined := map[string]bool{}
	define := func(key, name, value string) {
		if strings.ContainsAny(value, "\n\r\x00") || strings.HasSuffix(strings.TrimSpace(value), `\`) {
			s.fail(key, "%q cannot be a macro's value, which must stay on one line", value)
		}
		if !defined[name] {
			defined[name], list = true, append(list, macro{name, value})
		}
	}
	for i, name := range s.config.Names {
		define("space.params."+name, name, s.config.Values[i].Macro())
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Defines)) {
		key := "kernel.defines." + name
		if identifier().FindString(name) != name || name == "" {
			s.fail(key, "%q is not a name for a macro", name)
		} else if defined[name] {
			s.fail(key, "%q is a parameter, and so is already defined", name)
		}
		define(key, name, s.text(key, spec.Defines[name]))
	}
	for d, axis := range axisNames {
		define("", "block_size_"+axis, strconv.FormatInt(launch.Block[d], 10))
		if withGrid {
			define("", "grid_size_"+axis, strconv.FormatInt(launch.Grid[d], 10))
		}
	}
	define("", "kernel_tuner", "1")
	return list
}

// assemble joins macros and files into one text that keeps the files' line numbers.
func assemble(language Language, macros []macro, files []sourceFile) string {
	var text strings.Builder
	unrolled := map[string]string{}
	for _, m := range macros {
		format := "#define %s %s\n"
		if strings.Contains(m.name, "loop_unroll_factor") {
			unrolled[m.name] = m.value
			// CUDA does not expand macros in a pragma.
			if language == CUDA {
				format = "constexpr int %s = %s;\n"
			}
		}
		fmt.Fprintf(&text, format, m.name, m.value)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)
	for _, file := range files {
		body := unrollPragma().ReplaceAllStringFunc(strings.TrimPrefix(file.text, "\uFEFF"), func(line string) string {
			if unrolled[unrollPragma().FindStringSubmatch(line)[1]] == "0" {
				return ""
			}
			return line
		})
		fmt.Fprintf(&text, "#line 1 \"%s\"\n%s\n", quote.Replace(file.name), body)
	}
	return text.String()
}

// function returns a kernel's name, with parameters substituted in its template
// arguments.
func (s *scope) function(key, source string) string {
	name := s.text(key, source)
	if base, arguments, templated := strings.Cut(name, "<"); templated {
		name = base + "<" + identifier().ReplaceAllStringFunc(arguments, func(word string) string {
			if value, ok := s.config.Get(word); ok {
				return value.Macro()
			}
			return word
		})
	}
	if !functionName().MatchString(name) {
		s.fail(key, "%q is not the name of a function", name)
	}
	return name
}

// flags renders the compiler's flags, and drops those that come out empty.
func (s *scope) flags(sources []string) []string {
	var flags []string
	for i, source := range sources {
		if flag := s.text(indexKey("kernel.flags", i), source); flag != "" {
			flags = append(flags, flag)
		}
	}
	return flags
}
