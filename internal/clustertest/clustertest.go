// Package clustertest runs a real NATS server and real workers on loopback, for tests and benchmarks.
package clustertest

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Password is that of a server from [NewServer]. Nothing may repeat it.
const Password = "s3cret-9f27"

// patience bounds every wait. It is far beyond what a loaded machine needs.
const patience = 2 * time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits for a condition.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// Party is a process whose standard error can be read while it runs. It ends with the test.
type Party struct {
	*exec.Cmd
	t   testing.TB
	log string
}

// Start starts a command.
func Start(t testing.TB, command *exec.Cmd) *Party {
	t.Helper()
	p := &Party{Cmd: command, t: t, log: filepath.Join(t.TempDir(), "log")}
	file, err := os.Create(p.log)
	must(t, err)
	defer file.Close()
	p.Stderr = file
	must(t, p.Start())
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			t.Logf("%s said:\n%s", p.Args, p.Said())
		}
	})
	return p
}

// Kill sends SIGKILL and waits. It is safe to repeat.
func (p *Party) Kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

// Said returns its standard error so far.
func (p *Party) Said() string {
	text, err := os.ReadFile(p.log)
	must(p.t, err)
	return string(text)
}

// Says waits until its standard error matches a pattern.
func (p *Party) Says(pattern string) *Party {
	p.t.Helper()
	matcher := regexp.MustCompile(pattern)
	Eventually(p.t, "it says "+pattern, func() bool { return matcher.MatchString(p.Said()) })
	return p
}

// Server is a nats-server with JetStream.
type Server struct {
	*Party
	// Host is its address and port, and Store the folder of its data.
	Host, Store string
}

// NewServer starts one that asks for [Password].
func NewServer(t testing.TB) *Server {
	return Configured(t, "authorization { user: tuner, password: "+Password+" }")
}

// Configured starts a server with the given configuration.
func Configured(t testing.TB, configuration string) *Server {
	t.Helper()
	if _, err := exec.LookPath("nats-server"); err != nil {
		t.Skip("missing tool: nats-server")
	}
	s := &Server{Host: "127.0.0.1:-1", Store: t.TempDir()}
	s.start(t, configuration)
	return s
}

func (s *Server) start(t testing.TB, configuration string) {
	dir := t.TempDir()
	path := filepath.Join(dir, "server.conf")
	must(t, os.WriteFile(path, []byte(configuration), 0o600))
	address, port, _ := strings.Cut(s.Host, ":")
	s.Party = Start(t, exec.Command("nats-server", "-c", path, "-js", "-sd", s.Store, "-a", address, "-p", port, "--ports_file_dir", dir))
	Eventually(t, "the server listens", func() bool {
		files, _ := filepath.Glob(filepath.Join(dir, "*.ports"))
		var ports struct{ Nats []string }
		if len(files) == 0 {
			return false
		} else if text, _ := os.ReadFile(files[0]); json.Unmarshal(text, &ports) != nil {
			return false
		}
		_, s.Host, _ = strings.Cut(ports.Nats[0], "://")
		return true
	})
}

// Restart starts a killed server again, at the same address and on the data in Store.
func (s *Server) Restart() {
	text, err := os.ReadFile(s.Args[2])
	must(s.t, err)
	s.RestartAs(string(text))
}

// RestartAs is Restart with another configuration.
func (s *Server) RestartAs(configuration string) { s.start(s.t, configuration) }

// URL holds the password.
func (s *Server) URL() string {
	return (&url.URL{Scheme: "nats", User: url.UserPassword("tuner", Password), Host: s.Host}).String()
}

// Streams returns the names of all that the server holds.
func (s *Server) Streams() (names []string) {
	conn, err := nats.Connect(s.URL())
	must(s.t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(s.t, err)
	lister := js.StreamNames(s.t.Context())
	for name := range lister.Name() {
		names = append(names, name)
	}
	must(s.t, lister.Err())
	return names
}

// Worker is a process of `tunerd worker`.
type Worker struct {
	*Party
	Scratch string
}

// StartWorker starts one as if on a machine of its own: it shares no device lock. The
// programs that it runs find its process's number in WORKER.
func (s *Server) StartWorker(binary, name string, env ...string) *Worker {
	// Sockets are made in the scratch folder, so its path must be short.
	scratch, err := os.MkdirTemp("", "w")
	must(s.t, err)
	s.t.Cleanup(func() { os.RemoveAll(scratch) })
	command := exec.Command("/bin/sh", "-c", `WORKER=$$ exec "$@"`, "sh", binary, "worker", "--name", name, "--scratch", scratch)
	command.Env = slices.Concat(os.Environ(), []string{"NATS_URL=" + s.URL(), "TUNERD_LOCK_DIR=" + s.t.TempDir()}, env)
	return &Worker{Start(s.t, command), scratch}
}

// Ready waits until the worker has reached the server.
func (w *Worker) Ready() *Worker {
	w.t.Helper()
	w.Says("waiting for jobs")
	return w
}
