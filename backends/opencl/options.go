package opencl

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/backends/kernel"
)

// options are what a driver is told beside the source.
type options struct {
	text string
	// aliases holds pairs of a link's name and the include folder that it stands for.
	aliases []string
}

// sourceOptions must be called in the unit's folder. Options are one string, which
// PoCL splits at spaces even within quotes, so such a folder is reached by a link.
func sourceOptions(unit kernel.Unit) (options, error) {
	words, aliases := []string{"-cl-kernel-arg-info"}, []string{}
	for _, folder := range unit.Include {
		if strings.ContainsAny(folder, " \t\n\"'\\") {
			alias := url.PathEscape(folder)
			if err := os.Symlink(folder, alias); err != nil && !errors.Is(err, fs.ErrExist) {
				return options{}, err
			}
			aliases, folder = append(aliases, alias+"/", folder+"/"), alias
		}
		words = append(words, "-I", folder)
	}
	return options{text: strings.Join(append(words, unit.Flags...), " "), aliases: aliases}, nil
}

// binaryOptions leaves out macros and folders, which would set equal binaries apart.
func binaryOptions(flags []string) string {
	words := strings.Fields(strings.Join(flags, " "))
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, "-cl-") }), " ")
}

// unalias puts the user's folders back in a build's log.
func (o options) unalias(log string) string { return strings.NewReplacer(o.aliases...).Replace(log) }
