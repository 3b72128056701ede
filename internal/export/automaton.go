package export

import (
	"errors"
	"fmt"
	"maps"
	"regexp/syntax"
	"slices"
	"unicode"

	"github.com/tunerd/tunerd/sdk/lookup"
)

// C has no regular expressions, and those of POSIX and C++ allocate and have other
// dialects. So a header holds a deterministic automaton, made from Go's own program.

// The two ends of a match.
const (
	rejected = -1
	accepted = -2
)

// The limits are far above any pattern for devices, and reached within a second.
const (
	maxSteps = 20_000
	maxWork  = 20_000_000
)

var errIntricate = errors.New("it is too intricate for a header; split it or simplify it")

// step leads on from a state for all characters up to last that no earlier step took. A
// state is the index of its first step, and the character 0 is the end of the text.
type step struct {
	last rune
	next int
}

// state is the instructions that wait for a character, and one like the character before.
type state struct {
	waiting  []uint32
	previous rune
}

type automaton struct {
	program *syntax.Prog
	states  []state
	known   map[string]int
	work    int
}

// determinize returns the steps that match what a pattern does, starting at the first.
func determinize(pattern lookup.Pattern) ([]step, error) {
	parsed, err := syntax.Parse(pattern.Regexp(), syntax.Perl)
	if err != nil {
		return nil, err
	}
	a := automaton{known: map[string]int{}}
	if a.program, err = syntax.Compile(parsed.Simplify()); err != nil {
		return nil, err
	}
	ends := a.classEnds()
	a.states = []state{{[]uint32{uint32(a.program.Start)}, -1}}
	var steps []step
	var starts []int
	for i := 0; i < len(a.states); i++ {
		starts = append(starts, len(steps))
		for _, last := range ends {
			if next := a.follow(a.states[i], last); last > 0 && steps[len(steps)-1].next == next {
				steps[len(steps)-1].last = last
			} else {
				steps = append(steps, step{last, next})
			}
			if len(steps) > maxSteps || a.work > maxWork {
				return nil, errIntricate
			}
		}
	}
	for i, s := range steps {
		if s.next >= 0 {
			steps[i].next = starts[s.next]
		}
	}
	return steps, nil
}

// classEnds splits the characters into ranges that the program treats alike, and returns
// the last of each.
func (a *automaton) classEnds() []rune {
	ends := map[rune]bool{unicode.MaxRune: true, 0: true}
	split := func(ranges ...rune) {
		for pair := range slices.Chunk(ranges, 2) {
			ends[max(0, pair[0]-1)], ends[pair[1]] = true, true
		}
	}
	// Anchors and word boundaries look at these.
	split('\n', '\n', '0', '9', 'A', 'Z', '_', '_', 'a', 'z')
	for _, instruction := range a.program.Inst {
		if runes := instruction.Rune; len(runes) != 1 {
			split(runes...)
		} else {
			split(runes[0], runes[0])
			for r := unicode.SimpleFold(runes[0]); r != runes[0]; r = unicode.SimpleFold(r) {
				split(r, r)
			}
		}
		if a.work += len(instruction.Rune); a.work > maxWork {
			break
		}
	}
	return slices.Sorted(maps.Keys(ends))
}

// follow returns the index of the state after a character, or an end of the match.
func (a *automaton) follow(from state, r rune) int {
	if r == 0 {
		r = -1
	}
	context := syntax.EmptyOpContext(from.previous, r)
	to, seen := state{previous: kindOf(r)}, map[uint32]bool{}
	for pending := slices.Clone(from.waiting); len(pending) > 0; a.work += 4 {
		at := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[at] {
			continue
		}
		seen[at] = true
		switch instruction := &a.program.Inst[at]; instruction.Op {
		case syntax.InstMatch:
			return accepted
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			pending = append(pending, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^context == 0 {
				pending = append(pending, instruction.Out)
			}
		default:
			if r > 0 && instruction.MatchRune(r) {
				to.waiting = append(to.waiting, instruction.Out)
			}
		}
	}
	if to.waiting == nil {
		return rejected
	}
	slices.Sort(to.waiting)
	to.waiting = slices.Compact(to.waiting)
	key := fmt.Sprint(to.waiting, to.previous)
	if _, ok := a.known[key]; !ok {
		a.known[key], a.states = len(a.states), append(a.states, to)
	}
	return a.known[key]
}

// kindOf returns one character for all that anchors and word boundaries treat alike.
func kindOf(r rune) rune {
	switch {
	case r == '\n':
		return r
	case syntax.IsWordChar(r):
		return 'a'
	}
	return ' '
}
