package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/internal/lazy"
)

const (
	// Text is searched a window at a time. Windows overlap, so that a match no longer than
	// that is never cut.
	outputWindow = 2 << 20
	overlap      = 256 << 10
	// fileWindow is larger, since a file is often one JSON document.
	fileWindow = 64 << 20
)

// A reader finds the last value of one metric in some text.
type reader func(text []byte) (value string, found bool)

func newReader(m Metric) (reader, error) {
	if (m.Regex == "") == (m.JSON == "") {
		return nil, errors.New(`give either "regex" or "json"`)
	}
	if m.JSON != "" {
		path := strings.NewReplacer("[", ".", "]", "").Replace(m.JSON)
		return func(text []byte) (string, bool) { return lastField(text, strings.TrimPrefix(path, ".")) }, nil
	}
	// Compiled alone first, so that an error quotes only what the user wrote.
	if _, err := regexp.Compile(m.Regex); err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile("(?m)" + m.Regex)
	return func(text []byte) (string, bool) {
		all := pattern.FindAllSubmatch(text, -1)
		if all == nil {
			return "", false
		}
		last := all[len(all)-1]
		// Of alternatives with a group each, only one takes part.
		for _, group := range last[1:] {
			if group != nil {
				return string(group), true
			}
		}
		return string(last[0]), true
	}, err
}

// notANumber matches what Python writes into JSON for such values, which would hide the other fields.
var notANumber = lazy.Regexp(`([:,\[]\s*)(NaN|-?Infinity)\b`)

// lastField looks in each JSON object or array that starts a line. Other lines are skipped.
func lastField(text []byte, path string) (value string, found bool) {
	if bytes.Contains(text, []byte("NaN")) || bytes.Contains(text, []byte("Infinity")) {
		text = notANumber().ReplaceAll(text, []byte("${1}null"))
	}
	for len(text) > 0 {
		if text = bytes.TrimLeft(text, " \t\n"); bytes.HasPrefix(text, []byte("{")) || bytes.HasPrefix(text, []byte("[")) {
			var document any
			decoder := json.NewDecoder(bytes.NewReader(text))
			decoder.UseNumber()
			err := decoder.Decode(&document)
			if field, ok := fieldAt(document, path); ok {
				written, _ := json.Marshal(field) // it came from JSON
				value, found = strings.Trim(string(written), `"`), true
			}
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				// The line that broke this value may start a sound one.
				text = text[max(0, bytes.LastIndexByte(text[:syntax.Offset], '\n')):]
			} else if err != nil {
				break
			} else {
				text = text[decoder.InputOffset():]
			}
		}
		_, text, _ = bytes.Cut(text, []byte("\n"))
	}
	return value, found
}

// fieldAt follows keys and indexes joined by dots. A key may itself hold dots.
func fieldAt(value any, path string) (any, bool) {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		child, ok := childOf(value, path[:end])
		if ok && end < len(path) {
			child, ok = fieldAt(child, path[end+1:])
		}
		if ok {
			return child, true
		}
	}
	return nil, false
}

func childOf(value any, key string) (child any, ok bool) {
	switch parent := value.(type) {
	case map[string]any:
		child, ok = parent[key]
	case []any:
		if i, err := strconv.Atoi(key); err == nil && -len(parent) <= i && i < len(parent) {
			return parent[(i+len(parent))%len(parent)], true
		}
	}
	return child, ok
}

// A scanner finds metrics in a stream of any length. It does no work before its window
// is full, so it seldom competes with the run.
type scanner struct {
	readers map[string]reader
	window  int
	text    []byte
	found   map[string]string
}

func newScanner(readers map[string]reader, window int) *scanner {
	return &scanner{readers: readers, window: window, found: map[string]string{}}
}

func (s *scanner) Write(p []byte) (int, error) {
	if len(s.readers) == 0 {
		return len(p), nil
	}
	if s.text = append(s.text, p...); len(s.text) >= s.window {
		// Searching whole lines keeps a number that is still being written from counting.
		s.search(s.text[:bytes.LastIndexAny(s.text, "\r\n")+1])
		kept := s.text[len(s.text)-overlap:]
		s.text = append(s.text[:0], kept[bytes.IndexAny(kept, "\r\n")+1:]...)
	}
	return len(p), nil
}

// colour matches a terminal's codes for colour and weight.
var colour = lazy.Regexp("\x1b\\[[0-9;]*m")

func (s *scanner) search(text []byte) {
	text = colour().ReplaceAll(bytes.TrimPrefix(text, []byte("\uFEFF")), nil)
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	for name, read := range s.readers {
		if value, ok := read(text); ok {
			s.found[name] = value
		}
	}
}

// finish returns the last value of each metric that was found.
func (s *scanner) finish() map[string]string {
	s.search(s.text)
	return s.found
}

func scanFile(path, name string, read reader) (map[string]string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, os.ErrNotExist
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := newScanner(map[string]reader{name: read}, fileWindow)
	_, err = io.Copy(s, file)
	return s.finish(), err
}

// number reads a metric's value from what was found in a place.
func (m Metric) number(name, place string, found map[string]string) (float64, error) {
	value, ok := found[name]
	switch {
	case !ok && m.JSON != "":
		return 0, fmt.Errorf("%s has no valid JSON with the field %s, for the metric %s", place, m.JSON, name)
	case !ok:
		return 0, fmt.Errorf("nothing in %s matches '%s', for the metric %s", place, m.Regex, name)
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, fmt.Errorf("the metric %s is %.60q in %s, not a finite number", name, value, place)
	}
	return x, nil
}
