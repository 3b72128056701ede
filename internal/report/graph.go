package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/tunerd/tunerd/core"
	fusion "github.com/tunerd/tunerd/fusion/report"
)

// Graph writes how a graph's job ended, and reports false for any other job.
func Graph(w io.Writer, style Style, result core.Result) bool {
	found, ok := fusion.Of(result)
	if !ok {
		return false
	}
	var text strings.Builder
	found.Text(&text)
	fmt.Fprintln(&text)
	for _, note := range result.Notes {
		fmt.Fprintln(&text, "Note:", note)
	}
	if result.Contended {
		fmt.Fprintln(&text, "Note: Another process used the device during some measurements.")
	}
	if result.CacheHit {
		fmt.Fprintln(&text, "Answered from the cache.")
	} else {
		fmt.Fprintf(&text, "Tuned %s in %s.\n", Count(len(found.Others)+distinct(found.Plan), "kernel"), seconds(result.Spent.TotalS))
	}
	fmt.Fprintf(w, "%s\n\n%s", style.title(result.Name, result.Device), Clean(text.String()))
	return true
}

func distinct(kernels []fusion.Kernel) int {
	jobs := map[string]bool{}
	for _, k := range kernels {
		jobs[k.Job] = true
	}
	return len(jobs)
}
