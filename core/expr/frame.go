package expr

import "fmt"

// The limits of the language.
const (
	maxSource  = 256 << 10 // bytes
	maxNesting = 200
	maxItems   = 1 << 20 // in a list, at every depth; also bytes in a string
	maxSteps   = 8 << 20 // in one evaluation
	maxBits    = 4096    // in an integer
)

// Error is a mistake in an expression, or a failure to evaluate it.
type Error struct {
	// Column counts characters from 1.
	Column int
	Cause  string
}

func (e *Error) Error() string { return fmt.Sprintf("%s (column %d)", e.Cause, e.Column) }

func errorAt(column int, format string, args ...any) *Error {
	return &Error{Column: column, Cause: fmt.Sprintf(format, args...)}
}

// A Frame holds what a [Program] reads, and its scratch space. It can be used
// again, by one goroutine at a time.
type Frame struct {
	Slots []Value

	locals []Value
	stack  []Value
	steps  int
	// err is the first failure. Evaluation goes on with zeros, which spares every
	// operator a check, but loops and allocations stop.
	err *Error
}

// Steps measures the work of the last evaluation in loops, lists and large numbers.
func (f *Frame) Steps() int { return f.steps }

func (f *Frame) fail(at *node, format string, args ...any) Value {
	if f.err == nil {
		f.err = errorAt(at.column, format, args...)
	}
	return Value{}
}

func (f *Frame) spend(at *node, steps int) bool {
	if f.steps += steps; f.steps > maxSteps {
		f.fail(at, "the expression takes more than %d steps", maxSteps)
	}
	return f.err == nil
}

func (f *Frame) fits(at *node, size int) bool {
	if size > maxItems {
		f.fail(at, "a list or string would have more than %d items", maxItems)
	}
	return f.err == nil
}

func (f *Frame) allocate(at *node, size int) bool { return f.fits(at, size) && f.spend(at, size) }

func (f *Frame) number(at *node, v Value) float64 {
	x, ok := v.Float()
	if !v.numeric() {
		f.fail(at, "expected a number, not %s", v.kind)
	} else if !ok {
		f.fail(at, floatTooLarge)
	}
	return x
}

func (f *Frame) integer(at *node, v Value) int64 {
	if !v.integral() {
		f.fail(at, "expected an integer, not %s", v.kind)
	} else if !v.small() {
		f.fail(at, "expected an integer of at most 64 bits")
	}
	return v.bits
}

// items returns a list's items or a string's characters.
func (f *Frame) items(at *node, v Value) []Value {
	if v.numeric() {
		f.fail(at, "expected a list, not %s", v.kind)
	}
	if v.kind != KindString {
		items, _ := v.Items()
		return items
	}
	var characters []Value
	if f.spend(at, 4*v.size()) {
		for _, r := range v.box.text {
			characters = append(characters, String(string(r)))
		}
	}
	return characters
}
