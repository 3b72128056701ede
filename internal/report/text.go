// Package report shows people how a job is going and how it ended.
package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"github.com/tunerd/tunerd/internal/lazy"
)

// Style colours text if it is true. Each method takes text that is already clean.
type Style bool

// StyleOf returns the style that suits w.
func StyleOf(w io.Writer) Style { return Style(terminalSize(w) != nil && os.Getenv("NO_COLOR") == "") }

// terminalSize returns a function that gives w's columns and rows, or nil if w
// cannot be redrawn.
func terminalSize(w io.Writer) func() (int, int) {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return func() (int, int) {
		columns, rows, err := term.GetSize(int(file.Fd()))
		if err != nil || columns == 0 || rows == 0 {
			return 80, 24
		}
		return columns, rows
	}
}

func (s Style) paint(code, text string) string {
	if !s || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (s Style) bold(text string) string    { return s.paint("1", text) }
func (s Style) dim(text string) string     { return s.paint("2", text) }
func (s Style) bad(text string) string     { return s.paint("31", text) }
func (s Style) good(text string) string    { return s.paint("32", text) }
func (s Style) warning(text string) string { return s.paint("33", text) }

var colourCodes = lazy.Regexp("\x1b\\[[0-9;]*[mK]")

// Clean makes foreign text safe for a terminal. Line breaks and tabs stay.
func Clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colourCodes().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return -1
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

var lineBreaks = strings.NewReplacer("\n", " ", "\t", " ")

// cleanLine is Clean for text that must stay on one line.
func cleanLine(text string) string { return lineBreaks.Replace(Clean(text)) }

var widths = displaywidth.Options{ControlSequences: true}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-widths.String(text)))
}

// align returns a line for each row, with its cells in columns.
func align(rows [][]string) []string {
	var columns []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, 0)
			}
			columns[i] = max(columns[i], widths.String(cell))
		}
	}
	lines := make([]string, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			lines[r] += pad(cell, columns[i]+2)
		}
		lines[r] = strings.TrimRight(lines[r], " ")
	}
	return lines
}

// table is align with a heading.
func (s Style) table(heading []string, rows [][]string) []string {
	lines := align(append([][]string{heading}, rows...))
	lines[0] = s.dim(lines[0])
	return lines
}

// sheet collects lines that have a label in the margin.
type sheet struct {
	Style
	lines []string
	// facts holds the same, for other layouts.
	facts []Fact
}

// Fact is a labelled part of a summary.
type Fact struct {
	Label string   `json:"label"`
	Lines []string `json:"lines"`
}

const labelWidth = 11

// add labels the first of the lines, if there are any.
func (s *sheet) add(label string, lines ...string) {
	if last := len(s.facts) - 1; label == "" && last >= 0 {
		s.facts[last].Lines = append(s.facts[last].Lines, lines...)
	} else if len(lines) > 0 {
		s.facts = append(s.facts, Fact{label, lines})
	}
	for _, line := range lines {
		s.lines = append(s.lines, strings.TrimRight("  "+pad(s.dim(label), labelWidth)+line, " "))
		label = ""
	}
}

// fill joins phrases with commas, into lines that fit 80 columns beside a label.
func fill(phrases []string) []string {
	const width = 80 - labelWidth - len("  , ,")
	var lines []string
	for i, phrase := range phrases {
		switch last := len(lines) - 1; {
		case i == 0:
			lines = []string{phrase}
		case widths.String(lines[last]+phrase) <= width:
			lines[last] += ", " + phrase
		default:
			lines[last] += ","
			lines = append(lines, phrase)
		}
	}
	return lines
}

func writeLines(w io.Writer, lines []string) {
	if len(lines) > 0 {
		fmt.Fprintln(w, strings.Join(lines, "\n"))
	}
}
