package report

import "io"

// Text writes the report for a terminal.
func (d *Document) Text(w io.Writer, style Style) {
	lines := append([]string{style.bold(cleanLine(d.Name)), style.dim(d.Origin()), ""}, d.summary(style).lines...)
	indent := func(by string, more ...string) {
		for _, line := range more {
			lines = append(lines, by+line)
		}
	}
	for _, s := range d.sections() {
		if lines = append(lines, "", style.bold(s.Title)); len(s.Rows) > 0 {
			indent("  ", style.table(s.Heading, s.Rows)...)
		}
		indent("  ", s.notes...)
		for _, cause := range s.causes {
			indent("  ", style.status(cause.Status, cause.headline()), "  "+cause.example())
			indent("      ", cause.logStart()...)
		}
	}
	writeLines(w, lines)
}
