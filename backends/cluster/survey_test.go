package cluster

import (
	"errors"
	"testing"
	"time"

	"github.com/tunerd/tunerd/core"
)

// surveyOf has a present worker for each label, who has been asked and has not answered.
// Each function gives one's answer.
func surveyOf(t *testing.T, labels ...string) (*survey, []func() *offer) {
	s := &session{run: &run{beat: time.Hour}, opened: time.Now().Add(-time.Hour), members: map[string]*member{}}
	v := &survey{coordinator: &Coordinator{}, offers: map[string]*offer{}}
	v.coordinator.current.Store(s)
	var answers []func() *offer
	for i, label := range labels {
		m := &member{serial: uint64(i), ctx: t.Context()}
		s.members[m.id()], v.offers[m.id()] = m, nil
		answers = append(answers, func() *offer {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.offers[m.id()] = &offer{member: m, devices: map[kind][]core.Device{{label: label}: {{Label: label}}}}
			return v.offers[m.id()]
		})
	}
	return v, answers
}

func TestLastWorkerOfAKindIsNotWithdrawn(t *testing.T) {
	v, answers := surveyOf(t, "A", "A", "B")
	first, second, _ := answers[0](), answers[1](), answers[2]()
	withdraw := func(o *offer) bool { return v.withdraw(o, kind{label: "A"}, errors.New("disk full")) }
	// Several of a broken worker's requests fail, and none may stop the job.
	for range 2 {
		if !withdraw(first) {
			t.Error("a broken worker stops the job while another is left")
		}
	}
	if withdraw(second) || v.find(second.id()) == nil {
		t.Error("the last worker's error is not reported")
	}
}

func TestQuickestWorkerDoesNotPickTheKind(t *testing.T) {
	v, answers := surveyOf(t, "A", "B", "B")
	beat := 400 * time.Millisecond
	v.coordinator.current.Load().beat = beat
	go func() {
		time.Sleep(beat + beat/4)
		for _, answer := range answers {
			answer()
			time.Sleep(beat / 10)
		}
	}()
	if picked, _ := commonest(got(v.await(t.Context(), false))); picked.label != "B" {
		t.Errorf("picked %s", picked.label)
	}
}
