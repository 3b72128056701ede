package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/nats-io/nats.go"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
)

const (
	// lookEvery is how often a worker looks for runs, in case it has missed a notice.
	lookEvery = time.Second
	// streamNotices is where JetStream says that a stream was made or removed.
	streamNotices = "$JS.EVENT.ADVISORY.STREAM.*.*"
	// longestScratch keeps a [plugins.Host] from putting its sockets elsewhere.
	longestScratch = 60
)

// Worker offers this machine's devices to every run on a server. Its scratch folders are
// in TMPDIR, and each goes when its run does.
type Worker struct {
	Server
	// Name is recorded in trials. It defaults to the host's name and the process's number.
	Name string
	// Builds is how many run at once. The default is the number of CPUs.
	Builds int
	// Find returns how to start the named executor.
	Find func(name string) (plugins.Command, error)
	// Log may be nil.
	Log hclog.Logger
	// Say is given a line when the worker is ready, and when it joins or leaves a job. It may be nil.
	Say func(line string)
}

// Serve works until ctx ends, and then leaves every run. It takes every NATS_ variable out
// of this process's environment.
func (w Worker) Serve(ctx context.Context) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	w.Name, w.Builds = cmp.Or(w.Name, fmt.Sprint(host, "-", os.Getpid())), cmp.Or(w.Builds, runtime.NumCPU())
	if w.Log == nil {
		w.Log = hclog.NewNullLogger()
	}
	if w.Say == nil {
		w.Say = func(string) {}
	}
	l, err := connect(ctx, w.Server, w.Log)
	if err != nil {
		return err
	}
	defer l.conn.Close()
	if err := w.tryScratch(); err != nil {
		return err
	}
	notices := make(chan struct{}, 1)
	_, err = l.conn.Subscribe(streamNotices, func(*nats.Msg) {
		select {
		case notices <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return err
	}
	w.Say(fmt.Sprintf("the worker %s is waiting for jobs at %s", w.Name, l.hosts))

	var shifts sync.WaitGroup
	defer shifts.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	joined := map[string]context.CancelFunc{}
	for ctx.Err() == nil {
		if err := l.vet(); badInput(err) {
			return err
		} else if names, listErr := l.listRuns(ctx); err == nil && listErr == nil {
			w.follow(ctx, l, names, joined, &shifts)
		}
		select {
		case <-notices:
		case <-time.After(lookEvery):
		case <-ctx.Done():
		}
	}
	return nil
}

// tryScratch has a worker that cannot keep to its scratch folder say so now, and not at its first job.
func (w *Worker) tryScratch() error {
	if dir, _ := filepath.Abs(os.TempDir()); len(dir) > longestScratch {
		return core.BadInput("--scratch", "%s is over %d bytes long, which is too long for the sockets in it; give a shorter path, or a link to it", dir, longestScratch)
	}
	host, err := plugins.NewHost(w.Log)
	if err == nil {
		host.Close()
	}
	return err
}

// follow joins the runs that are new, and leaves those that are gone.
func (w *Worker) follow(ctx context.Context, l *link, names []string, joined map[string]context.CancelFunc, shifts *sync.WaitGroup) {
	for name, leave := range joined {
		if !slices.Contains(names, name) {
			leave()
			delete(joined, name)
		}
	}
	for _, name := range names {
		if joined[name] != nil {
			continue
		}
		ctx, leave := context.WithCancel(ctx)
		joined[name] = leave
		shifts.Go(func() {
			for again := true; again; again = pause(ctx, DefaultLease) {
				if err := w.attend(ctx, l, name); err != nil && ctx.Err() == nil {
					w.Log.Warn("leaving a job", "job", name, "error", err)
				}
			}
		})
	}
}
