package draft

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/lazy"
)

// maxSourceBytes bounds a source together with its headers.
const maxSourceBytes = 8 << 20

var (
	commentOrLiteral = lazy.Regexp(`//.*|/\*(?s:.*?)(?:\*/|$)|"(?:\\.|[^"\\\n])*"|\b\d[\w']*|'(?:\\.|[^'\\\n])*'`)
	tokenPattern     = lazy.Regexp(`[A-Za-z_]\w*|\.?\d[\w.']*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|::|->|##|&&|<<|[=!<>]=|\S`)
	functionMacro    = lazy.Regexp(`define\s+\w+\(`)
)

// tokens is C-like text in pieces. Reading past either end gives "".
type tokens []string

func (t tokens) at(i int) string {
	if i < 0 || i >= len(t) {
		return ""
	}
	return t[i]
}

func isName(token string) bool {
	return token != "" && (token[0] == '_' || 'a' <= token[0]|0x20 && token[0]|0x20 <= 'z')
}

func isInteger(token string) bool { return token != "" && strings.Trim(token, "0123456789") == "" }

var closers = map[string]string{"(": ")", "[": "]", "{": "}", "<": ">"}

// closing returns the index of the bracket that closes the one at i, or the length.
func (t tokens) closing(i int) int {
	open, depth := t[i], 0
	for ; i < len(t); i++ {
		if t[i] == open {
			depth++
		} else if t[i] == closers[open] {
			if depth--; depth == 0 {
				break
			}
		}
	}
	return i
}

// split cuts a list at the commas outside brackets.
func (t tokens) split() (items []tokens) {
	start := 0
	for i := 0; i < len(t); i++ {
		if closers[t[i]] != "" {
			i = t.closing(i)
		} else if t[i] == "," {
			items, start = append(items, t[start:i]), i+1
		}
	}
	if start < len(t) {
		items = append(items, t[start:])
	}
	return items
}

// source is a file and the headers beside it, read without a preprocessor: every
// branch of an #if counts.
type source struct {
	code tokens
	// directives holds each preprocessor line, less its "#".
	directives []tokens
	// aliases holds what plain macros and typedefs stand for.
	aliases map[string]tokens
	// missing holds the quoted names of headers that are not beside the file that includes them.
	missing []string
	read    map[string]bool
	size    int
}

func readSource(path string) (*source, error) {
	s := &source{aliases: map[string]tokens{}, read: map[string]bool{}}
	if err := s.include(path); err != nil {
		return nil, core.BadInput("", "%v", err)
	}
	start := 0
	for i, token := range s.code {
		if token != ";" && token != "{" && token != "}" {
			continue
		}
		if statement := s.code[start:i]; statement.at(0) == "typedef" && len(statement) > 2 {
			s.aliases[statement[len(statement)-1]] = statement[1 : len(statement)-1]
		} else if statement.at(0) == "using" && statement.at(2) == "=" {
			s.aliases[statement[1]] = statement[3:]
		}
		start = i + 1
	}
	return s, nil
}

func (s *source) include(path string) error {
	if s.read[path] {
		return nil
	}
	s.read[path] = true
	text, err := s.readText(path)
	if err != nil {
		return err
	}
	for line := range strings.Lines(text) {
		found := tokens(tokenPattern().FindAllString(line, -1))
		if found.at(0) != "#" {
			s.code = append(s.code, found...)
			continue
		}
		found = found[1:]
		s.directives = append(s.directives, found)
		name := found.at(1)
		switch {
		case found.at(0) == "define" && len(found) > 2 && !functionMacro().MatchString(line) && s.aliases[name] == nil:
			s.aliases[name] = found[2:]
		case found.at(0) == "include" && strings.HasPrefix(name, `"`):
			header := strings.Trim(name, `"`)
			if err := s.include(filepath.Join(filepath.Dir(path), header)); errors.Is(err, fs.ErrNotExist) {
				s.missing = append(s.missing, quote(header))
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// readText returns a file with its lines joined and its comments gone.
func (s *source) readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSourceBytes+1))
	if err != nil {
		return "", err
	}
	if s.size += len(content); s.size > maxSourceBytes {
		return "", fmt.Errorf("%s: a draft reads at most %d MiB of source and headers", path, maxSourceBytes>>20)
	}
	text := strings.NewReplacer("\ufeff", "", "\\\r\n", "", "\\\n", "").Replace(string(content))
	return commentOrLiteral().ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '/' {
			return " "
		}
		return match
	}), nil
}

// expand replaces aliases, as deeply and as far as real declarations need.
func (s *source) expand(t tokens) tokens {
	for range 4 {
		var next tokens
		for _, token := range t {
			if alias := s.aliases[token]; alias != nil && len(next)+len(alias) < 64 {
				next = append(next, alias...)
			} else {
				next = append(next, token)
			}
		}
		t = next
	}
	return t
}

// wordSet is for fixed lists of words.
func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
