package expr

import (
	"fmt"
	"testing"
)

// TestBoundsAreSound checks every verdict, and every merging of known values by a
// residual, against all the values in a small box.
func TestBoundsAreSound(t *testing.T) {
	g := newGenerator(2)
	g.forms['N'] = append(g.forms['N'], "N + N - N", "N * N * N", "(N) % (N * N)", "(N in [1, 2, 12])", "min(a, N, b)", "(a * b * c == N)", "(N) // (N)")
	g.atoms['N'] = append(g.atoms['N'], "a", "b", "c", "a", "b", "c", "a", "b", "c", "a", "b", "c", "4", "6")
	domains := [][]Value{
		{Int(1), Int(2), Int(3)}, {Int(-2), Int(0), Int(4)}, {Int(6), Int(8), Int(12)}, {Int(-7), Int(-6), Int(-1)},
		{Float(0.1), Float(0.5), Int(2)}, {Bool(false), Bool(true), Int(2)}, {Int(1 << 53), Int(1<<53 + 1), Int(1 << 62)},
	}
	decided, merged := 0, 0
	for range 30_000 {
		source := fmt.Sprintf("(%s) %s (%s)", g.expand('N', 3), []string{"<", "==", ">=", "!=", "and"}[g.IntN(5)], g.expand('N', 1))
		e, _ := Parse(source)
		program, _ := e.Bind(bindVariable)
		box, ranges := make([][]Value, 3), []Interval{3: IntervalOf(Int(5))}
		for slot := range box {
			box[slot] = domains[g.IntN(len(domains))]
			ranges[slot] = IntervalOf(box[slot][0]).Hull(IntervalOf(box[slot][2]))
		}
		open := g.IntN(3)
		earlier := program.Residual(func(slot int) bool { return slot == (open+1)%3 || slot == 3 }, ranges, nil)
		residual := program.Residual(func(slot int) bool { return slot != open }, ranges, earlier)
		whole, endings := program.Judge(ranges), map[string][3]Verdict{}
		frame := &Frame{Slots: slotValues()}
		for known := range 9 {
			frame.Slots[(open+1)%3], frame.Slots[(open+2)%3] = box[(open+1)%3][known/3], box[(open+2)%3][known%3]
			earlier.Judge(frame, nil)
			partial, key := residual.Judge(frame, nil)
			var ending [3]Verdict
			for i, value := range box[open] {
				frame.Slots[open] = value
				if result, err := program.Run(frame); err == nil {
					ending[i] = IntervalOf(Bool(result.Truth())).verdict()
				}
				if whole != Undecided && whole != ending[i] || partial != Undecided && partial != ending[i] {
					t.Fatalf("%s at %v is %d, but was judged %d and %d", source, frame.Slots, ending[i], whole, partial)
				}
			}
			if earlier, seen := endings[string(key)]; seen && earlier != ending {
				t.Fatalf("%s at %v, with slot %d open, was merged with values that end otherwise", source, frame.Slots, open)
			} else if seen {
				merged++
			}
			if endings[string(key)] = ending; partial != Undecided {
				decided++
			}
		}
	}
	if decided < 50_000 || merged < 50_000 {
		t.Errorf("only %d were decided and %d merged", decided, merged)
	}
}
