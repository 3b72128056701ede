package cli

import (
	"context"
	"errors"
	"math/big"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/report"
	"github.com/tunerd/tunerd/pipeline"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/strategies/wasm"
)

// spaceSize is the JSON of one job's space.
type spaceSize struct {
	Name      string   `json:"name,omitempty"`
	Cartesian *big.Int `json:"cartesian"`
	Valid     *big.Int `json:"valid"`
	Estimated bool     `json:"estimated,omitempty"`
	// Jobs is set for a matrix, whose first job the other fields are of.
	Jobs []spaceSize `json:"jobs,omitempty"`
}

func (a *app) spaceCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "space FILE",
		Short: "Count a pipeline's configurations",
		Long: `Count a pipeline's configurations, before and after its constraints.

It needs no device and no source. A space too large to list gets an estimate.`,
		Example:           "  tunerd space tune.toml --json",
		Args:              oneFile,
		ValidArgsFunction: files("toml", "json"),
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := a.load(args[0], pipeline.Options{Log: a.log})
			if err != nil {
				return err
			}
			if !a.json {
				a.printSpaces(p, "")
				return nil
			}
			sizes := sizesOf(p)
			first := sizes[0]
			if first.Name = ""; len(sizes) > 1 {
				first.Jobs = sizes
			}
			return a.printJSON(first)
		},
	}
}

func sizesOf(p *pipeline.Pipeline) []spaceSize {
	sizes := make([]spaceSize, len(p.Plans))
	for i, plan := range p.Plans {
		size := plan.Space.Size()
		sizes[i] = spaceSize{Name: plan.Name, Cartesian: size.Cartesian, Valid: size.Valid, Estimated: size.Estimated}
	}
	return sizes
}

func (a *app) printSpaces(p *pipeline.Pipeline, indent string) {
	for _, plan := range p.Plans {
		name := plan.Name
		if name != "" {
			name += ": "
		}
		if plan.IsGraph() {
			a.printf("%s%s%s; each kernel's space comes from the device\n", indent, name, report.Count(plan.GraphSize(), "operator"))
			continue
		}
		a.printf("%s%s%s, %s\n", indent, name, report.Count(len(plan.Space.Names()), "parameter"), report.SpaceSize(plan.Space.Size()))
	}
}

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check FILE",
		Short: "Validate a pipeline or a .wasm strategy, without tuning",
		Long: `Validate a pipeline or a .wasm strategy, without tuning.

It needs no device, compiles no kernel and runs no setup command. A strategy is
tried on awkward spaces, with made-up outcomes.`,
		Example: `  tunerd check tune.toml
  tunerd check mine.wasm`,
		Args:              oneFile,
		ValidArgsFunction: files("toml", "json", "wasm"),
		RunE: func(command *cobra.Command, args []string) error {
			if filepath.Ext(args[0]) == ".wasm" {
				return a.checkStrategy(command.Context(), args[0])
			}
			return a.checkPipeline(command.Context(), args[0])
		},
	}
}

func (a *app) checkPipeline(ctx context.Context, path string) error {
	p, err := a.load(path, pipeline.Options{Log: a.log})
	if err != nil {
		return err
	}
	if err := p.Check(ctx); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"ok": true, "jobs": sizesOf(p)})
	}
	a.printf("%s: ok\n", path)
	a.printSpaces(p, "  ")
	if p.Plans[0].HasSetup() {
		a.printf("  setup was not run, so the sources and data files were not read\n")
	}
	return nil
}

func (a *app) checkStrategy(ctx context.Context, path string) error {
	host, err := plugins.NewHost(a.log)
	if err != nil {
		return err
	}
	defer host.Close()
	verdicts, err := wasm.Check(ctx, host, path)
	if input, ok := errors.AsType[*core.InputError](err); ok && input.Key == "search.strategy" {
		return core.BadInput("", "%s", input.Cause) // there is no pipeline to have that key
	} else if err != nil {
		return err
	}
	failed := slices.IndexFunc(verdicts, func(v wasm.Verdict) bool { return v.Error != "" })
	if a.json {
		err = a.printJSON(map[string]any{"ok": failed < 0, "cases": verdicts})
	} else {
		a.printVerdicts(verdicts)
	}
	if failed >= 0 {
		return core.BadInput("", "%s, in the case %q: %s", path, verdicts[failed].Case, verdicts[failed].Error)
	} else if !a.json {
		a.printf("%s: ok\n", path)
	}
	return err
}

func (a *app) printVerdicts(verdicts []wasm.Verdict) {
	for _, verdict := range verdicts {
		word, remarks := "ok", verdict.Warnings
		if verdict.Error != "" {
			word, remarks = "FAILED", append([]string{verdict.Error}, remarks...)
		} else if len(remarks) > 0 {
			word = "warning"
		}
		a.printf("%-8s %-12s %s\n", word, verdict.Case, verdict.About)
		for _, remark := range remarks {
			a.printf("%-8s %s\n", "", remark)
		}
	}
}

func (a *app) devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List executors and their devices",
		Long: `List the executors and their devices, or what to install for each.

After the built-in ones come the programs named tunerd-executor-NAME on PATH.

The numbers are those that "device" in a pipeline's [executor] takes.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			inventories, err := pipeline.Devices(command.Context(), a.log)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]any{"executors": inventories})
			}
			for _, found := range inventories {
				report.Devices(a.stdout, a.style, found.Executor, found.Devices, found.Error, found.Remedy)
			}
			return nil
		},
	}
}
