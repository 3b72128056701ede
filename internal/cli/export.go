package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/cache"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/export"
	"github.com/tunerd/tunerd/internal/formats"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/sdk/lookup"
)

const (
	jsonFormat     = "json"
	headerFormat   = "header"
	templateFormat = "template"
)

var (
	exportFormats = []string{jsonFormat, headerFormat, "t4", "kernel-tuner", "csv"}
	trialWriters  = map[string]func(io.Writer, core.Run) error{
		"t4": formats.WriteT4, "kernel-tuner": formats.WriteKernelTuner, "csv": formats.WriteCSV,
	}
	formatOfExtension = map[string]string{".h": headerFormat, ".hh": headerFormat, ".hpp": headerFormat, ".cuh": headerFormat, ".csv": "csv"}
)

// exporter is one use of the export command.
type exporter struct {
	*selection
	export.Options
	format, output, template, prefix string
	// inputs holds the words that may name a file which is read.
	inputs []string
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export [RUN...]",
		Short: "Write a table of winners to ship, or a run's trials",
		Long: `Write a table of the winners by kernel, device and problem size: as JSON, as a
C and C++ header, or through a template. The formats t4, kernel-tuner and csv write
the trials of one run instead.

` + runsHelp + `
With none, a table holds the kernel that was tuned last. A JSON table in place of
RUN is converted to a header, or written through a template.`,
		Example: `  tunerd export tune.toml -o tuned.json
  tunerd export tune.toml -o tuned.h
  tunerd export matmul --cache t4.db --cache h100.db --template kernels.py.tmpl
  tunerd export 12 --format t4 -o trials.json`,
	}
	flags := command.Flags()
	flags.SortFlags = false
	e := &exporter{}
	flags.StringVarP(&e.output, "output", "o", "", "write to `FILE` (default: standard output)")
	flags.StringVar(&e.format, "format", "", "write `NAME`: "+strings.Join(exportFormats, ", ")+" (default: by the output's extension, or json)")
	flags.StringVar(&e.template, "template", "", "write through the Go template in `FILE`")
	flags.StringSliceVar(&e.Size, "size", nil, "make a size of the constants `M,N,K` (default: the integers that vary)")
	flags.StringVar(&e.prefix, "prefix", "tuned", "start a header's functions with `NAME`")
	flags.BoolVar(&e.AllowStale, "allow-stale", false, "keep the winners of older sources, and mark them")
	e.selection = a.selectsRuns(command)
	e.Warn = func(message string) { e.warnf("%s", message) }
	command.MarkFlagsMutuallyExclusive("format", "template")
	complete(command, "format", exportFormats, cobra.ShellCompDirectiveNoFileComp)
	command.RunE = func(command *cobra.Command, args []string) error {
		e.inputs = append([]string{e.template}, args...)
		if err := e.settleFormat(flags.Changed); err != nil {
			return err
		} else if write := trialWriters[e.format]; write != nil {
			return e.exportTrials(command.Context(), args, write)
		}
		return e.exportTable(command.Context(), args)
	}
	return command
}

// settleFormat also refuses flags that the format would ignore.
func (e *exporter) settleFormat(given func(flag string) bool) error {
	if given("format") && !slices.Contains(exportFormats, e.format) {
		return core.BadInput("--format", "expected one of %s, not %q", strings.Join(exportFormats, ", "), e.format)
	} else if given("template") {
		e.format = templateFormat
	}
	e.format = cmp.Or(e.format, formatOfExtension[strings.ToLower(filepath.Ext(e.output))], jsonFormat)
	switch {
	case given("prefix") && e.format != headerFormat:
		return core.BadInput("--prefix", "only a header has one; add --format header")
	case (given("size") || e.AllowStale) && trialWriters[e.format] != nil:
		return core.BadInput("--format", "%s writes one run's trials, and takes neither --size nor --allow-stale", e.format)
	case e.json && e.output == "" && slices.Contains([]string{headerFormat, templateFormat, "csv"}, e.format):
		return core.BadInput("--json", "this output is not JSON; write it to a file with --output")
	}
	return nil
}

func (e *exporter) exportTrials(ctx context.Context, words []string, write func(io.Writer, core.Run) error) error {
	runs, err := e.runs(ctx, words)
	if err != nil {
		return err
	}
	if len(runs) > 1 {
		for _, run := range runs {
			e.warnf("run %d is %s on %s", run.ID, run.Name, run.Device)
		}
		return core.BadInput("--format", "%s holds the trials of one run; give the id of one of these %d", e.format, len(runs))
	}
	var text bytes.Buffer
	if err := write(&text, runs[0]); err != nil {
		return core.BadInput("", "%v", err)
	}
	return e.deliver(text.Bytes(), len(runs[0].Trials), "trial")
}

func (e *exporter) exportTable(ctx context.Context, words []string) error {
	render, err := e.renderer(ctx)
	if err != nil {
		return err
	}
	table, err := e.table(ctx, words)
	if err != nil {
		return err
	}
	text, err := render(table)
	if err != nil {
		return err
	}
	return e.deliver(text, len(table.Kernels), "kernel")
}

func (e *exporter) renderer(ctx context.Context) (func(*lookup.Table) ([]byte, error), error) {
	switch e.format {
	case jsonFormat:
		return export.JSON, nil
	case headerFormat:
		return func(table *lookup.Table) ([]byte, error) { return export.Header(table, e.prefix) }, nil
	}
	text, err := readText(e.template, export.MaxTemplateBytes)
	if err != nil {
		return nil, err
	}
	template, err := export.ParseTemplate(e.template, text)
	return func(table *lookup.Table) ([]byte, error) { return template.Render(ctx, table) }, err
}

func (e *exporter) table(ctx context.Context, words []string) (*lookup.Table, error) {
	for _, word := range words {
		if strings.EqualFold(filepath.Ext(word), ".json") {
			// Any other JSON may be a T1 file.
			if table, err := readTable(word); !errors.Is(err, lookup.ErrNotTable) {
				return e.converted(table, err, len(words))
			}
		}
	}
	selected, err := e.pick(ctx, words)
	if err == nil && len(words) == 0 {
		selected, err = e.named(ctx, export.TargetName(selected[0].Name))
	}
	if err != nil {
		return nil, err
	}
	e.History = bare(e.history())
	slices.SortStableFunc(selected, lastUsedFirst)
	// Only a fallback for several devices needs trials.
	needsTrials := slices.ContainsFunc(selected, func(run stored) bool { return run.Device != selected[0].Device })
	runs := make([]export.Run, len(selected))
	for i, run := range selected {
		runs[i] = export.Run{Run: run.Run, ByID: run.byID, Checked: run.checked, Outdated: run.outdated}
		if needsTrials {
			if runs[i].Run, err = run.load(ctx, (*cache.SQLite).Outline); err != nil {
				return nil, err
			}
		}
	}
	return export.Build(runs, e.Options)
}

// converted passes on a table that was read from a file, with the warnings of its export.
func (e *exporter) converted(table *lookup.Table, err error, words int) (*lookup.Table, error) {
	if err != nil {
		return nil, err
	} else if words > 1 || e.Size != nil || e.AllowStale || e.caches != nil {
		return nil, core.BadInput("", "a table is converted as it is: give no other run, and none of --cache, --size and --allow-stale")
	}
	for _, k := range table.Kernels {
		if i := slices.IndexFunc(k.Entries, func(entry lookup.Entry) bool { return doubtful(&entry) }); i >= 0 {
			e.warnf("%s has entries such as: %s", k.Name, export.Describe(k, &k.Entries[i]))
		}
	}
	return table, nil
}

// deliver writes the whole output at once, so that a mistake leaves an earlier file as it was.
func (e *exporter) deliver(text []byte, count int, noun string) error {
	if e.output == "" && e.json {
		return e.printJSON(json.RawMessage(text))
	} else if e.output == "" {
		_, err := e.stdout.Write(text)
		return err
	}
	if e.wouldOverwrite() {
		return core.BadInput("--output", "%s is one of the files that are read", e.output)
	}
	if err := os.WriteFile(e.output, text, 0o666); err != nil {
		return core.BadInput("--output", "%v", err)
	}
	if e.json {
		return e.printJSON(map[string]any{"output": e.output, "format": e.format, noun + "s": count})
	}
	e.printf("Wrote %s to %s.\n", report.Count(count, noun), e.output)
	return nil
}

func (e *exporter) wouldOverwrite() bool {
	output, err := os.Stat(e.output)
	return err == nil && slices.ContainsFunc(slices.AppendSeq(e.inputs, maps.Keys(e.read)), func(path string) bool {
		input, err := os.Stat(path)
		return err == nil && os.SameFile(input, output)
	})
}
