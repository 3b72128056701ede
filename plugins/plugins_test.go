package plugins

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/tunerd/tunerd/sdk/handshake"
)

const ownerVariable = "PLUGINS_TEST_OWNER"

func TestMain(m *testing.M) {
	switch {
	case Requested() == "parent":
		// The grandchild holds the test's pipe open for as long as it lives.
		grandchild := exec.Command("sleep", "600")
		grandchild.Stdout, _ = os.OpenFile(os.Getenv(ownerVariable), os.O_WRONLY, 0)
		if grandchild.Start() == nil {
			handshake.Serve(func(*grpc.Server) {})
		}
	case os.Getenv(ownerVariable) != "":
		host, err := NewHost(nil)
		if err == nil {
			_, err = host.Start(context.Background(), Builtin("parent"))
		}
		fmt.Println(err)
		time.Sleep(time.Hour)
	default:
		m.Run()
	}
}

func newHost(t *testing.T) *Host {
	host, err := NewHost(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	return host
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	// The folder's name is too long for a socket's path.
	scratch, pipe := filepath.Join(t.TempDir(), strings.Repeat("long ", 20)), filepath.Join(t.TempDir(), "pipe")
	if err := errors.Join(os.Mkdir(scratch, 0o700), exec.Command("mkfifo", pipe).Run()); err != nil {
		t.Fatal(err)
	}
	owner := exec.Command(os.Args[0])
	owner.Env = append(os.Environ(), ownerVariable+"="+pipe, "TMPDIR="+scratch)
	said, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	held, err := os.Open(pipe)
	line, _ := bufio.NewReader(said).ReadString('\n')
	if err := errors.Join(err, owner.Process.Kill()); err != nil || line != "<nil>\n" {
		t.Fatal(err, line)
	}
	_ = owner.Wait()
	if _, err := io.ReadAll(held); err != nil { // returns once plugin and grandchild are dead
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if left, _ := os.ReadDir(scratch); len(left) == 0 {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("left behind: %v", left)
		}
	}
}

func TestAFailedHandshakeShowsStandardError(t *testing.T) {
	_, err := newHost(t).Start(t.Context(), Command{Path: "sh", Args: []string{"-c", "echo no module named grpc >&2; exit 3"}})
	if err == nil || !strings.Contains(err.Error(), "no module named grpc") {
		t.Errorf("got %v", err)
	}
	if _, err := newHost(t).Start(t.Context(), Command{Path: "/no/such/plugin"}); err == nil {
		t.Error("a missing plugin started")
	}
}

func TestACancelledStartReturns(t *testing.T) {
	// Whenever the cancel falls, the plugin must die of it and not run to its end.
	host, marker := newHost(t), filepath.Join(t.TempDir(), "survived")
	for after := time.Duration(0); after < 5*time.Millisecond; after += 100 * time.Microsecond {
		ctx, cancel := context.WithTimeout(t.Context(), after)
		_, err := host.Start(ctx, Command{Path: "sh", Args: []string{"-c", `sleep 20; touch "$0"`, marker}})
		cancel()
		if _, absent := os.Stat(marker); !errors.Is(err, context.DeadlineExceeded) || absent == nil {
			t.Fatalf("cancelled after %v: got %v; survived: %t", after, err, absent == nil)
		}
	}
}

func TestRunCapsOutputAndIgnoresWhatIsLeftRunning(t *testing.T) {
	output, err := newHost(t).Run(t.Context(), t.TempDir(), []string{"sh", "-c", "echo first; seq 200000; sleep 600 & echo last"})
	if err != nil || len(output) > 3*keptBytes || !strings.HasPrefix(output, "first") || !strings.HasSuffix(output, "last\n") {
		t.Errorf("got %v and %d bytes", err, len(output))
	}
}
