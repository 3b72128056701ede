package cache

import "golang.org/x/sys/unix"

// isLocal is true only for file systems that are known to be on this machine.
func isLocal(path string) bool {
	var system unix.Statfs_t
	return unix.Statfs(path, &system) == nil && system.Flags&unix.MNT_LOCAL != 0
}
