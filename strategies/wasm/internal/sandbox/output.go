package sandbox

import (
	"strings"
	"unicode"
)

const (
	mostLogLines = 1000
	longestLine  = 1000
	// outputKept is enough for a Go panic and the stack trace that follows it.
	outputKept = 64 << 10
)

// output caps what a guest logs and prints.
type output struct {
	log     func(string)
	logged  int
	printed []byte
}

func (o *output) line(text string) {
	o.logged++
	if o.logged <= mostLogLines {
		o.log(printable(text))
	} else if o.logged == mostLogLines+1 {
		o.log("the rest of this strategy's log is dropped")
	}
}

// Write takes WASI's standard output and error. It keeps the end of what was
// printed, where a panic would be.
func (o *output) Write(text []byte) (int, error) {
	o.printed = append(o.printed, text[max(0, len(text)-outputKept):]...)
	if len(o.printed) > 2*outputKept {
		o.printed = append(o.printed[:0], o.printed[len(o.printed)-outputKept:]...)
	}
	return len(text), nil
}

// endCall logs what the call printed, and returns the line most likely to say why
// it failed, if it did.
func (o *output) endCall() (lastWords string) {
	var panicked bool
	for line := range strings.Lines(string(o.printed)) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		o.line(line)
		if !panicked {
			lastWords = line
			panicked = strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
		}
	}
	o.printed = o.printed[:0]
	return printable(lastWords)
}

// printable makes a guest's text one short line that is safe in a terminal.
func printable(text string) string {
	if len(text) > longestLine {
		text = text[:longestLine] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}

// firstLine drops wazero's stack trace, which has no names for a stripped module.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return printable(strings.TrimPrefix(line, "wasm error: "))
}
