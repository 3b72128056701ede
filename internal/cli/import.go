package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/formats"
	"github.com/tunerd/tunerd/internal/formats/t1"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/pipeline"
)

type importFlags struct{ output, cache, name, metric string }

func (a *app) importCommand() *cobra.Command {
	var given importFlags
	command := &cobra.Command{
		Use:   "import FILE...",
		Short: "Convert a T1 file, or take another tuner's results as hints",
		Long: `Convert a T1 file to a pipeline, or take another tuner's results as hints.

A T1 file becomes a .toml file beside it. No file is overwritten.

Kernel Tuner caches and T4 files go into the cache. They steer every later search
for a kernel of that name, and are never reported as its results.`,
		Example: `  tunerd import gemm.json -o tune.toml
  tunerd import A100.json.gz MI250X.json.gz
  tunerd import results_T4.json --name convolution_kernel`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: files("json", "gz"),
		RunE: func(command *cobra.Command, args []string) error {
			inputs := slices.ContainsFunc(args, isT1)
			for flag, forInputs := range map[string]bool{"output": true, "name": false, "metric": false} {
				if command.Flags().Changed(flag) && forInputs != inputs {
					return core.BadInput("--"+flag, "it does not apply to %s", map[bool]string{true: "a T1 file", false: "a file of results"}[inputs])
				}
			}
			switch {
			case !inputs:
				return a.importResults(command.Context(), args, given)
			case len(args) > 1:
				return core.BadInput("", "a T1 file is imported by itself")
			}
			return a.importT1(args[0], cmp.Or(given.output, strings.TrimSuffix(args[0], ".json")+".toml"))
		},
	}
	flags := command.Flags()
	flags.StringVarP(&given.output, "output", "o", "", "write a T1 file's pipeline to `FILE`, or print it for -")
	flags.StringVar(&given.cache, "cache", "", "keep results in the SQLite file `PATH` (default: the one in the user's cache folder)")
	flags.StringVar(&given.name, "name", "", "take results as hints for the kernel or program `NAME` (default: the one that the file names)")
	flags.StringVar(&given.metric, "metric", formats.TimeMetric, "rank results by the metric `NAME`, for jobs with that objective")
	return command
}

// isT1 leaves a file that cannot be read for the reader of results to explain.
func isT1(path string) bool {
	const mostBytes = 1 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, mostBytes))
	return t1.Is(start)
}

// load reads a pipeline or a T1 file, and says what of the latter is not honoured.
func (a *app) load(path string, options pipeline.Options) (*pipeline.Pipeline, error) {
	p, err := pipeline.Load(path, options)
	if err == nil {
		a.note(p.Notes())
	}
	return p, err
}

func (a *app) note(notes []string) {
	for _, note := range notes {
		fmt.Fprintln(a.progress, "note:", report.Clean(note))
	}
}

func (a *app) importT1(path, output string) error {
	text, remarks, complete, err := pipeline.ConvertT1(path, output)
	if err != nil {
		return err
	}
	document := map[string]any{"notes": append([]string{}, remarks...), "complete": complete}
	if output == "-" {
		document["pipeline"] = text
	} else if document["file"], err = output, createFile(output, text); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(document)
	}
	switch a.note(remarks); {
	case output == "-":
		a.printf("%s", text)
	case complete:
		a.printf("Wrote %s. Tune it with:\n\n  tunerd run %s\n", output, shellescape.Quote(output))
	default:
		a.printf("Wrote %s. It is not yet the same job: see its lines marked \"TO DO\".\n", output)
	}
	return nil
}

// createFile writes a new file whole, or not at all.
func createFile(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return core.BadInput("", "%s is already there, and was left as it is; name another file with --output", path)
	} else if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// imported is the JSON of one file of results.
type imported struct {
	File   string `json:"file"`
	Run    int64  `json:"run"`
	Name   string `json:"name"`
	Device string `json:"device"`
	Trials int    `json:"trials"`
	// Added is false if the cache held the file already.
	Added bool `json:"added"`
}

func (a *app) importResults(ctx context.Context, paths []string, given importFlags) error {
	var all []imported
	for _, path := range paths {
		one, err := a.importRecording(ctx, path, given)
		if err != nil {
			return err
		}
		switch all = append(all, one); {
		case a.json:
		case one.Added:
			a.printf("%s: %s on %s are now hints for %s, as run %d.\n", path, report.Count(one.Trials, "trial"), one.Device, one.Name, one.Run)
		default:
			a.printf("%s: already imported, as run %d.\n", path, one.Run)
		}
	}
	if a.json {
		return a.printJSON(map[string]any{"imported": all})
	}
	return nil
}

func (a *app) importRecording(ctx context.Context, path string, given importFlags) (imported, error) {
	recording, err := formats.Read(path)
	if err != nil {
		return imported{}, core.BadInput("", "%v", err)
	}
	one := imported{File: path, Name: cmp.Or(given.name, recording.Kernel), Device: cmp.Or(recording.Device, replay.Stem(filepath.Base(path)))}
	if one.Name == "" {
		return one, core.BadInput("", "%s does not name its kernel; give --name, as in a pipeline's [kernel]", path)
	}
	worked := false
	for trial := range recording.Trials(given.metric) {
		one.Trials, worked = one.Trials+1, worked || trial.Value != nil
	}
	if metrics := append([]string{formats.TimeMetric}, recording.Metrics...); !slices.Contains(metrics, given.metric) {
		return one, core.BadInput("--metric", "%s has no %q; it has %s", path, given.metric, strings.Join(metrics, ", "))
	} else if !worked {
		return one, core.BadInput("", "%s: no configuration in it worked, so it can give no hints", path)
	}
	if recording.Unclosed {
		a.note([]string{path + " is from an interrupted run; its whole entries are read"})
	}
	store, err := pipeline.OpenCache(ctx, given.cache)
	if err != nil {
		return one, err
	}
	info := core.ImportedRun(one.Name, given.metric, recording.Digest)
	info.Device = core.ImportedExecutor + "/" + one.Device
	one.Run, one.Added, err = store.Import(ctx, info, recording.Trials(given.metric))
	return one, errors.Join(err, store.Close())
}
