package expr

import (
	"math/bits"
	"slices"
	"unicode/utf8"
)

func (f *Frame) index(at *node, sequence, index Value) Value {
	items, i := f.items(at, sequence), f.integer(at, index)
	if i < 0 {
		i += int64(len(items))
	}
	if i < 0 || i >= int64(len(items)) {
		return f.fail(at, "index %s is out of range for %d items", index, len(items))
	}
	return items[i]
}

func slice(f *Frame, at *node, args []Value) Value {
	items := f.items(at, args[0])
	length, step := int64(len(items)), int64(1)
	if at.kids[3].op != opOmitted {
		step = min(max(f.integer(at, args[3]), -length-1), length+1)
	}
	if step == 0 {
		return f.fail(at, "a slice's step cannot be zero")
	}
	ends := [2]int64{0, length}
	if step < 0 {
		ends = [2]int64{length - 1, -1}
	}
	low, high := slices.Min(ends[:]), slices.Max(ends[:])
	for i := range ends {
		if at.kids[1+i].op != opOmitted {
			end := f.integer(at, args[1+i])
			if end < 0 {
				end += length
			}
			ends[i] = min(max(end, low), high)
		}
	}
	var picked []Value
	for i := ends[0]; (ends[1]-i)*step > 0 && f.spend(at, 1); i += step {
		picked = append(picked, items[i])
	}
	if args[0].kind == KindString {
		return String(List(picked...).join("", Value.String))
	}
	return List(picked...)
}

func rangeOf(f *Frame, at *node, args []Value) Value {
	bounds := [3]int64{0, 0, 1}
	for i, arg := range args {
		bounds[i] = f.integer(at, arg)
	}
	start, stop, step := bounds[0], bounds[1], bounds[2]
	if len(args) == 1 {
		start, stop = 0, start
	}
	var count uint64
	switch {
	case step == 0:
		return f.fail(at, "a range's step cannot be zero")
	case step > 0 && start < stop:
		count = (uint64(stop-start)-1)/uint64(step) + 1
	case step < 0 && start > stop:
		count = (uint64(start-stop)-1)/uint64(-step) + 1
	}
	if !f.allocate(at, int(min(count, maxItems+1))) {
		return Value{}
	}
	items := make([]Value, count)
	for i := range items {
		items[i] = Int(start + int64(i)*step)
	}
	return List(items...)
}

// scanned returns the items of a list that is about to be read whole.
func (f *Frame) scanned(at *node, list Value) []Value {
	if items := f.items(at, list); f.spend(at, len(items)) {
		return items
	}
	return nil
}

func length(f *Frame, at *node, args []Value) Value {
	if args[0].kind == KindString && f.spend(at, args[0].size()) {
		return Int(int64(utf8.RuneCountInString(args[0].box.text)))
	}
	return Int(int64(len(f.items(at, args[0]))))
}

func extreme(want relation) function {
	return func(f *Frame, at *node, args []Value) Value {
		if len(args) == 1 {
			args = f.scanned(at, args[0])
		}
		if len(args) == 0 {
			return f.fail(at, "%s of an empty list", at.name)
		}
		best := args[0]
		for _, arg := range args[1:] {
			if f.holds(at, want, arg, best) {
				best = arg
			}
		}
		return best
	}
}

func accumulate(op operator, start int64) function {
	return func(f *Frame, at *node, args []Value) Value {
		total := Int(start)
		if len(args) == 2 {
			total = args[1]
		}
		for _, item := range f.scanned(at, args[0]) {
			total = f.arithmetic(at, op, total, item)
		}
		return total
	}
}

func quantifier(decisive bool) function {
	return func(f *Frame, at *node, args []Value) Value {
		found := slices.ContainsFunc(f.scanned(at, args[0]), func(v Value) bool { return v.Truth() == decisive })
		return Bool(found == decisive)
	}
}

func sorted(f *Frame, at *node, args []Value) Value {
	items := slices.Clone(f.items(at, args[0]))
	if !f.spend(at, len(items)*bits.Len(uint(len(items)))) {
		return Value{}
	}
	slices.SortStableFunc(items, func(a, b Value) int {
		if f.holds(at, less, a, b) {
			return -1
		}
		return 0
	})
	return List(items...)
}

func position(f *Frame, at *node, args []Value) Value {
	i := f.find(at, args[1], args[0])
	switch {
	case f.err != nil:
		return Value{}
	case i < 0:
		return f.fail(at, "index cannot find %s", quoteShort(args[1].String()))
	case args[0].kind == KindString:
		i = utf8.RuneCountInString(args[0].box.text[:i])
	}
	return Int(int64(i))
}
