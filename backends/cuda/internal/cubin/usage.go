package cubin

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Usage is what a kernel takes of a multiprocessor.
type Usage struct {
	Registers int64
	// SpillBytes counts spill stores and loads.
	SpillBytes   int64
	StaticShared int64
}

var (
	registers   = regexp.MustCompile(`Used (\d+) registers`)
	spillStores = regexp.MustCompile(`(\d+) bytes spill stores`)
	spillLoads  = regexp.MustCompile(`(\d+) bytes spill loads`)
	shared      = regexp.MustCompile(`(\d+) bytes smem`)
)

// ReadUsage finds a kernel's figures in what `ptxas -v` printed. Spills are
// nowhere else, and the cubin's shared memory includes the driver's own.
func ReadUsage(log, kernel string) (Usage, error) {
	const heading = "Compiling entry function '"
	_, report, _ := strings.Cut(log, heading+kernel+"'")
	report, _, _ = strings.Cut(report, heading)
	if !registers.MatchString(report) {
		return Usage{}, fmt.Errorf("the assembler did not report the registers of %s", kernel)
	}
	// Functions that were not inlined are listed under the kernel that calls them.
	sum := func(figure *regexp.Regexp) (total int64) {
		for _, number := range numbers(figure, report) {
			total += number
		}
		return total
	}
	return Usage{Registers: sum(registers), SpillBytes: sum(spillStores) + sum(spillLoads), StaticShared: sum(shared)}, nil
}

// LargestShared returns the most static shared memory that any kernel in a log has.
func LargestShared(log string) int64 { return slices.Max(append(numbers(shared, log), 0)) }

func numbers(figure *regexp.Regexp, text string) (found []int64) {
	for _, match := range figure.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.ParseInt(match[1], 10, 64)
		found = append(found, number)
	}
	return found
}
