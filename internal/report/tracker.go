package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/tunerd/tunerd/core"
)

const waitingText = "waiting for another tunerd process to leave the device"

// tracker is what is known of a running job.
type tracker struct {
	job       core.Job
	position  string
	context   Context
	objective objective

	// started is nil until the job has turned out not to be cached.
	started *core.JobStarted
	size    string
	stage   core.StageStarted
	finals  *core.FinalsStarted

	counts      tally
	plain, best *core.Trial
	bests       int
	// drifted is set when the best reads worse than the one that it beat.
	drifted bool
	// byStage counts each stage's trials, and goal how many this one can have, or 0 if that is open.
	byStage map[int]int
	goal    int
	// fresh counts the trials that took time since paceFrom, on the job's clock.
	fresh    int
	paceFrom time.Duration

	began        time.Time
	waited       time.Duration
	waitingSince time.Time
	// waitingFor says what for, as a line to show.
	waitingFor  string
	toldWaiting bool
}

func newTracker(job core.Job, position string, context Context, now time.Time) *tracker {
	return &tracker{
		job: job, position: position, context: context, objective: objective(job.Objective.Expression),
		stage: core.StageStarted{Stage: job.Stages[0]}, byStage: map[int]int{}, began: now,
	}
}

func (t *tracker) inStage() int { return t.byStage[t.stage.Index] }

func (t *tracker) apply(event core.Event, now time.Time) {
	switch event := event.(type) {
	case core.JobStarted:
		t.started, t.size = &event, SpaceSize(t.job.Space.Size())
	case core.StageStarted:
		t.stage, t.goal, t.fresh, t.paceFrom = event, event.Stage.MaxTrials, 0, t.elapsed(now)
		if t.job.Space.Listed() && !t.context.Only {
			if left := t.job.Space.Len() - t.counts.total + t.inStage(); t.goal == 0 || left < t.goal {
				t.goal = left
			}
		}
	case core.TrialFinished:
		t.addTrial(event)
		// The job's own clock jumps ahead for trials that are resumed or charged for.
		t.began = t.began.Add(-max(0, time.Duration(event.Trial.ElapsedS*float64(time.Second))-t.elapsed(now)))
	case core.Waiting:
		if !event.Over {
			if t.waitingSince, t.waitingFor = now, waitingText; event.For != "" {
				t.waitingFor = "waiting for " + cleanLine(event.For)
			}
		} else if !t.waitingSince.IsZero() {
			t.waited, t.waitingSince = t.waited+now.Sub(t.waitingSince), time.Time{}
		}
	case core.FinalsStarted:
		t.finals = &event
	}
}

func (t *tracker) addTrial(event core.TrialFinished) {
	trial := event.Trial
	t.counts.add(trial)
	t.byStage[trial.Stage]++
	if !trial.Cached {
		t.fresh++
	}
	if trial.Value == nil {
		return
	}
	if event.Default {
		t.plain = &trial
	}
	if event.Best {
		t.drifted = t.best != nil && *trial.Value > *t.best.Value != t.job.Objective.Maximize
		t.best = &trial
		t.bests++
	}
}

// elapsed leaves out waits for the device, as the job's own clock does.
func (t *tracker) elapsed(now time.Time) time.Duration {
	if !t.waitingSince.IsZero() {
		now = t.waitingSince
	}
	return now.Sub(t.began) - t.waited
}

func (t *tracker) title(style Style) string {
	var device string
	if devices := t.started.Devices; len(devices) > 0 {
		if device = devices[0].Label; len(devices) > 1 {
			device += fmt.Sprintf(" × %d", len(devices))
		}
	}
	text := style.title(t.job.Name, device)
	if t.position != "" {
		text += style.dim(" (" + t.position + ")")
	}
	return text
}

func (t *tracker) spaceText() string {
	text := t.size + ", " + Count(t.started.Builds, "build") + " at once"
	if t.job.VirtualClock {
		text += ", in modelled time"
	}
	if t.started.Resumed > 0 {
		text += ", resumed after " + Count(t.started.Resumed, "trial")
	}
	return text
}

func (t *tracker) stageName() string {
	name := cleanLine(t.stage.Stage.Name)
	if len(t.job.Stages) > 1 {
		name += fmt.Sprintf(" (stage %d of %d)", t.stage.Index+1, len(t.job.Stages))
	}
	return name
}

func (t *tracker) budget() string {
	var limits []string
	if t.goal > 0 {
		limits = append(limits, Count(t.goal, "trial"))
	}
	if limit := t.stage.Stage.TimeLimit; limit > 0 {
		limits = append(limits, limit.String())
	}
	if limits == nil {
		return "until it has no more to try"
	}
	return "for at most " + strings.Join(limits, " or ")
}

// timeLeft is exact where the time limit will end the stage, and else an estimate from its pace.
func (t *tracker) timeLeft(now time.Time) string {
	const enoughForPace = 5
	used, limit := t.elapsed(now)-t.stage.Elapsed, t.stage.Stage.TimeLimit
	if t.goal > 0 && t.fresh >= enoughForPace {
		const longest = float64(1000 * 24 * time.Hour)
		estimate := time.Duration(min(longest, float64(t.elapsed(now)-t.paceFrom)/float64(t.fresh)*float64(t.goal-t.inStage())))
		if limit == 0 || estimate < limit-used {
			return "about " + clock(max(estimate, time.Second)) + " left"
		}
	}
	if limit > 0 {
		return clock(limit-used) + " left"
	}
	return ""
}

// share says how much of the stage's budget is used, from 0 to 1.
func (t *tracker) share(now time.Time) (share float64) {
	if t.goal > 0 {
		share = float64(t.inStage()) / float64(t.goal)
	}
	if limit := t.stage.Stage.TimeLimit; limit > 0 {
		share = max(share, float64(t.elapsed(now)-t.stage.Elapsed)/float64(limit))
	}
	return min(share, 1)
}

func (t *tracker) trialsText() string {
	if t.goal > 0 {
		return comma(t.inStage()) + "/" + comma(t.goal)
	}
	return comma(t.inStage())
}

// stamp starts a plain line.
func (t *tracker) stamp(now time.Time) string {
	return fmt.Sprintf("[%s, %s] ", t.trialsText(), clock(t.elapsed(now)))
}

func (t *tracker) finalsText() string {
	return "timing " + Count(t.finals.Finalists, "finalist") + " again"
}

func (t *tracker) trialText(style Style, trial *core.Trial) string {
	if trial == nil {
		return style.dim("none yet")
	}
	text := t.objective.named(*trial.Value)
	if trial == t.best {
		text = style.bold(text)
	}
	if t.plain != nil && trial != t.plain && *t.plain.Value > 0 && *trial.Value > 0 {
		ratio := *t.plain.Value / *trial.Value
		if t.job.Objective.Maximize {
			ratio = 1 / ratio
		}
		text += "  " + style.good(times(ratio))
	}
	if !trial.Verified && !t.job.VirtualClock {
		text += "  " + style.warning("UNVERIFIED")
	}
	return text + "  " + configText(trial.Config)
}

func (t *tracker) bestText(style Style) string {
	text := t.trialText(style, t.best)
	if t.drifted {
		text += style.dim("  (the last best was timed again, and had slowed)")
	}
	return text
}

func (t *tracker) panel(style Style, now time.Time, columns int) []string {
	s := sheet{Style: style, lines: []string{t.title(style)}}
	s.add("Space", t.spaceText())
	s.add("Hints", hintLines(t.started.Hints)...)

	width := min(max(columns-66, 8), 30)
	filled := int(t.share(now) * float64(width))
	bar := style.good(strings.Repeat("━", filled)) + style.dim(strings.Repeat("─", width-filled))
	left := ""
	if t.finals == nil {
		left = t.timeLeft(now)
	}
	s.add("Search", strings.Join([]string{t.stageName(), bar, t.trialsText(), clock(t.elapsed(now)), style.dim(left)}, "  "))

	if !t.job.NoDefault {
		s.add("Default", t.trialText(style, t.plain))
	}
	s.add("Best", t.bestText(style))
	if t.counts.total > 0 {
		s.add("Trials", strings.Join(append([]string{t.counts.text(style)}, t.counts.notes()...), "; "))
	}
	if t.finals != nil {
		s.add("Finals", t.finalsText())
	}
	if !t.waitingSince.IsZero() {
		s.add("Paused", style.warning(t.waitingFor+" ("+clock(now.Sub(t.waitingSince))+")"))
	}
	return s.lines
}
