package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/internal/report/page"
)

var (
	reportFormats = []string{"text", "json", "markdown", "html"}
	// reportExtensions gives the format that a file's name implies.
	reportExtensions = map[string]string{".txt": "text", ".json": "json", ".md": "markdown", ".html": "html", ".htm": "html"}
)

type reportOptions struct {
	format, output string
	front          []string
}

func (a *app) reportCommand() *cobra.Command {
	var options reportOptions
	command := &cobra.Command{
		Use:   "report [RUN...]",
		Short: "Write stored runs as text, JSON, Markdown or an HTML page",
		Long: `Write stored runs as text, JSON, Markdown or one self-contained HTML page.
Without an argument, it is the newest finished run.

` + runsHelp,
		Example: `  tunerd report tune.toml -o report.html
  tunerd report 12 --format markdown
  tunerd report matmul --front time,registers`,
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&options.output, "output", "o", "", "write to `FILE`, in the format that its name implies")
	flags.StringVar(&options.format, "format", "", "write `FORMAT`: "+strings.Join(reportFormats, ", ")+" (default: text)")
	flags.StringSliceVar(&options.front, "front", nil, "show the trade-off between the metrics `A,B`; max:A or min:A says which way is better")
	complete(command, "format", reportFormats, cobra.ShellCompDirectiveNoFileComp)
	selection := a.selectsRuns(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := options.settle(a.json); err != nil {
			return err
		}
		documents, err := describeRuns(command.Context(), selection, args, options.front)
		if err != nil {
			return err
		}
		if options.output == "" {
			return writeReport(a.stdout, a.style, options.format, documents)
		}
		file, err := os.Create(options.output)
		if err != nil {
			return core.BadInput("--output", "%v", err)
		}
		if err := cmp.Or(writeReport(file, false, options.format, documents), file.Close()); err != nil {
			return err
		}
		fmt.Fprintf(a.progress, "wrote %s to %s\n", report.Count(len(documents), "run"), options.output)
		return nil
	}
	return command
}

// settle checks the flags, and picks the format.
func (o *reportOptions) settle(asJSON bool) error {
	switch {
	case o.front != nil && len(o.front) != 2:
		return core.BadInput("--front", "name two metrics, as in time,registers")
	case asJSON && o.format != "" && o.format != "json":
		return core.BadInput("--json", "cannot go with --format %s", o.format)
	case asJSON:
		o.format = "json"
	case o.format == "" && o.output == "":
		o.format = "text"
	case o.format == "":
		if o.format = reportExtensions[strings.ToLower(filepath.Ext(o.output))]; o.format == "" {
			return core.BadInput("--output", "%s does not end in one of %s; give --format",
				o.output, strings.Join(slices.Sorted(maps.Keys(reportExtensions)), ", "))
		}
	case !slices.Contains(reportFormats, o.format):
		return core.BadInput("--format", "is one of %s, not %q", strings.Join(reportFormats, ", "), o.format)
	}
	return nil
}

func describeRuns(ctx context.Context, selection *selection, words, front []string) ([]*report.Document, error) {
	selected, err := selection.pick(ctx, words)
	if err != nil {
		return nil, err
	}
	documents := make([]*report.Document, len(selected))
	for i, picked := range selected {
		run, err := picked.load(ctx, (*cache.SQLite).Outline)
		if err != nil {
			return nil, err
		}
		if documents[i] = report.Describe(run); picked.outdated != "" {
			documents[i].Notes = append(documents[i].Notes, "the run is out of date: "+picked.outdated)
		}
		if front != nil {
			if err := documents[i].ChooseFront([2]string(front)); err != nil {
				return nil, core.BadInput("--front", "%v", err)
			}
		}
	}
	return documents, nil
}

func writeReport(w io.Writer, style report.Style, format string, documents []*report.Document) error {
	switch format {
	case "html":
		return page.Write(w, documents)
	case "json":
		return report.WriteJSON(w, documents)
	}
	out := bufio.NewWriter(w)
	for i, document := range documents {
		if i > 0 {
			fmt.Fprintln(out)
		}
		if format == "markdown" {
			document.Markdown(out)
		} else {
			document.Text(out, style)
		}
	}
	return out.Flush()
}
