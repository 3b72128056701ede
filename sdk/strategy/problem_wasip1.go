package strategy

import (
	"iter"
	"math"
	"strconv"
	"unsafe"
)

// imported is the [Problem] that the host's functions describe.
type imported struct {
	width int
	axes  []Axis
}

func newImported() *imported {
	p := &imported{width: int(hostWidth())}
	for axis := range hostAxisCount() {
		name, _ := readText(func(out *byte, capacity int32) int32 { return hostAxisName(axis, out, capacity) })
		p.axes = append(p.axes, Axis{name, Kind(hostAxisKind(axis)), int(hostAxisSlot(axis)), hostAxisSize(axis)})
	}
	return p
}

func (p *imported) Axes() []Axis       { return p.axes }
func (p *imported) Width() int         { return p.width }
func (p *imported) Uint64() uint64     { return hostRandom() }
func (p *imported) MaxTrials() int     { return int(hostMaxTrials()) }
func (p *imported) Parallel() int      { return int(hostParallel()) }
func (p *imported) Size() float64      { return hostSize() }
func (p *imported) Len() int           { return int(hostRowCount()) }
func (p *imported) Log(message string) { hostLog(message) }

func (p *imported) Number(axis int, index int64) float64 { return hostValueNumber(int32(axis), index) }

func (p *imported) Text(axis int, index int64) string {
	text, _ := readText(func(out *byte, capacity int32) int32 { return hostValueText(int32(axis), index, out, capacity) })
	return text
}

func (p *imported) Rows(first, count int) []Point {
	count = max(0, min(count, p.Len()-first))
	return p.readPoints(count, func(out *int64) int32 { return hostRows(int32(first), int32(count), out) })
}

func (p *imported) Index(point Point) int {
	if len(point) != p.width {
		return -1
	}
	return int(hostRowIndex(p.address(point)))
}

func (p *imported) Valid(point Point) bool {
	return len(point) == p.width && hostValid(p.address(point)) != 0
}

func (p *imported) Neighbours(point Point, most int) []Point {
	return p.readPoints(most, func(out *int64) int32 { return hostNeighbours(p.address(point), int32(most), out) })
}

func (p *imported) Sample() (Point, bool) { return p.readPoint(hostSample) }
func (p *imported) First() (Point, bool)  { return p.readPoint(hostFirst) }

func (p *imported) Next(point Point) (Point, bool) {
	return p.readPoint(func(out *int64) int32 { return hostNext(p.address(point), out) })
}

func (p *imported) NumberOption(name string, fallback float64) float64 {
	return hostOptionNumber(name, fallback)
}

func (p *imported) TextOption(name string) (string, bool) {
	return readText(func(out *byte, capacity int32) int32 { return hostOptionText(name, out, capacity) })
}

func (p *imported) Hints() iter.Seq[Hint] {
	return func(yield func(Hint) bool) {
		for i := range hostHintCount() {
			hint := Hint{Point: make(Point, p.width), Source: int(hostHintSource(i)), Loss: hostHintLoss(i)}
			hostHintPoint(i, unsafe.SliceData(hint.Point))
			if math.IsNaN(hint.Loss) {
				hint.Failed, hint.Loss = true, 0
			}
			if !yield(hint) {
				return
			}
		}
	}
}

// address guards the host from reading past the end of a short point.
func (p *imported) address(point Point) *int64 {
	if len(point) != p.width {
		panic("a point has " + strconv.Itoa(p.width) + " slots in this space, not " + strconv.Itoa(len(point)))
	}
	return unsafe.SliceData(point)
}

func (p *imported) readPoint(fill func(out *int64) int32) (Point, bool) {
	point := make(Point, p.width)
	if fill(unsafe.SliceData(point)) == 0 {
		return nil, false
	}
	return point, true
}

func (p *imported) readPoints(most int, fill func(out *int64) int32) []Point {
	slots := make(Point, most*p.width)
	points := make([]Point, fill(unsafe.SliceData(slots)))
	for i := range points {
		points[i], slots = slots[:p.width:p.width], slots[p.width:]
	}
	return points
}

// readText asks for the length, then for the text.
func readText(fill func(out *byte, capacity int32) int32) (string, bool) {
	length := fill(nil, 0)
	if length < 0 {
		return "", false
	}
	text := make([]byte, length)
	fill(unsafe.SliceData(text), length)
	return string(text), true
}
