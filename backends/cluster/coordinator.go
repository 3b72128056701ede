package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tunerd/tunerd/core"
)

// Options are a coordinator's.
type Options struct {
	Server
	// Lease defaults to [DefaultLease].
	Lease time.Duration
	// Say is given what the user should know, a line at a time, from any goroutine. It may be nil.
	Say func(line string)
}

// A Coordinator hands the jobs of one run to workers.
type Coordinator struct {
	link    *link
	options Options
	// ctx lasts until Close.
	ctx  context.Context
	stop context.CancelFunc
	kept chan struct{}
	// current is replaced if the server loses or removes the run.
	current atomic.Pointer[session]
	// serial numbers requests and members.
	serial atomic.Uint64
	said   sync.Map
}

// Connect reaches the server and opens a run there. It takes every NATS_ variable out of
// this process's environment.
func Connect(ctx context.Context, options Options, log hclog.Logger) (*Coordinator, error) {
	if options.Lease = cmp.Or(options.Lease, DefaultLease); options.Lease < ShortestLease {
		return nil, core.BadInput("--lease", "must be at least %s", ShortestLease)
	}
	l, err := connect(ctx, options.Server, log)
	if err != nil {
		return nil, err
	}
	c := &Coordinator{link: l, options: options, kept: make(chan struct{})}
	c.ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	if err := c.open(ctx); err != nil {
		c.stop()
		l.conn.Close()
		return nil, err
	}
	go c.keep()
	return c, nil
}

// Close removes the run from the server, and any that killed coordinators have left there.
func (c *Coordinator) Close() error {
	c.stop()
	<-c.kept
	defer c.link.conn.Close()
	if err := c.link.removeRun(c.ctx, c.current.Load().name); err != nil {
		return err
	}
	return c.link.sweep(context.WithoutCancel(c.ctx))
}

func (c *Coordinator) say(line string) {
	if c.options.Say != nil {
		c.options.Say(line)
	}
}

func (c *Coordinator) sayOnce(line string) {
	if _, before := c.said.LoadOrStore(line, true); !before {
		c.say(line)
	}
}

func (c *Coordinator) open(ctx context.Context) error {
	r, err := c.link.createRun(ctx, c.options.Lease)
	if err != nil {
		return err
	}
	s := &session{run: r, coordinator: c, opened: time.Now(), members: map[string]*member{}}
	s.ctx, s.end = context.WithCancel(c.ctx)
	if err := c.link.persist(ctx, s.listen); err != nil {
		s.end()
		return errors.Join(err, c.link.removeRun(ctx, r.name))
	}
	c.current.Store(s)
	return nil
}

// keep renews the coordinator's key. If the run is gone, as when the server has come back
// without its data or the workers took a long silence for death, it opens another.
func (c *Coordinator) keep() {
	defer close(c.kept)
	for pause(c.ctx, c.current.Load().beat) {
		s := c.current.Load()
		ctx, cancel := context.WithTimeout(c.ctx, s.beat)
		_, renewErr := s.present.Put(ctx, coordinatorKey, nil)
		cancel()
		// The queue is the first part of a run to be removed.
		ctx, cancel = context.WithTimeout(c.ctx, s.beat)
		_, err := s.js.Stream(ctx, s.name)
		cancel()
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			c.reopen(s)
		} else if renewErr == nil {
			s.callRoll()
		}
	}
}

func (c *Coordinator) reopen(gone *session) {
	if gone.ctx.Err() == nil {
		c.say("the job is gone from the NATS server; opening it again")
	}
	gone.end()
	if err := errors.Join(c.link.removeRun(c.ctx, gone.name), c.open(c.ctx)); err != nil && c.ctx.Err() == nil {
		c.sayOnce(err.Error())
	}
}
