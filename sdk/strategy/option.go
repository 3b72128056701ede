package strategy

import (
	"math"
	"strconv"
)

// FloatOption reads an option that must lie between low and high.
func FloatOption(p Problem, name string, fallback, low, high float64) (float64, error) {
	value := p.NumberOption(name, fallback)
	if value < low || value > high {
		return 0, &OptionError{name, "must be from " + decimal(low) + " to " + decimal(high) + ", not " + decimal(value)}
	}
	return value, nil
}

// IntOption reads an option that must be a whole number between low and high.
func IntOption(p Problem, name string, fallback, low, high int) (int, error) {
	value, err := FloatOption(p, name, float64(fallback), float64(low), float64(high))
	if value != math.Trunc(value) {
		return 0, &OptionError{name, "must be a whole number, not " + decimal(value)}
	}
	return int(value), err
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'g', 10, 64) }
