package graph

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// syntax is a part of a statement: a name, a literal, or a call. Operators are calls too.
type syntax struct {
	// text is the part as it was written.
	text string
	// function is empty unless it is a call.
	function string
	args     []*syntax
	keywords map[string]*syntax
}

// tuple is the function of "(a, b)", which only a keyword takes.
const tuple = "a tuple"

var token = regexp.MustCompile(`^(?:[A-Za-z_]\w*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\*\*|[<>=!]=|(?s:.))`)

// infix lists the binary operators from the loosest, with Python's precedence.
var infix = []map[string]Kind{
	{"<": Less, "<=": LessEqual, ">": Greater, ">=": GreaterEqual, "==": Equal, "!=": NotEqual},
	{"+": Add, "-": Sub},
	{"*": Mul, "/": Div, "@": Matmul},
}

// A parser keeps its first error, and then sees only the end of the statement.
type parser struct {
	source string
	// token starts at start, and the one before it ended at end.
	token      string
	start, end int
	depth      int
	err        error
}

// parseStatement reads "name = expression".
func parseStatement(source string) (name string, value *syntax, err error) {
	if len(source) > maxStatement {
		return "", nil, fmt.Errorf("the statement is longer than %d KiB", maxStatement>>10)
	}
	p := &parser{source: source}
	p.next()
	if name = p.next(); !isName(name) || !p.accept("=") {
		return "", nil, fmt.Errorf(`expected a statement such as "y = relu(x + b)", found %.60q`, source)
	}
	if value = p.binary(0); p.token != "" {
		p.unexpected("an operator")
	}
	return name, value, p.err
}

func isName(word string) bool {
	return word != "" && (word[0] == '_' || 'a' <= word[0]|0x20 && word[0]|0x20 <= 'z')
}

func (p *parser) next() string {
	taken := p.token
	p.end = p.start + len(taken)
	rest := strings.TrimLeft(p.source[p.end:], " \t\r\n")
	p.start, p.token = len(p.source)-len(rest), token.FindString(rest)
	return taken
}

func (p *parser) accept(symbol string) bool { return p.token == symbol && p.next() == symbol }

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("column %d: %s", p.start+1, fmt.Sprintf(format, args...))
	}
	p.token, p.start, p.end = "", len(p.source), len(p.source)
}

func (p *parser) unexpected(wanted string) {
	switch p.token {
	case "":
		p.fail("expected %s, but the statement ends", wanted)
	case ".":
		p.fail("a tensor has no methods or attributes: x.sum() is sum(x), and a @ b.T is matmul(a, b, transpose_b=True)")
	default:
		p.fail("expected %s, not %.40q", wanted, p.token)
	}
}

func (p *parser) call(from int, function Kind, args ...*syntax) *syntax {
	return &syntax{text: p.source[from:max(from, p.end)], function: string(function), args: args}
}

func (p *parser) binary(level int) *syntax {
	if level == len(infix) {
		return p.unary()
	}
	from := p.start
	left := p.binary(level + 1)
	for chained := false; infix[level][p.token] != ""; chained = level == 0 {
		if chained {
			p.fail("comparisons do not chain; multiply them, as in (a < x) * (x < b)")
		}
		kind, right := infix[level][p.next()], p.binary(level+1)
		left = p.call(from, kind, left, right)
	}
	return left
}

func (p *parser) unary() *syntax {
	if p.depth++; p.depth > maxNesting {
		p.fail("the statement is nested more than %d deep", maxNesting)
	}
	defer func() { p.depth-- }()
	from := p.start
	switch {
	case p.accept("+"):
		return p.unary()
	case p.accept("-"):
		return p.call(from, Neg, p.unary())
	}
	base := p.atom()
	if p.accept("**") {
		return p.call(from, Pow, base, p.unary())
	}
	return base
}

func (p *parser) atom() *syntax {
	from := p.start
	switch {
	case p.accept("("):
		group := p.list(from, tuple, ")")
		if len(group.args) == 1 && group.keywords == nil {
			return group.args[0]
		}
		return group
	case p.accept("["):
		return p.list(from, tuple, "]")
	case isName(p.token):
		if name := p.next(); p.accept("(") {
			return p.list(from, name, ")")
		}
	case strings.ContainsAny(p.token, "0123456789"):
		p.next()
	default:
		p.unexpected("a name or a number")
	}
	return p.call(from, "")
}

// list reads arguments up to and with the closing bracket.
func (p *parser) list(from int, function, closing string) *syntax {
	var args []*syntax
	var keywords map[string]*syntax
	for p.token != closing && p.err == nil {
		if arg := p.binary(0); arg.function != "" || !p.accept("=") {
			args = append(args, arg)
		} else if keywords[arg.text] != nil {
			p.fail("%s is given twice", arg.text)
		} else {
			if keywords == nil {
				keywords = map[string]*syntax{}
			}
			keywords[arg.text] = p.binary(0)
		}
		if !p.accept(",") {
			break
		}
	}
	if !p.accept(closing) {
		p.unexpected(fmt.Sprintf("%q", closing))
	}
	made := p.call(from, Kind(function), slices.Clip(args)...)
	made.keywords = keywords
	return made
}
