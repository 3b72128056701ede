package report

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/core/space"
)

// figure gives four significant digits, with an exponent only for extremes.
func figure(x float64) string {
	size := math.Abs(x)
	switch {
	case x == math.Trunc(x) && size < 1e12 || size >= 1000 && size < 1e12:
		return humanize.Comma(int64(math.Round(x)))
	case size >= 1e-3 && size < 1000:
		return strconv.FormatFloat(x, 'f', 3-int(math.Floor(math.Log10(size))), 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// objective is the expression that values are of.
type objective string

func (o objective) isTime() bool { return o == "" || o == "time" }

// scale returns the factor and unit that suit a value.
func (o objective) scale(value float64) (float64, string) {
	switch {
	case !o.isTime() && o != buildTime && !strings.HasSuffix(string(o), ": time"):
		return 1, ""
	case value < 1:
		return 1000, " µs"
	case value < 1000:
		return 1, " ms"
	}
	return 0.001, " s"
}

func (o objective) value(value float64) string {
	factor, unit := o.scale(value)
	return figure(value*factor) + unit
}

// named is value with the objective's name, where no unit says it.
func (o objective) named(value float64) string {
	if o.isTime() {
		return o.value(value)
	}
	return cleanLine(string(o)) + " = " + o.value(value)
}

func (o objective) interval(value float64, ends [2]float64) string {
	factor, unit := o.scale(value)
	return figure(ends[0]*factor) + " to " + figure(ends[1]*factor) + unit
}

func seconds(s float64) string {
	switch {
	case s < 0.9995:
		return fmt.Sprintf("%.0f ms", s*1000)
	case s < 59.95:
		return fmt.Sprintf("%.1f s", s)
	}
	return clock(time.Duration(s * float64(time.Second)))
}

func clock(d time.Duration) string { return max(0, d).Round(time.Second).String() }

func times(ratio float64) string { return fmt.Sprintf("%.2f×", ratio) }

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func comma(n int) string { return humanize.Comma(int64(n)) }

// Count writes a number with its noun, as in "1 trial" and "1,024 trials".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return comma(n) + " " + noun
}

func bigCount(n *big.Int) string {
	if n.IsInt64() && n.Int64() < 1e15 {
		return humanize.Comma(n.Int64())
	}
	return new(big.Float).SetInt(n).Text('e', 2)
}

// SpaceSize says how many configurations a space has.
func SpaceSize(size space.Size) string {
	text := bigCount(size.Valid) + " configurations"
	if size.Valid.Cmp(big.NewInt(1)) == 0 {
		text = "1 configuration"
	}
	if size.Estimated {
		text = "an estimated " + text
	}
	if size.Valid.Cmp(size.Cartesian) != 0 {
		text += " (" + bigCount(size.Cartesian) + " before constraints)"
	}
	return text
}

func configText(config space.Config) string {
	if len(config.Names) == 0 {
		return "(no parameters)"
	}
	return cleanLine(config.String())
}

// flags gives a configuration as compiler flags, ready for a shell.
func flags(config space.Config) string {
	if len(config.Names) == 0 {
		return configText(config)
	}
	words := make([]string, len(config.Names))
	for i, name := range config.Names {
		words[i] = "-D" + name + "=" + config.Values[i].Macro()
	}
	return cleanLine(shellescape.QuoteCommand(words))
}

var statuses = []core.Status{
	core.StatusOK, statusOutrun, core.StatusOverLimit, core.StatusBuildFailed, core.StatusRunFailed, core.StatusTimeout, core.StatusWrongResult,
}

// statusOutrun is shown for a run that was stopped because it could not win. That is no error.
const statusOutrun core.Status = "stopped_early"

// ShownStatus is a trial's status as people are told it.
func ShownStatus(trial *core.Trial) core.Status {
	if trial.Failure != nil && trial.Failure.Outrun {
		return statusOutrun
	}
	return trial.Status
}

// failed reports whether something went wrong in a trial.
func failed(trial core.Trial) bool { return trial.Failure != nil && !trial.Failure.Outrun }

// verdict is a trial's status, in words and colour.
func (s Style) verdict(trial core.Trial) string {
	status := ShownStatus(&trial)
	return s.status(status, statusText(status))
}

func statusText(status core.Status) string { return strings.ReplaceAll(string(status), "_", " ") }

func (s Style) status(status core.Status, text string) string {
	switch status {
	case core.StatusOK:
		return s.good(text)
	case statusOutrun:
		return text
	case core.StatusOverLimit:
		return s.warning(text)
	}
	return s.bad(text)
}

// tally counts trials.
type tally struct {
	byStatus                     map[core.Status]int
	total, cached, reused, unmet int
}

func (t *tally) add(trial core.Trial) {
	if t.byStatus == nil {
		t.byStatus = map[core.Status]int{}
	}
	t.byStatus[ShownStatus(&trial)]++
	t.total++
	if trial.Cached {
		t.cached++
	} else if trial.Reused {
		t.reused++
	}
	if trial.Unmet != "" {
		t.unmet++
	}
}

func (t *tally) text(style Style) string {
	var parts []string
	for _, status := range statuses {
		if n := t.byStatus[status]; n > 0 {
			parts = append(parts, style.status(status, comma(n)+" "+statusText(status)))
		}
	}
	return strings.Join(parts, ", ")
}

// notes says what else is known of some of the trials.
func (t *tally) notes() []string {
	var notes []string
	note := func(n int, text string) {
		if n > 0 {
			notes = append(notes, comma(n)+" "+text)
		}
	}
	note(t.unmet, "short of a requirement")
	note(t.cached, "from the cache")
	note(t.reused, "with the same code as another")
	return notes
}
