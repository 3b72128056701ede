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
	"time"

	"github.com/gofrs/flock"

	"github.com/tunerd/tunerd/core"
)

// hostID names the lock of this machine's CPU.
const hostID = "host"

const (
	retryEvery = time.Millisecond
	// noticeAfter keeps a brush with one of our own builds from counting as a wait.
	noticeAfter = 5 * time.Millisecond
)

type lockMode func(*flock.Flock, context.Context, time.Duration) (bool, error)

var (
	shared    lockMode = (*flock.Flock).TryRLockContext
	exclusive lockMode = (*flock.Flock).TryLockContext
)

// lock takes a device's lock among all tunerd processes of the machine. A waiter
// holds a gate meanwhile, so that a busy process cannot keep others out for ever.
func lock(ctx context.Context, id string, mode lockMode, waiting core.Waiter) (unlock func(), err error) {
	if waiting != nil {
		over := make(chan func(), 1)
		notice := time.AfterFunc(noticeAfter, func() { over <- waiting() })
		defer func() {
			if !notice.Stop() {
				(<-over)()
			}
		}()
	}
	leaveGate, err := acquire(ctx, id+".gate", exclusive)
	if err != nil {
		return nil, err
	}
	defer leaveGate()
	return acquire(ctx, id+".lock", mode)
}

func acquire(ctx context.Context, name string, mode lockMode) (release func(), err error) {
	// Not TMPDIR, which differs between the users who share a device.
	path := filepath.Join(cmp.Or(os.Getenv("TUNERD_LOCK_DIR"), "/tmp"), "tunerd-"+url.PathEscape(name))
	// Linux refuses O_CREAT on another user's file in /tmp.
	file := flock.New(path, flock.SetFlag(os.O_RDONLY))
	_, err = mode(file, ctx, retryEvery)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createForAll(path); err == nil {
			_, err = mode(file, ctx, retryEvery)
		}
	}
	if err != nil {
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
