package cli

import (
	"cmp"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/draft"
)

func (a *app) newPipelineCommand() *cobra.Command {
	var name, output string
	command := &cobra.Command{
		Use:   "pipeline SOURCE",
		Short: "Draft a pipeline from a kernel's signature",
		Long: `Draft a commented pipeline for a kernel in a .cu, .cl, .c or .cpp file.

Each guess is marked "` + draft.Marker + `". No file is overwritten.`,
		Example:           "  tunerd new pipeline kernel.cu\n  tunerd new pipeline blas.cl --name gemm -o gemm.toml",
		Args:              oneFile,
		ValidArgsFunction: files("cu", "cl", "c", "cpp"),
		RunE: func(_ *cobra.Command, args []string) error {
			folder, _ := filepath.Split(args[0])
			return a.writeDraft(args[0], name, cmp.Or(output, folder+"tune.toml"))
		},
	}
	command.Flags().StringVar(&name, "name", "", "draft the kernel with this `NAME`, if there are several")
	command.Flags().StringVarP(&output, "output", "o", "", "write to `FILE`, not to tune.toml beside the source")
	return command
}

func (a *app) writeDraft(source, name, output string) error {
	from, fromErr := realFolder(output)
	to, toErr := realFolder(source)
	if err := cmp.Or(toErr, fromErr); err != nil {
		return core.BadInput("", "%v", err)
	}
	link, _ := filepath.Rel(from, filepath.Join(to, filepath.Base(source))) // Both are absolute.
	drafted, err := draft.Pipeline(draft.Request{Source: source, Link: link, Name: name})
	if err != nil {
		return err
	}
	if err := createFile(output, drafted.Text); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(map[string]any{"file": output, "kernel": drafted.Kernel, "guesses": drafted.Guesses})
	}
	a.printf("Wrote %s for %s. Check its %d lines marked %q, and then:\n\n  tunerd run %s\n",
		output, drafted.Kernel, drafted.Guesses, draft.Marker, shellescape.Quote(output))
	return nil
}

// realFolder returns a file's folder without links, as a pipeline's paths start from it.
func realFolder(path string) (string, error) {
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(folder)
}
