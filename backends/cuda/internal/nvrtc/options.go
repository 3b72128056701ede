package nvrtc

import (
	"slices"
	"strings"

	"github.com/tunerd/tunerd/internal/lazy"
)

var (
	// needless matches nvcc's flags that NVRTC refuses, though they ask for what it
	// does anyway or concern the host's compiler.
	needless = lazy.Regexp(`^(-O\d?|-g|-W(all|extra)|--?(expt-)?(relaxed-constexpr|extended-lambda)|` +
		`(--optimize|-Xcompiler|--compiler-options|-ccbin|--compiler-bindir)=.*)$`)
	// takesValue lists flags whose value NVRTC wants after "=", or that are dropped with it.
	takesValue = []string{"-std", "--std", "-Xptxas", "--ptxas-options", "--optimize", "-Xcompiler", "--compiler-options", "-ccbin", "--compiler-bindir"}
)

// options turns flags written for nvcc into NVRTC's, and adds the toolkit's headers.
func (c *Compiler) options(flags []string) []string {
	var options []string
	for i := 0; i < len(flags); i++ {
		flag := flags[i]
		if slices.Contains(takesValue, flag) && i+1 < len(flags) {
			i++
			flag += "=" + flags[i]
		} else if name, value, ok := strings.Cut(flag, " "); ok && slices.Contains(takesValue, name) {
			flag = name + "=" + value
		}
		if !needless().MatchString(flag) {
			options = append(options, flag)
		}
	}
	// Under nvcc, plain constexpr and inline helpers may sit beside a kernel, and
	// INFINITY and INT_MAX need no #include.
	options = append(options, "--device-as-default-execution-space", "--pre-include=math.h")
	if c.Major > 12 || c.Minor >= 9 {
		// The cache would start the driver, and a hit would lose the assembler's report.
		options = append(options, "--no-cache")
	}
	for _, folder := range c.Include {
		options = append(options, "-I"+folder)
	}
	return options
}
