package report

import (
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core"
)

// Cause is a group of failed trials, with one of them as an example.
type Cause struct {
	Status core.Status `json:"status"`
	Count  int         `json:"count"`
	// Where reads "where tile is 64". It is empty if no one parameter explains them.
	Where   string `json:"where"`
	Trial   int    `json:"trial"`
	Message string `json:"message"`
	Log     string `json:"log"`
}

func causesOf(trials []core.Trial) []Cause {
	causes := []Cause{}
	for _, found := range explainFailures(trials) {
		cause := Cause{Status: found.Status, Count: found.Count, Trial: indexOf(trials, found.Example.Config) + 1}
		if found.Param != "" {
			cause.Where = "where " + cleanLine(found.Param) + " is " + valueList(found)
		}
		if failure := found.Example.Failure; failure != nil {
			cause.Message, cause.Log = cleanLine(failure.Message), CleanLog(failure.Log)
		}
		causes = append(causes, cause)
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return b.Count - a.Count })
	return causes
}

// CleanLog is [Clean] for a compiler's or program's output.
func CleanLog(log string) string { return strings.Trim(Clean(log), "\n") }

// headline reads "4 build failed where tile is 64".
func (c Cause) headline() string {
	return strings.TrimSpace(comma(c.Count) + " " + statusText(c.Status) + " " + c.Where)
}

func (c Cause) example() string { return "Trial " + comma(c.Trial) + ": " + c.Message }

// logStart returns the first lines of the log.
func (c Cause) logStart() []string {
	if c.Log == "" {
		return nil
	}
	lines := strings.Split(c.Log, "\n")
	if len(lines) > mostLogLines {
		return append(lines[:mostLogLines], "… and "+Count(len(lines)-mostLogLines, "more line"))
	}
	return lines
}
