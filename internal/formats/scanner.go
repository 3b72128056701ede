package formats

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tunerd/tunerd/internal/lazy"
)

// withoutNaN replaces the NaN and Infinity that Python writes, and JSON lacks, with
// empty objects of the same length. So places in the file stay as they were.
func withoutNaN(content []byte) []byte {
	words := [][]byte{[]byte("NaN"), []byte("Infinity"), []byte("-Infinity")}
	if !bytes.Contains(content, words[0]) && !bytes.Contains(content, words[1]) {
		return content
	}
	content = bytes.Clone(content)
	for i, quoted := 0, false; i < len(content); i++ {
		switch c := content[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range words {
				if bytes.HasPrefix(content[i:], word) {
					copy(content[i:], fmt.Sprintf("{%*s", len(word)-1, "}"))
				}
			}
		}
	}
	return content
}

// cutWord matches the start of one of those words at the end of a file.
var cutWord = lazy.Regexp(`^(N|Na|-?I(n(f(i(n(it?)?)?)?)?)?)\s*$`)

// A scanner walks JSON, and says where its faults are.
type scanner struct {
	*jsontext.Decoder
	content []byte
}

func newScanner(content []byte) scanner {
	// As in Python, the last of two members with one name counts.
	options := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	return scanner{jsontext.NewDecoder(bytes.NewBuffer(content), options...), content}
}

// locate gives an error the place that the scanner has come to.
func (s scanner) locate(err error) error {
	offset, pointer := s.InputOffset(), s.StackPointer()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, pointer, err = syntax.ByteOffset, syntax.JSONPointer, syntax.Err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = errors.New("the file ends too early")
	}
	before := s.content[:min(int(offset), len(s.content))]
	place := fmt.Sprintf("line %d, column %d", 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n'))
	if pointer != "" {
		place += fmt.Sprintf(", in %.200s", pointer)
	}
	return fmt.Errorf("%s: %w", place, err)
}

// cutShort reports whether an error is only that the file ends.
func (s scanner) cutShort(err error) bool {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return false
	}
	return errors.Is(err, io.ErrUnexpectedEOF) || cutWord().Match(s.content[min(int(syntax.ByteOffset), len(s.content)):])
}

// within calls read until the object or list that opens here is closed.
func (s scanner) within(open jsontext.Kind, wanted string, read func() error) error {
	token, err := s.ReadToken()
	if err == nil && token.Kind() != open {
		return errors.New("expected " + wanted)
	}
	for err == nil {
		if kind := s.PeekKind(); kind == '}' || kind == ']' || kind == 0 {
			_, err = s.ReadToken()
			break
		}
		err = read()
	}
	return err
}

// items calls read at each item of a list.
func (s scanner) items(read func() error) error { return s.within('[', "a list", read) }

// members calls read at each value of an object.
func (s scanner) members(read func(name []byte) error) error {
	return s.within('{', "an object", func() error {
		name, err := s.value()
		if err != nil {
			return err
		}
		return read(unquote(name))
	})
}

// fields calls read with each value of an object.
func (s scanner) fields(read func(name []byte, value jsontext.Value) error) error {
	return s.members(func(name []byte) error {
		value, err := s.value()
		if err != nil {
			return err
		}
		return read(name, value)
	})
}

// value returns the next value as a part of the content, so that it lasts.
func (s scanner) value() (jsontext.Value, error) {
	value, err := s.ReadValue()
	end := int(s.InputOffset())
	if err == nil && end == len(s.content) && value.Kind() == '0' {
		// More digits may have followed.
		_, err = s.ReadToken()
	}
	if err != nil {
		return nil, err
	}
	return s.content[end-len(value) : end], nil
}

// unquote returns a string's text, and nil for any other value.
func unquote(value jsontext.Value) []byte {
	switch {
	case value.Kind() != '"':
		return nil
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value) // It replaces what is not UTF-8.
	return text
}

// number returns NaN for anything but a finite number.
func number(value jsontext.Value) float64 {
	if value.Kind() == '0' {
		if x, err := strconv.ParseFloat(string(value), 64); err == nil {
			return x
		}
	}
	return math.NaN()
}

// mean returns NaN for anything but a list of finite numbers.
func mean(list jsontext.Value) float64 {
	var sum, count float64
	s := newScanner(list)
	if err := s.items(func() error {
		item, err := s.ReadValue()
		sum, count = sum+number(item), count+1
		return err
	}); err != nil {
		return math.NaN()
	}
	return sum / count
}
