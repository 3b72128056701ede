package report

import (
	"slices"
	"strconv"
	"strings"
)

// Brief is the summary of a run, in parts that a page can lay out.
type Brief struct {
	Tiles []Tile `json:"tiles"`
	// Winner is the configuration to paste. It is empty if there is none.
	Winner   string   `json:"winner"`
	Warnings []string `json:"warnings"`
	// Facts is the rest of the summary.
	Facts []Fact `json:"facts"`
}

// Tile is one headline figure.
type Tile struct {
	Label    string `json:"label"`
	Value    string `json:"value"`
	Note     string `json:"note"`
	Doubtful bool   `json:"doubtful"`
}

// Origin says where and when the run took place.
func (d *Document) Origin() string {
	parts := []string{cleanLine(d.Device), d.Started.Local().Format("2006-01-02 15:04 MST")}
	if d.ID != 0 {
		parts = append(parts, "run "+strconv.FormatInt(d.ID, 10))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}

// summary leaves out the lists that a report gives in full.
func (d *Document) summary(style Style) *summary {
	s := newSummary(style, d.Result, d.context)
	s.winner()
	s.add("Warning", s.warnings()...)
	s.add("Trials", s.trials()...)
	s.add("Hints", hintLines(d.Hints)...)
	s.add("Spent", s.spent()...)
	return s
}

// Brief sums up the run.
func (d *Document) Brief() Brief {
	s := d.summary(false)
	brief := Brief{Warnings: []string{}, Facts: []Fact{}}
	counts := s.tally()
	trials := Tile{Label: "Trials", Value: comma(counts.total), Note: strings.Join(append([]string{counts.text(false)}, counts.notes()...), "; ")}
	for _, fact := range s.facts {
		switch fact.Label {
		case "Winner", "Best yet":
			if d.Best == nil {
				brief.Tiles = append(brief.Tiles, Tile{"Winner", "none", s.whyNone(), true})
			} else {
				brief.Winner, brief.Tiles = fact.Lines[0], d.tiles(s)
			}
		case "Warning":
			brief.Warnings = fact.Lines
		case "Time", "Objective", "Speed-up", "Verified", "Trials":
		default:
			brief.Facts = append(brief.Facts, fact)
		}
	}
	brief.Tiles = append(brief.Tiles, trials)
	return brief
}

func (d *Document) tiles(s *summary) []Tile {
	value := Tile{Label: "Winner's ", Value: s.objective.value(d.Best.Value), Note: s.basis()}
	if !s.decided() {
		value.Label = "Best "
	}
	if value.Label += cleanLine(d.Objective); len(d.Workloads) > 0 {
		value.Note += "; " + combinations[s.Combine]
	}
	if d.FinalsWorker != "" {
		value.Note += ", on " + cleanLine(d.FinalsWorker)
	}
	tiles := []Tile{value}
	if lines := s.speedup(); lines != nil {
		speedup := Tile{Label: "Speed-up", Value: "none", Note: strings.TrimPrefix(lines[0], "none: ")}
		if d.Best.Speedup != nil && len(lines) > 1 {
			speedup.Value, speedup.Note, _ = strings.Cut(lines[0], " ")
		} else if len(lines) > 1 {
			speedup.Value = "no ratio"
		}
		tiles = append(tiles, speedup)
	}
	if why, doubtful := strings.CutPrefix(s.verification(), "UNVERIFIED: "); doubtful {
		return append(tiles, Tile{"Output", "UNVERIFIED", why, true})
	}
	return append(tiles, Tile{Label: "Output", Value: "Verified", Note: s.verification()})
}
