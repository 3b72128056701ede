package report

import (
	"io"
	"strings"

	"github.com/tunerd/tunerd/internal/lazy"
)

// Markdown writes the report for a pull request or a wiki.
func (d *Document) Markdown(w io.Writer) {
	lines := []string{"# " + inline(d.Name), "", "On " + inline(d.Origin()), ""}
	for _, fact := range d.summary(false).facts {
		lines = append(lines, "- **"+fact.Label+":** "+inline(strings.ReplaceAll(strings.Join(fact.Lines, "; "), ",; ", ", ")))
	}
	for _, s := range d.sections() {
		if lines = append(lines, "", "## "+inline(s.Title)); len(s.Rows) > 0 {
			lines = append(lines, "", markdownRow(s.Heading), strings.Repeat("|---", len(s.Heading))+"|")
		}
		for _, row := range s.Rows {
			lines = append(lines, markdownRow(row))
		}
		for _, note := range s.notes {
			lines = append(lines, "", inline(note))
		}
		for _, cause := range s.causes {
			lines = append(lines, "", "### "+inline(cause.headline()), "", inline(cause.example()))
			if log := strings.Join(cause.logStart(), "\n"); log != "" {
				fence := fenceFor(log, 3)
				lines = append(lines, "", fence+"text", log, fence)
			}
		}
	}
	writeLines(w, lines)
}

// plainWord means nothing to Markdown, nor to the sites that add links, mentions and emoji to it.
var plainWord = lazy.Regexp(`^[(-]?[\pL\pN·…][\pL\pN.,;%×'/()+-]*:?$|^[=-]?$|^\d\d:\d\d$`)

// inline keeps text from being markup, by making code of each run of words that could be.
// The result must not start a line unless its first word is tunerd's own.
func inline(text string) string {
	var done, code []string
	flush := func() {
		if code != nil {
			span := strings.Join(code, " ")
			fence := fenceFor(span, 1)
			if len(fence) > 1 {
				span = " " + span + " "
			}
			done, code = append(done, fence+span+fence), nil
		}
	}
	for word := range strings.SplitSeq(cleanLine(text), " ") {
		if !plainWord().MatchString(word) || strings.Contains(strings.ToLower(word), "www.") {
			code = append(code, word)
			continue
		}
		flush()
		done = append(done, word)
	}
	flush()
	return strings.Join(done, " ")
}

var backticks = lazy.Regexp("`+")

// fenceFor returns more backticks than the text has in a row.
func fenceFor(text string, least int) string {
	for _, run := range backticks().FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// Parsers disagree on whether a backslash before an escaped bar ends the cell, so an
// invisible character parts the two.
var bars = strings.NewReplacer(`\|`, "\\\u2060\\|", "|", `\|`)

func markdownRow(cells []string) string {
	row := "|"
	for _, cell := range cells {
		row += " " + bars.Replace(inline(cell)) + " |"
	}
	return row
}
