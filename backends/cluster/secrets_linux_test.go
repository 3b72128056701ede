package cluster

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tunerd/tunerd/internal/clustertest"
)

// The end-to-end test cannot see this when it runs as the superuser.
func TestConnectingClosesTheProcessToOthers(t *testing.T) {
	wantConnect(t, Server{URL: clustertest.NewServer(t).URL()}, "")
	if got(unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0)) != 0 {
		t.Error("its user's other processes can read its environment")
	}
}
