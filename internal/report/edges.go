package report

import (
	"math"

	"github.com/tunerd/tunerd/core/space"
)

// edges names the winner's values that lie at an end of their range, beyond which
// a better one may be. Two values are a switch, and below 0 or 1 there is seldom anything.
func edges(sp *space.Space, winner space.Config) []string {
	var found []string
	for i, axis := range sp.Axes() {
		value, _ := winner.Get(axis.Name)
		number, isNumber := value.Float()
		if !isNumber || axis.Count <= 2 {
			continue
		}
		least, most := bounds(sp, i, axis)
		switch setting := cleanLine(axis.Name + "=" + value.String()); {
		case number == most:
			found = append(found, setting+" is the largest offered")
		case number == least && least != 0 && least != 1:
			found = append(found, setting+" is the smallest offered")
		}
	}
	return fill(found)
}

func bounds(sp *space.Space, index int, axis space.Axis) (least, most float64) {
	stride := int64(1)
	if axis.Kind == space.AxisRange {
		stride = axis.Count - 1 // A range is in order, and may be vast.
	}
	least, most = math.Inf(1), math.Inf(-1)
	for step := range (axis.Count-1)/stride + 1 {
		if number, ok := sp.Value(index, step*stride).Float(); ok {
			least, most = min(least, number), max(most, number)
		}
	}
	return least, most
}
