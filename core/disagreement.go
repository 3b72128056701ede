package core

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core/space"
)

const (
	// A job stops early only on this many verdicts, three quarters of them against.
	earlyVerdicts = 16
	// alikeWithin is how close two signatures of the same wrong output are.
	alikeWithin = 0.01
	shownCamps  = 5
)

// DisagreementError says that most configurations disagree with the default's
// output, which is therefore no sound reference.
type DisagreementError struct {
	// Camps holds configurations whose outputs agree, the default's camp first.
	Camps [][]space.Config
	// Example is how one of them differs from the default.
	Example string
}

// checkAgreement returns a [*DisagreementError] for a group that is mostly against
// its default. Before the end of the search that takes strong evidence.
func (s *scheduler) checkAgreement(atEnd bool) error {
	if s.job.Description.Reference != ReferenceDefault {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(s.groups)) {
		g := s.groups[key]
		if atEnd && g.disagree > g.agree || g.disagree+g.agree >= earlyVerdicts && g.disagree >= 3*g.agree {
			return s.disagreement(g)
		}
	}
	return nil
}

func (s *scheduler) disagreement(g *group) error {
	e := &DisagreementError{Camps: make([][]space.Config, 1)}
	var signatures [][]float64
	for _, t := range s.finished {
		if t.group == g && t.Status == StatusOK {
			e.Camps[0] = append(e.Camps[0], t.Config)
		} else if t.group == g && t.disagrees() {
			i := slices.IndexFunc(signatures, func(known []float64) bool {
				return slices.EqualFunc(known, t.Failure.Signature, func(a, b float64) bool { return math.Abs(a-b) <= alikeWithin*math.Abs(a) })
			})
			if i < 0 {
				i, signatures, e.Camps = len(signatures), append(signatures, t.Failure.Signature), append(e.Camps, nil)
			}
			e.Camps[1+i], e.Example = append(e.Camps[1+i], t.Config), cmp.Or(e.Example, fmt.Sprintf("under %s, %s", t.Config, t.Failure.Message))
		}
	}
	slices.SortStableFunc(e.Camps[1:], func(a, b []space.Config) int { return len(b) - len(a) })
	return e
}

func (e *DisagreementError) Error() string {
	all := slices.Concat(e.Camps...)
	var text strings.Builder
	fmt.Fprintf(&text, "%d of %d configurations disagree with the default's output, so it cannot be trusted as the reference. Their outputs fall into %d groups:\n",
		len(all)-len(e.Camps[0]), len(all), len(e.Camps))
	for i, camp := range e.Camps[:min(len(e.Camps), shownCamps)] {
		fmt.Fprintf(&text, "  %d such as %s", len(camp), camp[0])
		if i == 0 {
			text.WriteString(" (the default)")
		}
		text.WriteString("\n")
	}
	if len(e.Camps) > shownCamps {
		fmt.Fprintf(&text, "  and %d more groups\n", len(e.Camps)-shownCamps)
	}
	if names := separating(e.Camps); len(names) > 0 {
		fmt.Fprintf(&text, "The groups are separated by %s.\n", strings.Join(names, " and "))
	}
	fmt.Fprintf(&text, "For example, %s.\nMend the code, or give it a reference. If the outputs rightly differ, loosen the comparison (for a kernel: group_by, reduce or rtol under [verify])", e.Example)
	return text.String()
}

// separating returns a few parameters whose values tell each configuration's camp,
// adding at each step the one that leaves the fewest out of place.
func separating(camps [][]space.Config) (names []string) {
	misplaced := func(names []string) (count, cells int) {
		members := map[string][]int{}
		for c, camp := range camps {
			for _, config := range camp {
				key := ""
				for _, name := range names {
					value, _ := config.Get(name)
					key += value.String() + "\x00"
				}
				if members[key] == nil {
					members[key] = make([]int, len(camps))
				}
				members[key][c]++
				count++
			}
		}
		for _, perCamp := range members {
			count -= slices.Max(perCamp)
		}
		return count, len(members)
	}
	for left, _ := misplaced(nil); left > 0 && len(names) < 3; {
		next := slices.MinFunc(camps[0][0].Names, func(a, b string) int {
			countA, cellsA := misplaced(append(slices.Clip(names), a))
			countB, cellsB := misplaced(append(slices.Clip(names), b))
			return cmp.Or(countA-countB, cellsA-cellsB)
		})
		if slices.Contains(names, next) {
			break
		}
		names = append(names, next)
		left, _ = misplaced(names)
	}
	return names
}
