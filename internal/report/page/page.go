// Package page shows reports as one HTML page, in a file or live on this machine.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tunerd/tunerd/internal/report"
)

//go:embed web/*.html web/*.css web/*.js
var web embed.FS

// Write writes a page that needs no other file and no network.
func Write(w io.Writer, documents []*report.Document) error {
	runs := make([][]byte, len(documents))
	for i, document := range documents {
		var err error
		if runs[i], err = json.Marshal(viewOf(document)); err != nil {
			return err
		}
	}
	return writePage(w, update{done: true, runs: runs})
}

// update is the page's data, or what has changed of it.
type update struct {
	version int
	done    bool
	// runs are JSON from encoding/json, which holds no "<" that could end a script element.
	runs [][]byte
}

// parts leaves the runs as they are, since they may take many megabytes.
func (u update) parts() net.Buffers {
	parts := net.Buffers{fmt.Appendf(nil, `{"version":%d,"done":%t,"runs":[`, u.version, u.done)}
	for i, run := range u.runs {
		if i > 0 {
			parts = append(parts, []byte(","))
		}
		parts = append(parts, run)
	}
	return append(parts, []byte("]}"))
}

func writePage(w io.Writer, data update) error {
	before, after := shell()
	parts := slices.Concat(net.Buffers{[]byte(before)}, data.parts(), net.Buffers{[]byte(after)})
	_, err := parts.WriteTo(w)
	return err
}

// linkage is what makes the scripts modules. Without it they are one script.
var linkage = regexp.MustCompile(`(?m)^(import [^;]*;\n|export )`)

// shell returns the page before and after its data. Its policy lets only its own script
// and style run, and lets them reach only the server that the page came from.
var shell = sync.OnceValues(func() (before, after string) {
	// Classes and constants must be defined before main.js runs.
	script := linkage.ReplaceAllString(joined("web/[^m]*.js")+joined("web/m*.js"), "")
	style := joined("web/*.css")
	policy := fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'",
		fingerprint(script), fingerprint(style))
	whole := strings.NewReplacer("{{.Policy}}", policy, "{{.Style}}", style, "{{.Script}}", script).Replace(joined("web/page.html"))
	before, after, _ = strings.Cut(whole, "{{.Data}}")
	return before, after
})

// joined reads embedded files, which cannot fail.
func joined(pattern string) (text string) {
	names, _ := fs.Glob(web, pattern)
	for _, name := range names {
		content, _ := web.ReadFile(name)
		text += string(content)
	}
	// A browser hashes the text with its line ends made alike.
	return strings.ReplaceAll(text, "\r\n", "\n")
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
