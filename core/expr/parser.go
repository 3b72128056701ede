package expr

import (
	"fmt"
	"maps"
	"slices"
)

// hints answer the habits of other languages.
var hints = map[string]string{
	"&&": `write "and"`, "||": `write "or"`, "!": `write "not"`, "=": `write "==" to compare`,
	"?": `write "a if condition else b"`, "is": `write "=="`,
}

// precedence lists the binary operators from the loosest. Comparisons and "not"
// come before the level comparisons.
var precedence = [][]operator{
	{opOr}, {opAnd},
	{opBitOr}, {opBitXor}, {opBitAnd}, {opShiftLeft, opShiftRight},
	{opAdd, opSubtract}, {opMultiply, opDivide, opFloorDivide, opModulo},
}

const comparisons = 2

// A parser keeps its first error, and then sees only the end of the input.
type parser struct {
	tokens []token
	depth  int
	err    error
}

func parse(source string) (*node, error) {
	if len(source) > maxSource {
		return nil, errorAt(1, "the expression is longer than %d KiB", maxSource>>10)
	}
	tokens, err := tokenize(source)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	root := p.expression()
	if p.at(",") {
		root = p.rest(root, "")
	}
	if p.tokens[0].kind != tokenEnd {
		p.unexpected("an operator")
	}
	return root, p.err
}

func (p *parser) fail(column int, format string, args ...any) {
	if p.err == nil {
		p.err = errorAt(column, format, args...)
	}
	p.tokens = p.tokens[len(p.tokens)-1:]
}

func (p *parser) unexpected(wanted string) {
	found := p.tokens[0]
	switch hint := hints[found.text]; {
	case found.kind == tokenEnd:
		p.fail(found.column, "expected %s, but the expression ends", wanted)
	case hint != "":
		p.fail(found.column, "unexpected %q; %s", found.text, hint)
	default:
		p.fail(found.column, "expected %s, not %s", wanted, quoteShort(found.text))
	}
}

func (p *parser) at(symbol string) bool { return p.tokens[0].text == symbol }

func (p *parser) next() token {
	first := p.tokens[0]
	if first.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return first
}

func (p *parser) accept(symbol string) bool {
	found := p.at(symbol)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.unexpected(fmt.Sprintf("%q", symbol))
	}
}

func (p *parser) name() token {
	if p.tokens[0].kind != tokenName {
		p.unexpected("a name")
	}
	return p.next()
}

func (p *parser) nested(rule func() *node) *node {
	if p.depth++; p.depth > maxNesting {
		p.fail(p.tokens[0].column, "the expression is nested more than %d deep", maxNesting)
	}
	defer func() { p.depth-- }()
	return rule()
}

// begin takes a token as the start of a node.
func (p *parser) begin(op operator) *node { return &node{op: op, column: p.next().column} }

func (p *parser) expression() *node {
	return p.nested(func() *node {
		value := p.binary(0)
		if !p.at("if") {
			return value
		}
		n, condition := p.begin(opConditional), p.binary(0)
		p.expect("else")
		return n.with(condition, value, p.expression())
	})
}

func (p *parser) operator(choices ...operator) *node {
	for _, op := range choices {
		if p.at(op.String()) {
			return p.begin(op)
		}
	}
	return nil
}

func (p *parser) binary(level int) *node {
	left := p.operand(level + 1)
	for {
		n := p.operator(precedence[level]...)
		if n == nil {
			return left
		}
		left = n.with(left, p.operand(level+1))
	}
}

func (p *parser) operand(level int) *node {
	switch level {
	case comparisons:
		return p.comparison()
	case len(precedence):
		return p.unary()
	}
	return p.binary(level)
}

func (p *parser) comparison() *node {
	if p.at("not") {
		return p.begin(opNot).with(p.nested(p.comparison))
	}
	chain := []*node{p.binary(comparisons)}
	for relations[p.tokens[0].text] != 0 || p.at("in") || p.at("not") {
		symbol := p.next()
		if symbol.text == "not" {
			p.expect("in")
		}
		link := node{op: opLink, column: symbol.column, name: symbol.text, want: relations[symbol.text]}
		chain = append(chain, link.with(p.binary(comparisons)))
	}
	if len(chain) == 1 {
		return chain[0]
	}
	return &node{op: opCompare, column: chain[1].column, kids: chain}
}

func (p *parser) unary() *node {
	if n := p.operator(opNegate, opPlus, opInvert); n != nil {
		return n.with(p.nested(p.unary))
	}
	base := p.postfix()
	if n := p.operator(opPower); n != nil {
		return n.with(base, p.nested(p.unary))
	}
	return base
}

func (p *parser) postfix() *node {
	value := p.atom()
	for {
		switch {
		case p.at("["):
			value = p.subscript(value)
		case p.accept("."):
			member := p.name()
			if value.op == opName && value.name == "math" {
				value = p.call(member)
			} else {
				member.text = "." + member.text
				value = p.call(member, value)
			}
		default:
			return value
		}
	}
}

func (p *parser) subscript(sequence *node) *node {
	n := p.begin(opSlice)
	part := func() *node {
		if p.at(":") || p.at("]") {
			return &node{op: opOmitted}
		}
		return p.expression()
	}
	start := part()
	if start.op != opOmitted && p.accept("]") {
		n.op = opIndex
		return n.with(sequence, start)
	}
	if !p.accept(":") {
		p.unexpected(`an index and "]"`)
	}
	stop := part()
	p.accept(":")
	n = n.with(sequence, start, stop, part())
	p.expect("]")
	return n
}

func (p *parser) call(name token, args ...*node) *node {
	function, known := builtins[name.text]
	if !known && name.kind == tokenName {
		p.fail(name.column, "unknown function %s%s", quoteShort(name.text), didYouMean(name.text, slices.Sorted(maps.Keys(builtins))))
	}
	p.expect("(")
	if !p.accept(")") {
		if group := p.rest(p.expression(), ")"); group.op == opList {
			args = append(args, group.kids...)
		} else {
			args = append(args, group)
		}
	}
	if len(args) < function.least || len(args) > function.most {
		p.fail(name.column, "wrong number of arguments for %s(%s)", name.text, function.usage)
	}
	return &node{op: opCall, column: name.column, name: name.text, kids: args}
}

func (p *parser) atom() *node {
	switch first := p.tokens[0]; {
	case first.kind == tokenLiteral:
		return p.begin(opConstant).constant(first.value)
	case first.kind == tokenName:
		if p.next(); p.at("(") {
			return p.call(first)
		}
		return &node{op: opName, column: first.column, name: first.text}
	case p.at("(") || p.at("["):
		closer := map[string]string{"(": ")", "[": "]"}[first.text]
		empty := p.begin(opList)
		if p.accept(closer) {
			return empty
		}
		value := p.expression()
		if closer == ")" && p.accept(closer) {
			return value
		}
		return p.rest(value, closer)
	}
	p.unexpected("a value")
	return &node{}
}

// rest reads a list or comprehension, from after its first element.
func (p *parser) rest(first *node, closer string) *node {
	n := &node{op: opList, column: first.column}
	for p.at("for") || len(n.kids) > 0 && p.at("if") {
		n.op = map[string]operator{"]": opComprehension, ")": opGenerator}[closer]
		if n.kids = append(n.kids, p.clause()); len(n.kids) > maxNesting {
			p.fail(n.column, "the comprehension has more than %d clauses", maxNesting)
		}
	}
	n.kids = append(n.kids, first)
	for n.op == opList && p.accept(",") && !p.at(closer) {
		n.kids = append(n.kids, p.expression())
	}
	p.expect(closer)
	return n
}

func (p *parser) clause() *node {
	clause := p.begin(map[string]operator{"for": opFor, "if": opFilter}[p.tokens[0].text])
	if clause.op == opFor {
		clause.name = p.name().text
		p.expect("in")
	}
	return clause.with(p.nested(func() *node { return p.binary(0) }))
}
