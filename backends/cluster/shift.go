package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// shift is a worker's part in one run.
type shift struct {
	*run
	ctx   context.Context
	bench *workbench

	mu sync.Mutex
	// taken holds every request that has come, by its ID: how to cancel it, or nil once it is over.
	taken   map[uint64]context.CancelFunc
	running sync.WaitGroup
}

// errOrphaned says that a run's coordinator has been silent for a lease.
var errOrphaned = errors.New("its coordinator has gone silent")

// attend works for a run until ctx ends. If the coordinator dies, it removes the run.
func (w *Worker) attend(ctx context.Context, l *link, name string) error {
	var r *run
	err := l.persist(ctx, func(ctx context.Context) (err error) {
		r, err = l.openRun(ctx, name)
		return err
	})
	if err == nil {
		err = r.watchCoordinator(ctx, r.beat/100, func() bool { return false })
	}
	if err == nil {
		err = w.work(ctx, r)
	}
	if errors.Is(err, errOrphaned) {
		return errors.Join(err, l.removeRun(ctx, name))
	}
	return err
}

// watchCoordinator looks for the coordinator's key at intervals, until it is there and goOn says no.
func (r *run) watchCoordinator(ctx context.Context, interval time.Duration, goOn func() bool) error {
	for seen := time.Now(); ; {
		bounded, cancel := context.WithTimeout(ctx, r.beat)
		_, err := r.present.Get(bounded, coordinatorKey)
		cancel()
		switch {
		case err == nil && !goOn():
			return nil
		case !errors.Is(err, jetstream.ErrKeyNotFound):
			// While the server is away, so may the coordinator be.
			seen = time.Now()
		case time.Since(seen) > mostMisses*r.beat:
			return errOrphaned
		}
		if !pause(ctx, interval) {
			return ctx.Err()
		}
	}
}

func (w *Worker) work(ctx context.Context, r *run) error {
	bench, err := newWorkbench(w, r)
	if err != nil {
		return err
	}
	defer bench.close()
	ctx, stop := context.WithCancel(ctx)
	s := &shift{run: r, ctx: ctx, bench: bench, taken: map[uint64]context.CancelFunc{}}
	defer s.wait()
	defer stop()

	key := rand.Text()
	var requests jetstream.ConsumeContext
	err = r.persist(ctx, func(ctx context.Context) (err error) {
		if r.objects, err = r.js.ObjectStore(ctx, r.name); err == nil {
			requests, err = r.receive(ctx, key, s.take)
		}
		return err
	})
	if err != nil {
		return err
	}
	defer requests.Stop()
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.beat)
		defer cancel()
		_ = r.present.Delete(ctx, key) // else it expires
	}()
	w.Say("joined the job " + r.name)
	defer w.Say("left the job " + r.name)
	value, _ := json.Marshal(presence{Protocol: Protocol, Name: w.Name, Builds: w.Builds}) // it always encodes
	return r.watchCoordinator(ctx, r.beat, func() bool {
		ctx, cancel := context.WithTimeout(ctx, r.beat)
		defer cancel()
		_, _ = r.present.Put(ctx, key, value) // the next beat tries again
		return true
	})
}

// wait follows the end of the shift's context, after which no request starts.
func (s *shift) wait() {
	s.mu.Lock()
	clear(s.taken)
	s.mu.Unlock()
	s.running.Wait()
}

// take starts a request, unless it has come before. It is acknowledged once its reply is stored.
func (s *shift) take(message jetstream.Msg) {
	var question request
	if err := s.read(s.ctx, message, &question); err != nil {
		s.log.Warn("a request cannot be read", "error", err)
		_ = message.Term()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch cancel, known := s.taken[question.ID]; {
	case s.ctx.Err() != nil:
	case question.Cancel || known && cancel == nil:
		if s.taken[question.ID] = nil; cancel != nil {
			cancel()
		}
		_ = message.Ack() // else it comes again
	case !known:
		ctx, cancel := context.WithCancel(s.ctx)
		s.taken[question.ID] = cancel
		s.running.Go(func() {
			defer cancel()
			go s.hold(ctx, message)
			s.answer(ctx, question)
			s.mu.Lock()
			defer s.mu.Unlock()
			s.taken[question.ID] = nil
			_ = message.Ack()
		})
	}
}

// hold keeps a request from being delivered again while it runs.
func (s *shift) hold(ctx context.Context, message jetstream.Msg) {
	for pause(ctx, s.beat) {
		_ = message.InProgress() // a repeat does no harm
	}
}

func (s *shift) answer(ctx context.Context, question request) {
	// The server may have been replaced by one that lets anyone send work.
	if s.persist(ctx, func(context.Context) error { return s.vet() }) != nil {
		return
	}
	answer := s.bench.do(ctx, question)
	if ctx.Err() != nil {
		return
	}
	if err := s.send(ctx, coordinatorKey, answer); err != nil && ctx.Err() == nil {
		s.log.Warn("a reply cannot be sent", "error", err)
		_ = s.send(ctx, coordinatorKey, reply{ID: question.ID, Error: "its reply could not be sent: " + err.Error()})
	}
}
