package nsight

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tunerd/tunerd/internal/lazy"
)

// reading is a counter as it was printed.
type reading struct {
	name, text string
	// scale brings it to seconds, bytes, hertz or a share of 1.
	scale float64
}

var (
	seconds = map[string]float64{
		"ns": 1e-9, "nsecond": 1e-9, "us": 1e-6, "usecond": 1e-6, "ms": 1e-3, "msecond": 1e-3,
	}
	prefixes = map[string]float64{"K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
)

// scaleOf reads a unit such as "%", "usecond" or "Gbyte/s".
func scaleOf(unit string) float64 {
	unit = strings.TrimSpace(unit)
	if over, under, found := strings.Cut(unit, "/"); found {
		under, _, _ = strings.Cut(under, "/")
		return scaleOf(over) / scaleOf(under)
	}
	switch {
	case unit == "%":
		return 0.01
	case seconds[unit] > 0:
		return seconds[unit]
	case len(unit) > 1 && prefixes[unit[:1]] > 0:
		return prefixes[unit[:1]]
	}
	return 1
}

// Numbers follow the locale of the machine that printed them. A style makes them plain.
var (
	decimalPoint = strings.NewReplacer(",", "", "'", "", "’", "", " ", "", "\u00a0", "", "\u202f", "")
	decimalComma = strings.NewReplacer(",", ".", ".", "", "'", "", "’", "", " ", "", "\u00a0", "", "\u202f", "")

	// These match what can have only that decimal mark, and then what can have either.
	surelyPoint = lazy.Regexp(surely(`\.`, ","))
	surelyComma = lazy.Regexp(surely(",", `\.`))
	eitherPoint = lazy.Regexp(`^[1-9]\d{0,2}\.\d{3}$`)
)

// surely matches a mark that no group of thousands could have, or the other mark in one.
func surely(mark, other string) string {
	return fmt.Sprintf(`%[1]s(\d{1,2}|\d{4,}|\d+[eE][-+]?\d+)$|(^0|\d{4})%[1]s\d+$|%[2]s\d{3}[.,]\d`, mark, other)
}

// styleOf judges by all the numbers of a file, since "1,420" alone could be either.
func styleOf(launches []*Launch) (*strings.Replacer, error) {
	var point, comma, either string
	for _, l := range launches {
		for _, r := range l.readings {
			points, commas := strings.Count(r.text, "."), strings.Count(r.text, ",")
			if point == "" && (points > 0 || commas > 1) && surelyPoint().MatchString(r.text) {
				point = r.text
			} else if point == "" && either == "" && points == 1 && eitherPoint().MatchString(r.text) {
				either = r.text
			}
			if comma == "" && (commas > 0 || points > 1) && surelyComma().MatchString(r.text) {
				comma = r.text
			}
		}
	}
	const remedy = `export it again with LC_ALL=C, and do not save it from a spreadsheet`
	switch {
	case point != "" && comma != "":
		return nil, fmt.Errorf("it mixes two ways to write numbers: a point marks decimals in %.40q, and cannot in %.40q; %s", point, comma, remedy)
	case comma != "":
		return decimalComma, nil
	case point == "" && either != "":
		return nil, fmt.Errorf("no number in it tells whether the point in %q marks decimals or thousands; %s", either, remedy)
	}
	return decimalPoint, nil
}

// largest is above any real count, and keeps products and sums finite.
const largest = 1e30

// value is NaN for "n/a", and for all else that no counter could be.
func (r reading) value(style *strings.Replacer) float64 {
	x, err := strconv.ParseFloat(style.Replace(r.text), 64)
	if x *= r.scale; err != nil || x < 0 || x > largest {
		return math.NaN()
	}
	return x
}
