package pipeline

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

func childKey(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}

func itemKey(parent string, index int) string { return fmt.Sprintf("%s[%d]", parent, index) }

// place is a key and how deeply it is nested.
type place struct {
	key   string
	depth int
}

// indexer records where keys stand. The decoder keeps no positions, so this walks
// the syntax tree of a parser that does.
type indexer struct {
	doc *document
	// tables counts the elements so far of each array of tables.
	tables map[string]int
	err    error
}

func (d *document) index() error {
	d.offsets = map[string]int{}
	x := indexer{doc: d, tables: map[string]int{}}
	var parser unstable.Parser
	parser.Reset(d.text)
	var table place
	for x.err == nil && parser.NextExpression() {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			x.pair(table, expression)
		} else {
			table = x.path(place{}, expression)
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		offset, cause := int(parser.Range(syntax.Highlight).Offset), syntax.Message
		// The parser names only the first byte of a curly quote or a no-break space.
		if r, size := utf8.DecodeRune(d.text[offset:]); size > 1 {
			cause = fmt.Sprintf("unexpected character %#U; only strings and comments may go beyond ASCII", r)
		}
		return d.errorAt(d.lineAt(offset), "not valid TOML: "+cause)
	}
	return x.err
}

// mark records a key one level below parent.
func (x *indexer) mark(parent place, key string, offset int) place {
	if _, seen := x.doc.offsets[key]; !seen {
		x.doc.offsets[key] = offset
	}
	switch {
	case parent.depth >= maxDepth:
		x.err = x.doc.errorAt(x.doc.lineAt(offset), fmt.Sprintf("tables and lists may be nested at most %d deep", maxDepth))
	case len(key) > maxKeyBytes:
		x.err = x.doc.errorAt(x.doc.lineAt(offset), fmt.Sprintf("a key with its tables may be at most %d bytes long", maxKeyBytes))
	}
	return place{key, parent.depth + 1}
}

// path follows the dotted key of a header or a pair.
func (x *indexer) path(at place, node *unstable.Node) place {
	for parts := node.Key(); x.err == nil && parts.Next(); {
		offset := int(parts.Node().Raw.Offset)
		at = x.mark(at, childKey(at.key, string(parts.Node().Data)), offset)
		if node.Kind == unstable.ArrayTable && parts.IsLast() {
			x.tables[at.key]++
		}
		if count := x.tables[at.key]; count > 0 {
			at = x.mark(at, itemKey(at.key, count-1), offset)
		}
	}
	return at
}

func (x *indexer) pair(table place, pair *unstable.Node) {
	x.value(x.path(table, pair), pair.Value())
}

func (x *indexer) value(at place, value *unstable.Node) {
	for i, children := 0, value.Children(); x.err == nil && children.Next(); i++ {
		child := children.Node()
		if value.Kind == unstable.InlineTable {
			x.pair(at, child)
			continue
		}
		// The parser gives a nested list no place of its own.
		offset := max(int(child.Raw.Offset), x.doc.offsets[at.key])
		x.value(x.mark(at, itemKey(at.key, i), offset), child)
	}
}
