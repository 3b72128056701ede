package kernel

import (
	"sync/atomic"
	"time"
)

// A watchdog notices a run that passes its deadline. Foreign code cannot be
// stopped, so the answer then asks for the process to be replaced.
type watchdog struct{ current atomic.Pointer[watched] }

type watched struct {
	start time.Time
	limit time.Duration
}

// watch marks a stretch of foreign code, until end is called. It wakes no other
// thread, which would disturb a timing.
func (w *watchdog) watch(limit time.Duration) (end func()) {
	w.current.Store(&watched{time.Now(), limit})
	return func() { w.current.Store(nil) }
}

// wait returns 0 once done closes, or the limit that was passed. No limit is
// shorter than shortest.
func (w *watchdog) wait(done <-chan struct{}, shortest time.Duration) time.Duration {
	timer := time.NewTimer(shortest)
	defer timer.Stop()
	for {
		select {
		case <-done:
			return 0
		case <-timer.C:
		}
		next := shortest
		if run := w.current.Load(); run != nil {
			if next = min(next, run.limit-time.Since(run.start)); next <= 0 {
				return run.limit
			}
		}
		timer.Reset(next)
	}
}
