package nsight

import (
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
	// surelyDecimalComma matches what cannot be a number with a decimal point.
	surelyDecimalComma = lazy.Regexp(`,(\d{1,2}|\d{4,})$|\.\d{3}[.,]\d`)
)

// styleOf judges by all the numbers of a file, since "1,420" alone could be either.
func styleOf(launches []*Launch) *strings.Replacer {
	for _, l := range launches {
		for _, r := range l.readings {
			if (strings.Contains(r.text, ",") || strings.Count(r.text, ".") > 1) && surelyDecimalComma().MatchString(r.text) {
				return decimalComma
			}
		}
	}
	return decimalPoint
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
