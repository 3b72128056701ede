package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"

	"github.com/tunerd/tunerd/core"
)

// hostID names the lock of this machine's CPU.
const hostID = "host"

const retryEvery = time.Millisecond

type lockMode func(*flock.Flock) (bool, error)

var (
	shared    lockMode = (*flock.Flock).TryRLock
	exclusive lockMode = (*flock.Flock).TryLock
)

// queues holds a semaphore for each device, so that this process's own requests
// never meet at a gate and take each other for strangers.
var queues sync.Map

// LockHost keeps every tunerd process on the machine from compiling, and from timing
// on its CPU, until unlock is called.
func LockHost(ctx context.Context, waiting core.Waiter) (unlock func(), err error) {
	return lock(ctx, hostID, exclusive, waiting)
}

// lock takes a device's lock among all tunerd processes of the machine. A waiter
// holds a gate meanwhile, so that a busy process cannot keep others out for ever.
func lock(ctx context.Context, id string, mode lockMode, waiting core.Waiter) (unlock func(), err error) {
	stored, _ := queues.LoadOrStore(id, semaphore.NewWeighted(1))
	queue := stored.(*semaphore.Weighted)
	if err := queue.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer queue.Release(1)
	leaveGate, err := acquire(ctx, id+".gate", exclusive, waiting)
	if err != nil {
		return nil, err
	}
	defer leaveGate()
	return acquire(ctx, id+".lock", mode, waiting)
}

func acquire(ctx context.Context, name string, try lockMode, waiting core.Waiter) (release func(), err error) {
	// Not TMPDIR, which differs between the users who share a device.
	path := filepath.Join(cmp.Or(os.Getenv("TUNERD_LOCK_DIR"), "/tmp"), "tunerd-"+url.PathEscape(name))
	// Linux refuses O_CREAT on another user's file in /tmp.
	file := flock.New(path, flock.SetFlag(os.O_RDONLY))
	locked, err := try(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createForAll(path); err == nil {
			locked, err = try(file)
		}
	}
	if !locked && err == nil && waiting != nil {
		defer waiting()()
	}
	for !locked && err == nil && ctx.Err() == nil {
		time.Sleep(retryEvery)
		locked, err = try(file)
	}
	if !locked {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("locking the device (TUNERD_LOCK_DIR sets the folder): %w", err))
	}
	return func() { _ = file.Close() }, nil
}

func createForAll(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(file.Chmod(0o666), file.Close())
}
