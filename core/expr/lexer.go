package expr

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenSymbol
	tokenName
	tokenLiteral
)

type token struct {
	kind   tokenKind
	text   string
	value  Value
	column int
}

var keywords = map[string]bool{
	"and": true, "or": true, "not": true, "in": true, "if": true, "else": true, "for": true,
	"is": true, "None": true,
}

var booleans = map[string]bool{"True": true, "true": true, "False": false, "false": false}

// punctuation lists longer symbols before their prefixes.
var punctuation = strings.Fields("** // << >> <= >= == != && || + - * / % & | ^ ~ < > ( ) [ ] , : . ! = ?")

var decimalInteger = regexp.MustCompile(`^[0-9_]+$`)

// ValidName reports whether name is an identifier that is no keyword.
func ValidName(name string) bool {
	_, boolean := booleans[name]
	return name != "" && wordLength(name) == len(name) && !isDigit(name[0]) && !keywords[name] && !boolean
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func wordLength(text string) int {
	for i := range len(text) {
		if c := text[i]; c != '_' && !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'z') {
			return i
		}
	}
	return len(text)
}

func tokenize(source string) ([]token, error) {
	var tokens []token
	for column := 1; ; {
		rest := strings.TrimLeftFunc(source, unicode.IsSpace)
		column += utf8.RuneCountInString(source[:len(source)-len(rest)])
		if rest == "" {
			return append(tokens, token{column: column}), nil
		}
		next, err := scan(rest)
		if err != nil {
			return nil, errorAt(column, "%v", err)
		}
		next.column = column
		tokens = append(tokens, next)
		column += utf8.RuneCountInString(next.text)
		source = rest[len(next.text):]
	}
}

func scan(text string) (token, error) {
	switch c := text[0]; {
	case isDigit(c) || c == '.' && len(text) > 1 && isDigit(text[1]):
		return scanNumber(text)
	case c == '"' || c == '\'':
		return scanString(text)
	}
	if word := text[:wordLength(text)]; word != "" {
		if truth, ok := booleans[word]; ok {
			return token{kind: tokenLiteral, text: word, value: Bool(truth)}, nil
		}
		if keywords[word] {
			return token{kind: tokenSymbol, text: word}, nil
		}
		return token{kind: tokenName, text: word}, nil
	}
	for _, symbol := range punctuation {
		if strings.HasPrefix(text, symbol) {
			return token{kind: tokenSymbol, text: symbol}, nil
		}
	}
	r, _ := utf8.DecodeRuneInString(text)
	return token{}, errors.New("unexpected character " + strconv.QuoteRune(r))
}

func scanNumber(text string) (token, error) {
	end := wordLength(text)
	hasBase := end > 1 && strings.ContainsRune("xXoObB", rune(text[1]))
	if !hasBase && strings.HasPrefix(text[end:], ".") {
		end += 1 + wordLength(text[end+1:])
	}
	if !hasBase && end < len(text) && text[end-1]|0x20 == 'e' && (text[end] == '+' || text[end] == '-') {
		end += 1 + wordLength(text[end+1:])
	}
	number := token{kind: tokenLiteral, text: text[:end]}
	var ok bool
	switch decimal := decimalInteger.MatchString(number.text); {
	case decimal && text[0] == '0' && strings.Trim(number.text, "0_") != "":
		return number, errors.New("an integer cannot start with 0; write 0o for octal")
	case decimal || hasBase:
		number.value, ok = parseInteger(number.text, 0)
	default:
		x, err := strconv.ParseFloat(number.text, 64)
		number.value, ok = Float(x), err == nil
	}
	if !ok {
		return number, errors.New("bad number " + quoteShort(number.text))
	}
	return number, nil
}

func scanString(text string) (token, error) {
	var content strings.Builder
	quote := text[0]
	for rest := text[1:]; rest != ""; {
		if rest[0] == quote {
			return token{kind: tokenLiteral, text: text[:len(text)-len(rest)+1], value: String(content.String())}, nil
		}
		r, _, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			// As in Python, either quote may be escaped, and an unknown escape stays.
			r, tail = '\\', rest[1:]
			if strings.HasPrefix(tail, `"`) || strings.HasPrefix(tail, "'") {
				r, tail = rune(tail[0]), tail[1:]
			}
		}
		content.WriteRune(r)
		rest = tail
	}
	return token{}, errors.New("the string is never closed")
}

// quoteShort quotes the start of a user's text for a message.
func quoteShort(text string) string {
	const most = 60
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "..."
	}
	return strconv.Quote(text)
}
