package core

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tunerd/tunerd/core/space"
)

// A group is the configurations whose outputs should agree. Most jobs have one.
type group struct {
	key string
	// anchor is the first of them to run. Its output is the reference, or the
	// reference function is built with its macros.
	anchor *trial
	// settled is set once the anchor has proved fit.
	settled bool
	// reference is nil until it is built in this process.
	reference *subject
	// wanted is set once that build has been asked for.
	wanted bool
	// trying is set while a reference function runs for the first time.
	trying bool
	// worker is building the reference or trying it, and losses counts those lost at that.
	worker *worker
	losses int

	agree, disagree int
}

func (s *scheduler) needsReference() bool {
	kind := s.job.Description.Reference
	return kind == ReferenceDefault || kind == ReferenceFunction
}

func (s *scheduler) groupOf(config space.Config) *group {
	var key strings.Builder
	for _, name := range s.job.Description.GroupBy {
		value, _ := config.Get(name)
		fmt.Fprintf(&key, "%s=%s ", name, value)
	}
	if s.groups[key.String()] == nil {
		s.groups[key.String()] = &group{key: key.String()}
	}
	return s.groups[key.String()]
}

// abandon forgets work on the reference that was cancelled or has failed.
func (g *group) abandon() {
	g.wanted, g.trying, g.worker = false, false, nil
	if !g.settled {
		g.anchor, g.reference = nil, nil
	}
}

// canVerify reports whether a built trial's reference is ready, and if it is not,
// sets about making it so.
func (s *scheduler) canVerify(t *trial) bool {
	g := t.group
	if !s.needsReference() {
		return true
	}
	if g.anchor == nil {
		g.anchor = t
		if s.job.Description.Reference == ReferenceDefault {
			g.reference = t.subject()
		}
	}
	if g.reference == nil && !g.wanted {
		g.wanted, s.wantedGroups = true, append(s.wantedGroups, g)
	}
	return g.reference != nil && (g.settled || g.anchor == t)
}

func (t *trial) subject() *subject { return &subject{t.Config, t.artifacts} }

// buildReferences builds them on the one worker that the finals have.
func (s *scheduler) buildReferences() { s.buildReferencesOn(s.workers[0]) }

// buildReferencesOn builds the reference functions, and cached anchors, that are wanted.
func (s *scheduler) buildReferencesOn(w *worker) {
	for ; len(s.wantedGroups) > 0 && w.building < w.Builds; s.wantedGroups = s.wantedGroups[1:] {
		g, anchor := s.wantedGroups[0], s.wantedGroups[0].anchor
		if anchor == nil {
			continue
		}
		g.worker = w
		s.startBuildOn(w, anchor.Config, s.job.Description.Reference == ReferenceFunction, func(b built) {
			// The anchor may have been given up meanwhile, for killing its workers.
			if g.anchor != anchor {
				return
			}
			if b.failure != nil {
				s.fail(referenceError("build", g, b.failure))
			}
			g.reference, g.worker = &subject{anchor.Config, b.artifacts}, nil
		})
	}
}

// reclaimReferences leaves to other workers the references that a lost one was busy with.
func (s *scheduler) reclaimReferences(lost *worker) {
	for _, g := range s.groups {
		if g.worker != lost {
			continue
		}
		g.wanted, g.trying, g.worker = false, false, nil
		if g.losses++; g.losses == mostLosses {
			s.fail(referenceError("run", g, Fail(StatusRunFailed, "%d workers in turn were lost", mostLosses)))
		}
	}
}

// tryReference runs a reference function alone, so that no trial is blamed for it.
func (s *scheduler) tryReference(d *device, g *group) {
	g.trying, g.worker = true, d.worker
	s.startMeasure(d, MeasureRequest{}, []batch{{reference: g.reference}}, func(m measured) {
		if g.trying, g.worker, g.settled = false, nil, m.failure == nil; !g.settled {
			s.fail(referenceError("run", g, m.failure))
		}
	})
}

func referenceError(verb string, g *group, failure *Failure) error {
	message := strings.TrimSpace(fmt.Sprintf("the reference failed to %s under %s: %s\n%s", verb, g.anchor.Config, failure.Message, failure.Log))
	if failure.InputKey != "" {
		return BadInput("kernel.reference", "%s", message)
	}
	return errors.New(message)
}

// noteVerdict takes in a finished trial's part in its group.
func (s *scheduler) noteVerdict(t *trial) {
	g := t.group
	if g.anchor == t && !g.settled {
		if g.settled = t.Reference != ""; !g.settled {
			g.abandon()
		}
	}
	if t.Reference != "" && t.Status == StatusOK {
		g.agree++
	} else if t.Reference != "" && t.disagrees() {
		g.disagree++
		s.fail(s.checkAgreement(false))
	}
}

// doubt says why passing the comparison does not verify a winner, or is empty.
func (s *scheduler) doubt(winner *trial) string {
	g := winner.group
	switch {
	case s.finalsBroke:
		return "The best so far could not be verified on other data."
	case s.job.Description.Reference != ReferenceDefault:
	case g.disagree > g.agree:
		return "Most configurations so far disagree with the default's output, so it is no sound reference."
	case s.baseline != nil && g != s.baseline.group && !slices.ContainsFunc(s.finished, func(t *trial) bool {
		return t.group == g && t.Status == StatusOK && t != winner && (t.Artifact == "" || t.Artifact != winner.Artifact)
	}):
		return fmt.Sprintf("No other binary with %sworked, so the winner's output was compared only with itself. Give the kernel a reference.", g.key)
	}
	return ""
}

// adoptAnchor gives a group the anchor of an earlier search, whose verdicts then hold.
func (s *scheduler) adoptAnchor(g *group, key string) {
	var config space.Config
	if json.Unmarshal([]byte(key), &config) != nil {
		return
	}
	if point, ok := s.job.Space.Point(config); ok && s.groupOf(config) == g {
		g.anchor, g.settled = &trial{Trial: Trial{Config: s.job.Space.Config(point)}, group: g}, true
	}
}

func (t *trial) disagrees() bool {
	return t.Status == StatusWrongResult && len(t.Failure.Signature) > 0
}
