// Package cli is the tunerd command.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/report"
)

// Exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitBadInput    = 2
	exitRegression  = 3
	exitInterrupted = 130
)

var logLevels = []string{"trace", "debug", "info", "warn", "error", "off"}

// app is what all commands share.
type app struct {
	stdout   io.Writer
	style    report.Style
	progress *report.Progress
	log      hclog.Logger
	json     bool
	// running is set once the command line is accepted. An earlier error is one of usage.
	running bool
}

// shown marks an error that the user has already been told of.
type shown struct{ error }

func (s shown) Unwrap() error { return s.error }

// Main runs the command line, less the program's name, and returns the exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, style: report.StyleOf(stdout), progress: report.NewProgress(stderr)}
	ctx, stop := interruptible()
	defer stop()
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	if _, told := errors.AsType[shown](err); !told {
		a.complain(err)
	}
	_, bad := errors.AsType[*core.InputError](err)
	switch {
	case !a.running:
		fmt.Fprintf(stderr, "See '%s --help'.\n", command.CommandPath())
		return exitBadInput
	case ctx.Err() != nil:
		return exitInterrupted
	case bad:
		return exitBadInput
	case errors.Is(err, errRegression):
		return exitRegression
	}
	return exitFailed
}

// interruptible returns a context that the first signal ends. The second ends the process.
func interruptible() (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		if _, again := <-signals; again {
			os.Exit(exitInterrupted)
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
	}
}

func (a *app) complain(err error) { fmt.Fprintln(a.progress, "tunerd:", err) }

func (a *app) printJSON(document any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// printf writes text that holds the user's own.
func (a *app) printf(format string, args ...any) {
	fmt.Fprint(a.stdout, report.Clean(fmt.Sprintf(format, args...)))
}

func (a *app) rootCommand() *cobra.Command {
	root := a.runCommand()
	root.Use = "tunerd [FILE]"
	root.Short = "Find the fastest correct configuration of a kernel or a program"
	root.Long = `tunerd finds the fastest correct configuration of a CUDA, OpenCL, C, C++ or Fortran kernel,
a whole program or an operator graph, on this machine or on a cluster.

A pipeline file names what to tune, its parameters and its budget.
"tunerd FILE" is short for "tunerd run FILE".`
	root.Example = `  tunerd new pipeline kernel.cu    # draft tune.toml
  tunerd tune.toml                 # tune it
  tunerd report -o report.html     # see the last run in a browser`
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SuggestionsMinimumDistance = 2
	hideRunFlags(root)
	// Cobra's own flag would not heed --json.
	wantsVersion := root.Flags().Bool("version", false, "print the version, the commit and the versions of formats")
	root.Args = func(command *cobra.Command, args []string) error {
		if *wantsVersion {
			return nil
		}
		return fileOrCommand(command, args)
	}
	run := root.RunE
	root.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case *wantsVersion:
			return a.printVersion()
		case len(args) == 0:
			return command.Help()
		}
		return run(command, args)
	}

	var level string
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print one JSON document")
	root.PersistentFlags().StringVar(&level, "log-level", "warn", "log at this `LEVEL`: "+strings.Join(logLevels, ", "))
	complete(root, "log-level", logLevels, cobra.ShellCompDirectiveNoFileComp)
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		if !slices.Contains(logLevels, level) {
			return fmt.Errorf("--log-level is one of %s, not %q", strings.Join(logLevels, ", "), level)
		}
		a.log = hclog.New(&hclog.LoggerOptions{Name: "tunerd", Level: hclog.LevelFromString(level), Output: a.progress})
		err := command.ValidateFlagGroups()
		a.running = err == nil
		return err
	}
	addGroup(root, "Tune", a.runCommand(), a.devicesCommand(), a.workerCommand())
	addGroup(root, "Write a pipeline", a.newCommand(), a.importCommand(), a.checkCommand(), a.spaceCommand(), a.schemaCommand())
	addGroup(root, "Understand results", a.reportCommand(), a.analyzeCommand(), a.cacheCommand(), a.benchCommand())
	addGroup(root, "Ship the winner", a.exportCommand(), a.lookupCommand(), a.regressCommand())
	return root
}

// addGroup adds commands under a heading of the first help page.
func addGroup(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading + ":"})
	for _, command := range commands {
		command.GroupID = heading
	}
	root.AddCommand(commands...)
}

// fileOrCommand tells a mistyped command from a pipeline's name.
func fileOrCommand(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		if command.Flags().NFlag() > 0 {
			return errors.New("name a pipeline file or a command")
		}
		return nil
	}
	word := args[0]
	if _, err := os.Stat(word); err == nil || filepath.Ext(word) != "" || filepath.Base(word) != word {
		return oneFile(command, args)
	}
	return unknownCommand(command, word)
}

// groupCommand does nothing but hold other commands.
func groupCommand(use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, SuggestionsMinimumDistance: 2,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return unknownCommand(command, args[0])
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
}

func unknownCommand(parent *cobra.Command, word string) error {
	if near := parent.SuggestionsFor(word); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %q?", word, near[0])
	}
	return fmt.Errorf("unknown command %q", word)
}

func oneFile(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("expected one file, found %d", len(args))
	}
	return nil
}

// files completes the first argument with files of the given extensions.
func files(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

func complete(command *cobra.Command, flag string, words []string, directive cobra.ShellCompDirective) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, directive)))
}
