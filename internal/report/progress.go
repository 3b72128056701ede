package report

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tunerd/tunerd/core"
)

const (
	redrawEvery = 100 * time.Millisecond
	// quietFor is the longest that a pipe goes without a line while trials finish.
	quietFor = 10 * time.Second
)

// Progress shows jobs as they run. A terminal gets a panel that is redrawn below
// lines that stay, and a pipe gets only lines. It is safe for concurrent use.
type Progress struct {
	out   io.Writer
	style Style
	// size is nil for a pipe.
	size func() (columns, rows int)
	now  func() time.Time

	mu  sync.Mutex
	job *tracker
	// drawn holds the width of each line of the panel on the screen.
	drawn    []int
	lastLine time.Time
}

// NewProgress returns a Progress that writes to w.
func NewProgress(w io.Writer) *Progress {
	return &Progress{out: w, style: StyleOf(w), size: terminalSize(w), now: time.Now}
}

// Follow starts to show a job, and returns the function to give its events to.
// Position, such as "job 1 of 3", may be empty.
func (p *Progress) Follow(job core.Job, position string, context Context) func(core.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := newTracker(job, position, context, p.now())
	p.job = t
	if p.size != nil {
		go p.redraw(t)
	}
	return func(event core.Event) {
		p.mu.Lock()
		defer p.mu.Unlock()
		t.apply(event, p.now())
		p.announce(t, event)
	}
}

// End takes the panel away.
func (p *Progress) End() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.job = nil
	p.paint("")
}

// Write puts whole lines of a log above the panel.
func (p *Progress) Write(lines []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.paint(Clean(string(lines)))
	return len(lines), nil
}

func (p *Progress) redraw(t *tracker) {
	for range time.Tick(redrawEvery) {
		p.mu.Lock()
		live := p.job == t
		if live {
			p.paint("")
		}
		p.mu.Unlock()
		if !live {
			return
		}
	}
}

// paint replaces the panel with lasting text and a new panel, in one write so that
// nothing flickers.
func (p *Progress) paint(lasting string) {
	if p.size == nil {
		fmt.Fprint(p.out, lasting)
		return
	}
	columns, rows := p.size()
	var screen strings.Builder
	if len(p.drawn) > 0 {
		height := 0
		for _, width := range p.drawn {
			height += 1 + max(0, width-1)/columns // A terminal that has shrunk wraps old lines.
		}
		fmt.Fprintf(&screen, "\r\x1b[%dA\x1b[J", height)
	}
	screen.WriteString(lasting)
	p.drawn = p.drawn[:0]
	if p.job != nil && p.job.started != nil {
		panel := p.job.panel(p.style, p.now(), columns)
		for _, line := range panel[:min(len(panel), rows-1)] {
			line = widths.TruncateString(line, columns-1, "…")
			p.drawn = append(p.drawn, widths.String(line))
			screen.WriteString(line + "\n")
		}
	}
	fmt.Fprint(p.out, screen.String())
}

func (p *Progress) say(lines ...string) {
	p.lastLine = p.now()
	p.paint(strings.Join(lines, "\n") + "\n")
}

// announce writes the lasting lines that an event deserves.
func (p *Progress) announce(t *tracker, event core.Event) {
	if finished, ok := event.(core.TrialFinished); ok {
		if trial := finished.Trial; failed(trial) && t.counts.byStatus[trial.Status] == 1 && !t.context.Only {
			lines := []string{p.style.firstLine(trial)}
			if t.context.Reproduce != nil && !t.job.VirtualClock {
				lines = append(lines, p.style.dim("  to reproduce: "+cleanLine(t.context.Reproduce(trial.Config))))
			}
			p.say(lines...)
		}
	}
	if p.size != nil {
		return
	}
	switch event := event.(type) {
	case core.JobStarted:
		p.say(append([]string{t.title(false) + ": " + t.spaceText()}, hintLines(event.Hints)...)...)
	case core.StageStarted:
		if !t.context.Only {
			p.say("searching with " + t.stageName() + ", " + t.budget())
		}
	case core.Waiting:
		if !event.Over && (!t.toldWaiting || event.For != "") {
			t.toldWaiting = true
			p.say(t.waitingFor)
		}
	case core.FinalsStarted:
		p.say(t.stamp(p.now()) + t.counts.text(false) + "; " + t.finalsText())
	case core.TrialFinished:
		p.announceTrial(t, event)
	}
}

func (p *Progress) announceTrial(t *tracker, event core.TrialFinished) {
	now := p.now()
	switch {
	case event.Default && t.plain != nil:
		p.say(t.stamp(now) + "default " + t.trialText(false, t.plain))
	case event.Best && t.best != nil && (t.bests <= freeBests || now.Sub(p.lastLine) >= time.Second):
		p.say(t.stamp(now) + "best " + t.bestText(false))
	case now.Sub(p.lastLine) >= quietFor:
		p.say(t.stamp(now) + t.counts.text(false) + strings.TrimSuffix("; "+t.timeLeft(now), "; "))
	}
}

// freeBests is how many improvements get a line each before they are thinned out.
const freeBests = 20
