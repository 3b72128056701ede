package report

import "github.com/tunerd/tunerd/core"

func (s *summary) verification() string {
	switch unverified := !s.result.Best.Verified; {
	case s.replayed():
		return s.warning(s.bold("UNVERIFIED")) + ": this is a replay, so nothing ran"
	case unverified && s.checked():
		return s.warning(s.bold("UNVERIFIED")) + ": its output passed a check, but see the warning"
	case unverified && s.result.Reference == core.ReferenceGiven:
		return s.warning(s.bold("UNVERIFIED")) + `: an output has no expect file, and no access = "scratch"`
	case unverified:
		return s.warning(s.bold("UNVERIFIED")) + ": nothing checked its output"
	}
	switch s.result.Reference {
	case core.ReferenceDefault:
		if s.result.Grouped {
			return "against the first output of its group"
		}
		return "against the default configuration's output"
	case core.ReferenceFunction:
		return "against the reference function"
	}
	return "against the expected values"
}

// checked reports whether the winner's own trial passed a comparison, sound or not.
func (s *summary) checked() bool {
	i := indexOf(s.result.Trials, s.result.Best.Config)
	return i >= 0 && s.result.Trials[i].Verified
}

func (s *summary) warnings() []string {
	var lines []string
	warn := func(when bool, text string) {
		if when {
			lines = append(lines, s.warning(text))
		}
	}
	r := s.result
	open := s.state.open()
	warn(r.Best != nil && open, "these figures are from the search, not the finals, so they are rough and no check is final")
	warn(r.Best != nil && !open && !s.decided(), "stopped before the finals, so these figures are rough")
	warn(r.Contended, "contended: another process on the device may have skewed timings")
	warn(r.Throttled > 0, "the device was throttled in "+Count(r.Throttled, "run")+" that had to be kept")
	warn(r.Retried > 0, Count(r.Retried, "throttled run")+" discarded and repeated")
	warn(s.Unclosed, "the recording is of an interrupted run, and may lack configurations")
	warn(r.Unsettled && !r.Interrupted && !s.replayed(), "a second run retries trials that lacked time, memory or a file")
	for _, note := range r.Notes {
		warn(true, cleanLine(note))
	}
	return lines
}
