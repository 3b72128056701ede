package core

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

// A task is slow work that touches none of the scheduler's state. It returns what it
// cost, and an event: a function that the scheduler runs when the work is over.
type task func() (cost time.Duration, event func())

// A loop runs tasks and feeds their events to the scheduler, one at a time.
type loop interface {
	now() time.Duration
	// skip moves the clock on.
	skip(time.Duration)
	start(task)
	running() int
	// next runs one event. It may return without, at the latest when the clock
	// reaches until or ctx ends.
	next(ctx context.Context, until time.Duration)
	// abandon drops the events of running tasks, whose context must have ended.
	abandon()
}

// liveLoop runs tasks in goroutines, by the wall clock less any wait for a device.
type liveLoop struct {
	origin time.Time
	waits  *waits
	events chan func()
	count  int
}

// pollEvery is how soon a long wait for a device is noticed.
const pollEvery = 200 * time.Millisecond

func (l *liveLoop) now() time.Duration {
	total, _ := l.waits.read()
	return time.Since(l.origin) - total
}

func (l *liveLoop) skip(d time.Duration) { l.origin = l.origin.Add(-d) }

func (l *liveLoop) running() int { return l.count }

func (l *liveLoop) start(work task) {
	l.count++
	go func() {
		_, event := work()
		l.events <- event
	}()
}

func (l *liveLoop) next(ctx context.Context, until time.Duration) {
	select {
	case event := <-l.events:
		l.count--
		event()
	case <-time.After(min(pollEvery, max(time.Millisecond, until-l.now()))):
	case <-ctx.Done():
	}
}

func (l *liveLoop) abandon() {
	for ; l.count > 0; l.count-- {
		<-l.events
	}
}

// virtualLoop runs each task at once, and holds its event back by the task's cost.
type virtualLoop struct {
	clock time.Duration
	queue []timedEvent // in order of time, then of start
}

type timedEvent struct {
	at    time.Duration
	event func()
}

func (l *virtualLoop) now() time.Duration   { return l.clock }
func (l *virtualLoop) skip(d time.Duration) { l.clock += d }
func (l *virtualLoop) running() int         { return len(l.queue) }
func (l *virtualLoop) abandon()             { l.queue = nil }

func (l *virtualLoop) start(work task) {
	cost, event := work()
	l.queue = append(l.queue, timedEvent{l.clock + cost, event})
	slices.SortStableFunc(l.queue, func(a, b timedEvent) int { return cmp.Compare(a.at, b.at) })
}

func (l *virtualLoop) next(_ context.Context, until time.Duration) {
	if len(l.queue) == 0 {
		l.clock += pollEvery
		return
	}
	first := l.queue[0]
	if l.clock = max(l.clock, min(first.at, until)); first.at <= until {
		l.queue = l.queue[1:]
		first.event()
	}
}

// waits totals the time in which any request waited for another process.
type waits struct {
	mu      sync.Mutex
	waiting int
	since   time.Time
	total   time.Duration
}

// begin is a [Waiter].
func (w *waits) begin() (over func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting++; w.waiting == 1 {
		w.since = time.Now()
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.waiting--; w.waiting == 0 {
			w.total += time.Since(w.since)
		}
	}
}

// read returns the total, and the part of it that is the wait in progress.
func (w *waits) read() (total, current time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting > 0 {
		current = time.Since(w.since)
	}
	return w.total + current, current
}
