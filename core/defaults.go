package core

import (
	"slices"

	"github.com/tunerd/tunerd/core/space"
)

// defaultAttempts bounds how many of the nearest configurations are tried, one after
// another, as the default. After that the first that works serves.
const defaultAttempts = 32

// defaults is the state of the hunt for a default configuration that runs.
type defaults struct {
	// baseline is being tried as the default or, once baselineKnown, is it.
	baseline      *trial
	baselineKnown bool
	// nearest is the point in line, which stays so if a time limit cuts it short.
	nearest      space.Point
	attempts     int
	nextDefault  func() (space.Point, bool)
	stopDefaults func()
}

// chooseDefault puts the nearest configuration that has not failed first in line.
func (s *scheduler) chooseDefault() {
	for !s.baselineKnown && s.baseline == nil && s.attempts < defaultAttempts {
		if s.nearest == nil {
			point, ok := s.nextDefault()
			if s.nearest = append(space.Point{}, point...); !ok {
				s.attempts = defaultAttempts
				return
			}
		}
		t := s.trials[s.nearest.Key()]
		if t == nil && s.search == nil && s.pending == 0 {
			return // the next stage goes on from here
		}
		if t == nil && s.search != nil && s.budgetLeft() > 0 {
			t = s.admitNew(s.nearest)
			s.search.tell(t)
		}
		if t == nil || t.done {
			s.nearest = nil
			s.attempts++
			continue
		}
		s.baseline = t
		if i := slices.Index(s.toBuild, t); i > 0 {
			s.toBuild = slices.Insert(slices.Delete(s.toBuild, i, i+1), 0, t)
		}
	}
}

// mayFinish holds other trials back until the default is known.
func (s *scheduler) mayFinish(t *trial) bool {
	if !s.baselineKnown && s.baseline == nil && s.attempts == defaultAttempts {
		s.baseline = t
	}
	return s.err == nil && (s.baselineKnown || s.baseline == t)
}

// noteDefault takes in a finished trial, and reports whether it is the default.
func (s *scheduler) noteDefault(t *trial) bool {
	if t != s.baseline {
		return false
	}
	if s.baselineKnown = t.Status == StatusOK; !s.baselineKnown {
		s.baseline = nil
		if t.Failure.InputKey != "" {
			s.fail(&InputError{Key: t.Failure.InputKey, Cause: t.Failure.Message})
		}
	}
	return s.baselineKnown
}
