package cli

import (
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/scaffold"
)

func (a *app) newCommand() *cobra.Command {
	parent := groupCommand("new", "Start a strategy, an executor or a pipeline")
	parent.AddCommand(a.newProjectCommand(scaffold.Strategy), a.newProjectCommand(scaffold.Executor), a.newPipelineCommand())
	return parent
}

func (a *app) newProjectCommand(kind string) *cobra.Command {
	kits := scaffold.Kits(kind)
	var langs []string
	var table strings.Builder
	for _, kit := range kits {
		langs = append(langs, kit.Lang)
		fmt.Fprintf(&table, "\n  %-15s %s; needs %s", kit.Lang, kit.About, kit.Needs)
	}
	var lang string
	command := &cobra.Command{
		Use:     kind + " --lang LANG DIR",
		Short:   "Write a working " + kind + " to make your own",
		Long:    "Write a working " + kind + " into DIR, with a copy of its SDK. No file is overwritten.\n" + table.String(),
		Example: "  tunerd new " + kind + " --lang go mine",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return fmt.Errorf("name one folder for the %s", kind)
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(_ *cobra.Command, args []string) error {
			i := slices.Index(langs, strings.ToLower(lang))
			if i < 0 {
				return core.BadInput("", "give --lang one of %s", strings.Join(langs, ", "))
			}
			return a.writeProject(kits[i], args[0])
		},
	}
	command.Flags().StringVar(&lang, "lang", "", "write it in `LANG`: "+strings.Join(langs, ", "))
	complete(command, "lang", langs, cobra.ShellCompDirectiveNoFileComp)
	return command
}

func (a *app) writeProject(kit scaffold.Kit, dir string) error {
	names, err := kit.Write(dir)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"dir": dir, "files": names})
	}
	a.printf("Wrote %s: %s. It needs make and %s.\n\n  cd %s\n", dir, kit.About, kit.Needs, shellescape.Quote(dir))
	for _, step := range kit.Next {
		a.printf("  %s\n", step)
	}
	a.printf("\nIts README.md says what to change.\n")
	return nil
}
