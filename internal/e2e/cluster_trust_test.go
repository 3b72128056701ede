package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tunerd/tunerd/internal/clustertest"
)

func TestClusterHidesCredentialsFromItsUsersProcesses(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can hide them")
	}
	f := newFarm(t, turnstile, 1)
	c := f.begin("--nats-url", f.server.URL())
	// A tuned program sees as much as this test, of the two parties and their children.
	for _, party := range []*clustertest.Party{f.atGate(0).Party, c.Party} {
		own := fmt.Sprint("/proc/", party.Process.Pid)
		folders := []string{own}
		lists, _ := filepath.Glob(own + "/task/*/children")
		for _, list := range lists {
			children, _ := os.ReadFile(list)
			for child := range strings.FieldsSeq(string(children)) {
				folders = append(folders, "/proc/"+child)
			}
		}
		for _, folder := range folders {
			for _, name := range []string{"cmdline", "environ"} {
				// The superuser may read any process's environment.
				if text, _ := os.ReadFile(filepath.Join(folder, name)); strings.Contains(string(text), clustertest.Password) &&
					(name == "cmdline" || folder != own || os.Getuid() != 0) {
					t.Errorf("the password is in %s/%s, under %s", folder, name, party.Args[:2])
				}
			}
		}
	}
	c.finishes()
	misplaced := f.tunerd(2, "worker", f.server.URL()).says("NATS_URL")
	equal(t, "a misplaced URL is repeated", strings.Contains(misplaced.stderr.String(), clustertest.Password), false)
}

func TestClusterWantsTheSameAbsoluteInputOnAWorker(t *testing.T) {
	f := newFarm(t, turnstile, 0)
	data := filepath.Join(f.shared, "data")
	f.must(os.WriteFile(data, []byte("mine"), 0o600))
	// The cache lies among these inputs, and must not be sent.
	f.write("tune.toml", strings.Replace(turnstile, `inputs = [`, `inputs = ["**", "`+data+`", `, 1))
	c := f.begin()
	c.Says("waiting for a worker")
	f.must(os.WriteFile(data, []byte("theirs"), 0o600))
	f.hire()
	c.Says("not node0: its own .*data differs")
	f.must(os.WriteFile(data, []byte("mine"), 0o600))
	f.hire()
	f.atGate(0)
	sent, _ := filepath.Glob(filepath.Join(f.workers[1].Scratch, "*", "tree-*", f.dir, "t*"))
	equal(t, "files sent", len(sent), 1)
	c.finishes()
}

func TestWorkerRefusesAScratchFolderThatCannotHoldItsSockets(t *testing.T) {
	f := newFarm(t, turnstile, 0)
	f.tunerd(2, "worker", "--scratch", filepath.Join(f.shared, strings.Repeat("x", 60))).says("--scratch.*too long for the sockets")
}
