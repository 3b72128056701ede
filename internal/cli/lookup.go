package cli

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/export"
	"github.com/tunerd/tunerd/sdk/lookup"
)

const maxTableBytes = 64 << 20

func (a *app) lookupCommand() *cobra.Command {
	var device string
	var size []string
	command := &cobra.Command{
		Use:   "lookup TABLE [KERNEL]",
		Short: "Pick a configuration from an exported table",
		Long: `Pick a configuration from a JSON table that "tunerd export" wrote. The first
pattern that matches the device wins, and among its entries that of the nearest
size. KERNEL may be left out if the table has only one.`,
		Example: `  tunerd lookup tuned.json --device "cuda/sm_75/Tesla T4" --size 1000
  tunerd lookup tuned.json matmul --device cuda/sm_90 --size M=64,N=4096,K=4096 --json`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: files("json"),
		RunE: func(command *cobra.Command, args []string) error {
			if !command.Flags().Changed("device") {
				return core.BadInput("--device", "give a device as `tunerd devices` names it, or \"\" for the last fallback")
			}
			return a.lookup(args[0], args[1:], device, size)
		},
	}
	command.Flags().StringVar(&device, "device", "", "look up for the device `LABEL`, as \"tunerd devices\" names it")
	command.Flags().StringSliceVar(&size, "size", nil, "look up for the size `64,4096`, or M=64,N=4096")
	return command
}

func (a *app) lookup(path string, name []string, device string, words []string) error {
	table, err := readTable(path)
	if err != nil {
		return err
	}
	var names []string
	for _, k := range table.Kernels {
		names = append(names, k.Name)
	}
	if len(name) == 0 {
		name = names
	}
	i := slices.Index(names, name[0])
	if i < 0 || len(name) > 1 {
		return core.BadInput(path, "name one of its kernels: %s", quotedList(names))
	}
	k := table.Kernels[i]
	size, err := readSize(k, words)
	if err != nil {
		return err
	}
	entry, err := table.Find(k.Name, device, size...)
	if err != nil {
		return err
	}
	if doubtful(entry) {
		a.warnf("the entry is for %s", export.Describe(k, entry))
	}
	if a.json {
		return a.printJSON(entry)
	}
	a.printf("%s\n", export.Config(entry))
	return nil
}

func doubtful(entry *lookup.Entry) bool { return !entry.Verified || entry.Stale }

func quotedList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

// readSize takes numbers in the order of the dimensions, or by name.
func readSize(k *lookup.Kernel, words []string) ([]int64, error) {
	size, given := make([]int64, len(k.Dimensions)), map[int]bool{}
	for d, word := range words {
		if name, number, named := strings.Cut(word, "="); named {
			d, word = slices.Index(k.Dimensions, strings.TrimSpace(name)), number
		}
		n, err := strconv.ParseInt(strings.TrimSpace(word), 10, 64)
		if err != nil {
			return nil, core.BadInput("--size", "%q is not an integer of 64 bits", word)
		}
		if d >= 0 && d < len(size) {
			size[d], given[d] = n, true
		}
	}
	if len(size) > 0 && (len(words) != len(size) || len(given) != len(size)) {
		return nil, core.BadInput("--size", "%q takes one number for each of %s", k.Name, quotedList(k.Dimensions))
	}
	return size, nil
}

func readTable(path string) (*lookup.Table, error) {
	text, err := readText(path, maxTableBytes)
	if err != nil {
		return nil, err
	}
	table, err := lookup.Parse(text)
	if err != nil {
		return nil, badFile{&core.InputError{Key: path, Cause: err.Error()}, err}
	}
	return table, nil
}

// badFile is bad input that keeps its cause.
type badFile struct {
	*core.InputError
	cause error
}

func (b badFile) Unwrap() []error { return []error{b.InputError, b.cause} }

func readText(path string, limit int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, core.BadInput("", "%v", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	switch {
	case err != nil:
		return nil, core.BadInput("", "%v", err)
	case len(text) > limit:
		return nil, core.BadInput(path, "the file may be at most %s", humanize.IBytes(uint64(limit)))
	case bytes.IndexByte(text, 0) >= 0:
		return nil, core.BadInput(path, "the file is not text in UTF-8")
	}
	return text, nil
}
