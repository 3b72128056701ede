package draft

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/tunerd/tunerd/backends/kernel"
	"github.com/tunerd/tunerd/internal/lazy"
)

// declaration is a parameter or a variable.
type declaration struct {
	name string
	// element is empty for a type that is not a number's, and unknown then names it.
	element kernel.Type
	unknown string
	// lanes is 4 for a float4, and 1 for a float.
	lanes int
	// dimensions holds the expression in each pair of square brackets.
	dimensions               []tokens
	pointer, readOnly, local bool
}

var (
	qualifiers = wordSet(`const volatile restrict __restrict __restrict__ register static extern struct signed unsigned std
		__global global __constant constant __local local __private private __grid_constant__ __constant__ __device__`)
	baseTypes = map[string]kernel.Type{
		"float": kernel.Float32, "double": kernel.Float64, "half": kernel.Float16, "__half": kernel.Float16, "_Float16": kernel.Float16,
		"__nv_bfloat16": kernel.BFloat16, "nv_bfloat16": kernel.BFloat16, "bool": kernel.Uint8, "_Bool": kernel.Uint8,
		"char": kernel.Int8, "short": kernel.Int16, "int": kernel.Int32, "long": kernel.Int64, "longlong": kernel.Int64,
		"uchar": kernel.Uint8, "ushort": kernel.Uint16, "uint": kernel.Uint32, "ulong": kernel.Uint64, "ulonglong": kernel.Uint64,
		"size_t": kernel.Uint64, "ssize_t": kernel.Int64, "ptrdiff_t": kernel.Int64,
	}
	sizedInteger = lazy.Regexp(`^(u?int(?:8|16|32|64))_t$`)
	vectorType   = lazy.Regexp(`^(\w+?)(2|3|4|8|16)$`)
)

// numberType returns "" for a word that names no number or vector of numbers.
func numberType(word string) (element kernel.Type, lanes int) {
	if match := sizedInteger().FindStringSubmatch(word); match != nil {
		return kernel.Type(match[1]), 1
	}
	if match := vectorType().FindStringSubmatch(word); match != nil && baseTypes[match[1]] != "" {
		lanes, _ = strconv.Atoi(match[2])
		return baseTypes[match[1]], lanes
	}
	return baseTypes[word], 1
}

func (s *source) declare(t tokens) declaration {
	d := declaration{lanes: 1}
	var words tokens
	for i := 0; i < len(t) && t[i] != "="; i++ {
		switch {
		case t[i] == "[":
			end := t.closing(i)
			d.pointer, d.dimensions, i = true, append(d.dimensions, t[i+1:end]), end
		case t[i] == "<" || t[i] == "(" && decorations[t.at(i-1)]:
			i = t.closing(i)
		case !decorations[t[i]]:
			words = append(words, t[i])
		}
	}
	if last := words.at(len(words) - 1); len(words) > 1 && isName(last) && baseTypes[last] == "" && !qualifiers[last] {
		d.name, words = last, words[:len(words)-1]
	}
	words = s.expand(words)
	for _, word := range words {
		switch element, lanes := numberType(word); {
		case word == "*":
			d.pointer = true
		case word == "const" && !slices.Contains(words[:slices.Index(words, word)], "*"), word == "__constant", word == "constant":
			d.readOnly = true
		case word == "__local" || word == "local":
			d.local = true
		case element != "":
			// The "int" of "long int" adds nothing.
			if word != "int" || d.element == "" {
				d.element, d.lanes = element, lanes
			}
		case isName(word) && !qualifiers[word]:
			d.unknown = word
		}
	}
	if slices.Contains(words, "unsigned") {
		d.element = "u" + cmp.Or(d.element, kernel.Int32)
	}
	return d
}
