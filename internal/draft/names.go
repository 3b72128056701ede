package draft

import (
	"slices"
	"strconv"

	"github.com/tunerd/tunerd/internal/lazy"
)

var (
	// operators are the keywords after which a name is used, not declared.
	operators    = wordSet("return else case do sizeof new delete throw and or not")
	typeKeywords = wordSet("class enum struct typename union")
	keywords     = wordSet(`auto break case catch class const constexpr continue default defined delete do else enum extern false
		for goto if inline namespace new noexcept nullptr operator private protected public register restrict return
		signed sizeof static struct switch template this throw true try typedef typename union unsigned using void
		volatile while and or not asm global local constant kernel static_cast const_cast reinterpret_cast dim3
		threadIdx blockIdx blockDim gridDim warpSize NULL NAN INFINITY MAXFLOAT EOF stdout stderr errno
		dynamic guided runtime none shared min max kernel_tuner grid_size_x grid_size_y grid_size_z`)
	// libraryName matches what compilers and their headers define.
	libraryName = lazy.Regexp(`^(_|cl_|cuda[A-Z]|CLK?_|CUDA|M_|FLT_|DBL_|HUGE_|CLOCK|EXIT_|vload|vstore|convert_)|_t$|^(U?(INT|L?LONG|SHRT|CHAR)\d*|SIZE|RAND)_(MAX|MIN|BIT)$`)
)

// A usage is what the source does with a name that a pipeline could define.
type usage struct {
	name string
	// fallback is the number that the source defines it as, if nothing else has.
	fallback string
	// tested is set when a condition depends on it, and compared holds the numbers that it is compared with.
	tested   bool
	compared []int
}

// names sorts a source's names by rules of thumb, since it cannot be compiled yet.
type names struct {
	declared, types map[string]bool
	used            map[string]*usage
	order           []*usage
}

// openNames returns the names that the source uses and does not define, or
// defines only as a fallback, in order of appearance.
func (s *source) openNames() []*usage {
	n := &names{declared: map[string]bool{}, types: map[string]bool{}, used: map[string]*usage{}}
	for i, token := range s.code {
		if isName(token) && !operators[token] && isName(s.code.at(i+1)) || typeKeywords[s.code.at(i-1)] {
			n.types[token] = true
		}
	}
	for name := range s.aliases {
		n.types[name] = n.types[name] || s.declare(tokens{name}).element != ""
	}
	n.scan(s.code)
	guard := ""
	for _, d := range s.directives {
		switch d.at(0) {
		case "ifndef":
			guard = d.at(1)
		case "else", "endif":
			guard = ""
		case "if", "elif":
			n.condition(d[1:])
		case "pragma":
			n.pragma(d[1:])
		case "define":
			n.define(d[1:], guard == d.at(1) || guard == "kernel_tuner")
		}
	}
	return slices.DeleteFunc(n.order, func(u *usage) bool { return n.declared[u.name] })
}

// use notes the token at i, and returns nil if that is no name of the source's own.
func (n *names) use(t tokens, i int) *usage {
	name, before, after := t[i], t.at(i-1), t.at(i+1)
	if !isName(name) || before == "." || before == "->" || before == "::" || before == "##" || after == "(" || after == "::" || after == "##" {
		return nil
	}
	if n.used[name] == nil {
		if element, _ := numberType(name); element != "" || keywords[name] || libraryName().MatchString(name) {
			return nil
		}
		n.used[name] = &usage{name: name}
		n.order = append(n.order, n.used[name])
	}
	u := n.used[name]
	if number, err := strconv.Atoi(t.at(i + 2)); err == nil && after == "==" {
		u.compared = append(u.compared, number)
	}
	if before == "(" && t.at(i-2) == "if" && after == ")" || after == "?" && (before == "=" || before == "(" || before == "return") {
		u.tested = true
	}
	return u
}

// scan sorts the names in code.
func (n *names) scan(t tokens) {
	// listing says, for each open bracket, whether a comma leads to another declared name.
	listing := []bool{false}
	for i := 0; i < len(t); i++ {
		switch token, top := t[i], len(listing)-1; {
		case token == "__attribute__" && t.at(i+1) == "(" && t.at(i+4) != "(":
			i = t.closing(i + 1)
		case token == "(" || token == "[" || token == "{":
			listing = append(listing, token == "{" && (t.at(i-1) == "enum" || t.at(i-2) == "enum"))
		case token == ")" || token == "]" || token == "}":
			listing = listing[:max(1, top)]
		case token == ";":
			listing[top] = false
		case !isName(token):
		case n.isDeclared(t, i, listing[top]):
			n.declared[token], listing[top] = true, true
		case !n.types[token]:
			n.use(t, i)
		}
	}
}

// lookBack bounds the search for the type before a name.
const lookBack = 16

func (n *names) isDeclared(t tokens, i int, listing bool) bool {
	j := i - 1
	for j > i-lookBack && (t.at(j) == "*" || t.at(j) == "&" || t.at(j) == "(" && j < i-1) {
		j--
	}
	before := t.at(j)
	switch element, _ := numberType(before); {
	case before == "," || before == "{":
		return listing
	case before == "}":
		return t.at(i+1) == ";"
	case before == ">":
		return closesTemplate(t, j)
	case j == i-1:
		return isName(before) && !operators[before]
	default:
		return element != "" || n.types[before] || before == "void" || before == "auto" || t.at(j-1) == "const"
	}
}

func closesTemplate(t tokens, end int) bool {
	for i := end - 1; i > max(0, end-lookBack); i-- {
		if t[i] == "<" {
			return true
		} else if !isName(t[i]) && !isInteger(t[i]) && !slices.Contains([]string{",", "::", "*", ">"}, t[i]) {
			break
		}
	}
	return false
}

// A name that is only asked to be defined cannot be a parameter, which always is.
func (n *names) condition(t tokens) {
	for i := range t {
		if t.at(i-1) == "defined" || t.at(i-2) == "defined" && t.at(i-1) == "(" {
			continue
		}
		if u := n.use(t, i); u != nil && !slices.Contains([]string{"<", ">", "<=", ">=", "%"}, t.at(i+1)) {
			u.tested = true
		}
	}
}

// pragma takes the count of an unroll, and what OpenMP's clauses have in brackets.
func (n *names) pragma(t tokens) {
	depth := 0
	for i, token := range t {
		switch {
		case token == "(":
			depth++
		case token == ")":
			depth--
		case t.at(i-1) == "unroll" || depth > 0 && (t[0] == "omp" || t[0] == "unroll"):
			n.use(t, i)
		}
	}
}

func (n *names) define(t tokens, onlyIfUndefined bool) {
	if len(t) == 0 {
		return
	}
	if onlyIfUndefined && len(t) == 2 && isInteger(t[1]) {
		if u := n.use(t, 0); u != nil {
			u.fallback = t[1]
		}
		return
	}
	n.declared[t[0]] = true
	body := t[1:]
	// Brackets that hold only names are a macro's own parameters.
	if body.at(0) == "(" {
		end := body.closing(0)
		if end+1 < len(body) && !slices.ContainsFunc(body[1:end], func(token string) bool { return !isName(token) && token != "," }) {
			for _, param := range body[1:end] {
				n.declared[param] = true
			}
		}
	}
	n.scan(body)
}
