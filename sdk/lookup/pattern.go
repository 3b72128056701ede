package lookup

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const maxPatternBytes = 1000

// A Pattern is a regular expression in Go's syntax. It matches a device from its start
// up to a slash or its end, so "cuda/sm_10" matches "cuda/sm_10/X" but not
// "cuda/sm_100/Y". The empty pattern matches every device.
type Pattern string

// Regexp returns an expression with which a plain search matches the same devices.
func (p Pattern) Regexp() string {
	if p == "" {
		return "^"
	}
	return "^(?:" + string(p) + ")(?:/|$)"
}

// Literal returns the one text that the pattern stands for, if there is just one.
func (p Pattern) Literal() (text string, ok bool) {
	parsed, err := syntax.Parse(string(p), syntax.Perl)
	if err != nil || parsed.Op != syntax.OpLiteral || parsed.Flags&syntax.FoldCase != 0 {
		return "", false
	}
	// The replacement character also matches any byte that is not UTF-8.
	text = string(parsed.Rune)
	return text, !strings.Contains(text, string(utf8.RuneError))
}

// matcher spares exported patterns, which are all literal, the cost of an expression.
type matcher struct {
	// prefix starts every device that matches. Without an expression it is the whole pattern.
	prefix     string
	expression *regexp.Regexp
}

func (p Pattern) compile() (matcher, error) {
	if len(p) > maxPatternBytes {
		return matcher{}, fmt.Errorf("a pattern may have at most %d bytes", maxPatternBytes)
	}
	// Alone, a pattern cannot close the group that is put around it.
	alone, err := regexp.Compile(string(p))
	if err != nil {
		return matcher{}, err
	}
	if text, ok := p.Literal(); ok || p == "" {
		return matcher{prefix: text}, nil
	}
	var m matcher
	m.prefix, _ = alone.LiteralPrefix()
	m.expression, err = regexp.Compile(p.Regexp())
	return m, err
}

func (m *matcher) matches(device string) bool {
	rest, ok := strings.CutPrefix(device, m.prefix)
	if ok && m.expression != nil {
		return m.expression.MatchString(device)
	}
	return ok && (m.prefix == "" || rest == "" || rest[0] == '/')
}
