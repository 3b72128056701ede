package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/formats/t1"
)

// Limits on a pipeline file.
const (
	maxFileBytes = 1 << 20
	maxDepth     = 32
	maxKeyBytes  = 512
)

var errTooLarge = errors.New("a pipeline may be at most 1 MiB")

// Error is a fault at a place in a pipeline file. It wraps a [*core.InputError].
type Error struct {
	File string
	// Line starts at 1. It is 0 when the fault is the whole file's.
	Line int
	core.InputError
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.File, e.InputError.Error())
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.InputError.Error())
}

// Unwrap returns the fault without its place.
func (e *Error) Unwrap() error { return &e.InputError }

// document is a parsed pipeline file that remembers where each key stands.
type document struct {
	path   string
	text   []byte
	values map[string]any
	// offsets holds the place in text of keys such as "kernel.args[2].size".
	offsets map[string]int
	// t1 is set if the file is in that format. text is then what it converts to.
	t1 *t1.Pipeline
}

func readDocument(path string) (*document, error) {
	doc := &document{path: path}
	text, err := readCapped(path)
	if extension := filepath.Ext(path); extension == ".gz" || extension == ".json" && errors.Is(err, errTooLarge) {
		return nil, doc.errorAt(0, "a T1 file is plain JSON of at most 1 MiB; "+t1.NotResults)
	} else if err != nil {
		return nil, doc.errorAt(0, withoutPath(err).Error())
	}
	// No TOML starts with a brace.
	if filepath.Ext(path) == ".json" || bytes.HasPrefix(bytes.TrimLeft(text, "\ufeff \t\r\n"), []byte("{")) {
		return parseT1(path, text, "")
	}
	return parseDocument(path, text)
}

func parseDocument(path string, text []byte) (*document, error) {
	doc := &document{path: path}
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return nil, doc.errorAt(1, "the file is in UTF-16; save it as UTF-8")
	}
	doc.text = bytes.TrimPrefix(text, []byte("\ufeff"))
	// The index comes first: it bounds the nesting, on which decoding spends quadratic time.
	if err := doc.index(); err != nil {
		return nil, err
	}
	if err := toml.Unmarshal(doc.text, &doc.values); err != nil {
		if syntax, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, doc.errorAt(syntax.Position.Line, syntax.Message)
		}
		return nil, doc.errorAt(0, err.Error())
	}
	return doc, nil
}

func readCapped(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, errTooLarge
	}
	return text, err
}

// withoutPath strips the file's name from an error, for messages that already give it.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (d *document) errorAt(line int, cause string) error {
	return &Error{File: d.path, Line: line, InputError: core.InputError{Cause: cause}}
}

func (d *document) lineAt(offset int) int {
	return 1 + bytes.Count(d.text[:offset], []byte("\n"))
}

// lineOf returns the line of key, or else of the nearest table that holds it, or 0.
func (d *document) lineOf(key string) int {
	for key != "" {
		if offset, ok := d.offsets[key]; ok {
			return d.lineAt(offset)
		}
		key = key[:max(0, strings.LastIndexAny(key, ".["))]
	}
	return 0
}

// locate gives an input error its file and line. Others, and a flag's, are left alone.
func (d *document) locate(err error) error {
	input, ok := errors.AsType[*core.InputError](err)
	if _, located := errors.AsType[*Error](err); located || !ok || strings.HasPrefix(input.Key, "--") {
		return err
	}
	if d.t1 != nil {
		return errorOf(d.path, t1.Remark{Place: d.t1.PlaceOf(input.Key), Text: input.Cause})
	}
	return &Error{File: d.path, Line: d.lineOf(input.Key), InputError: *input}
}

// inContext adds to an input error the job or workload that it arose in, if that has a name.
func inContext(err error, kind, name string) error {
	if input, ok := errors.AsType[*core.InputError](err); ok && name != "" {
		return core.BadInput(input.Key, "%s (%s %s)", input.Cause, kind, name)
	}
	return err
}
