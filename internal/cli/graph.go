package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/fusion"
	fusionreport "github.com/tunerd/tunerd/fusion/report"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/pipeline"
)

// graphOptions ask for files from the run of a [graph].
type graphOptions struct{ emit, decisions string }

func (g *graphOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&g.emit, "emit", "", "write a [graph]'s tuned sources and launch settings to the folder `DIR`")
	flags.StringVar(&g.decisions, "decisions", "", "write a [graph]'s fusion decisions to `FILE`")
}

// check refuses what could only fail once the tuning is done.
func (g graphOptions) check(p *pipeline.Pipeline) error {
	for flag, folder := range map[string]string{"--emit": g.emit, "--decisions": g.decisions} {
		if folder == "" {
			continue
		} else if !p.Plans[0].IsGraph() {
			return core.BadInput(flag, "this is for a [graph], and the pipeline has none")
		}
		var err error
		if flag == "--emit" {
			_, err = fusion.Claim(folder)
		} else {
			err = os.MkdirAll(filepath.Dir(folder), 0o777)
		}
		if err != nil {
			return core.BadInput(flag, "%v", err)
		}
	}
	return nil
}

var unsafeInName = regexp.MustCompile(`[^\w=.-]+`)

// write saves the files that were asked for. Each job of a matrix gets a folder of its own.
func (g graphOptions) write(outcomes []pipeline.Outcome, several bool) error {
	var decisions strings.Builder
	for i, outcome := range outcomes {
		found, ok := fusionreport.Of(outcome.Result)
		if !ok {
			continue
		}
		for _, decision := range found.Decisions {
			fmt.Fprintln(&decisions, report.Clean(outcome.Name+": "+decision.String()))
		}
		if dir := g.emit; dir != "" {
			if several {
				dir = filepath.Join(dir, fmt.Sprintf("%d-%s", i+1, unsafeInName.ReplaceAllString(outcome.Name, "-")))
			}
			if err := outcome.Emit(dir); err != nil {
				return fmt.Errorf("--emit: %w", err)
			}
		}
	}
	if g.decisions == "" || !slices.ContainsFunc(outcomes, func(o pipeline.Outcome) bool { return o.Best != nil }) {
		return nil
	}
	return os.WriteFile(g.decisions, []byte(decisions.String()), 0o666)
}

// runDocument is the JSON of a run. Its "fusion" is the report of the first job, if that is a graph.
func runDocument(outcomes []pipeline.Outcome) map[string]any {
	document := map[string]any{"jobs": outcomes}
	if found, ok := outcomes[0].Details[fusionreport.Detail]; ok {
		document[fusionreport.Detail] = found
	}
	return document
}
