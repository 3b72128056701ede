package t1

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tunerd/tunerd/core/expr"
	"github.com/tunerd/tunerd/internal/lazy"
)

// A table is one of the pipeline's, written on lines of its own or inline.
type table struct {
	key    string
	places map[string]*node
	pairs  []string
}

// at records where a key below the table came from.
func (t *table) at(key string, from *node) { t.places[t.key+"."+key] = from }

// set takes a value in TOML.
func (t *table) set(key, value string, from *node) {
	t.at(key, from)
	t.pairs = append(t.pairs, key+" = "+value)
}

// setList writes a list of the TOML that each node comes to.
func (t *table) setList(key string, from *node, items []*node, convert func(int, *node) string) {
	values := make([]string, len(items))
	for i, item := range items {
		t.at(fmt.Sprintf("%s[%d]", key, i), item)
		values[i] = convert(i, item)
	}
	line := "[" + strings.Join(values, ", ") + "]"
	if len(key+line) > 80 {
		line = "[\n  " + strings.Join(values, ",\n  ") + ",\n]"
	}
	t.set(key, line, from)
}

func (t *table) inline() string { return "{ " + strings.Join(t.pairs, ", ") + " }" }

func (t *table) String() string {
	if len(t.pairs) == 0 {
		return ""
	}
	return "\n[" + t.key + "]\n" + strings.Join(t.pairs, "\n") + "\n"
}

// quote relies on TOML having all of JSON's escapes, and needing one more.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // It replaces what is not UTF-8.
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}

// verbatim quotes text for a key in which a pipeline would substitute ${expression}.
func verbatim(text string) string { return quote(strings.ReplaceAll(text, "${", "$${")) }

// comment keeps the file's text from ending a comment's line, and so from becoming a key.
func comment(text string) string {
	return "# " + strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text) + "\n"
}

var plainNumber = lazy.Regexp(`^-?(0|[1-9]\d{0,17})(\.\d+)?$`)

// formula writes a plain number as one, and any other expression as a string.
func formula(source string) string {
	if plainNumber().MatchString(source) {
		return source
	}
	return quote(source)
}

// literal returns "" for a value that TOML, or a parameter, cannot hold.
func literal(value expr.Value) string {
	x, _ := value.Float()
	_, small := value.Int()
	switch kind := value.Kind(); {
	case kind == expr.KindString:
		return quote(value.String())
	case kind == expr.KindBool:
		return strings.ToLower(value.String())
	case kind == expr.KindInt && small, kind == expr.KindFloat && !math.IsInf(x, 0) && !math.IsNaN(x):
		return value.String()
	}
	return ""
}

func literals(values []expr.Value) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = literal(value)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
