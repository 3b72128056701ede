package cluster

import "golang.org/x/sys/unix"

// closeToChildren keeps other processes of this user out of this one's memory. That is
// also where /proc shows the environment that it started with.
func closeToChildren() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
