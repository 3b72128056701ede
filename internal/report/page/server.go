package page

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// farewell is how long an open page is given to fetch the end of a run.
const farewell = 3 * time.Second

// server hands out the runs that were published. It computes nothing, so no number of
// requests can make work for the machine that is being timed.
type server struct {
	// URL holds a secret, since every user of a machine can reach its loopback interface.
	URL    string
	secret string
	http   http.Server

	mu      sync.Mutex
	current update
	// versions holds the one in which each run last changed.
	versions []int
	// news is closed and replaced at each change.
	news chan struct{}
	// watched is set once a page has asked for updates, and told closed once one has had the last.
	watched  atomic.Bool
	told     chan struct{}
	markTold func()
}

func newServer(port uint16) (*server, error) {
	listener, err := net.Listen("tcp4", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	s := &server{secret: rand.Text(), news: make(chan struct{}), told: make(chan struct{})}
	s.URL, s.markTold = fmt.Sprintf("http://%s/%s/", listener.Addr(), s.secret), sync.OnceFunc(func() { close(s.told) })
	s.http.Handler, s.http.ReadHeaderTimeout = s, 10*time.Second
	go func() { _ = s.http.Serve(listener) }() // It ends with Close.
	return s, nil
}

func (s *server) nextSlot() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.versions)
}

// publish replaces a run, or adds one in the next slot.
func (s *server) publish(slot int, run []byte) {
	s.change(func() {
		if slot == len(s.versions) {
			s.current.runs, s.versions = append(s.current.runs, nil), append(s.versions, 0)
		}
		s.current.runs[slot], s.versions[slot] = run, s.current.version
	})
}

func (s *server) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.version++
	apply()
	close(s.news)
	s.news = make(chan struct{})
}

// since returns what has changed after a version, and what will tell of the next change.
func (s *server) since(version int) (update, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := update{version: s.current.version, done: s.current.done}
	for i, run := range s.current.runs {
		if s.versions[i] <= version {
			run = []byte("null")
		}
		u.runs = append(u.runs, run)
	}
	return u, s.news
}

// Close lets an open page have the last update, and stops serving.
func (s *server) Close() {
	s.change(func() { s.current.done = true })
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if s.watched.Load() {
		select {
		case <-s.told:
		case <-ctx.Done():
		}
	}
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close()
	}
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	// A site that points its own name at this machine still sends that name. The port is
	// free, for tunnels.
	host := (&url.URL{Host: r.Host}).Hostname()
	secret, resource, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case host != "localhost" && !net.ParseIP(host).IsLoopback() || subtle.ConstantTimeCompare([]byte(secret), []byte(s.secret)) != 1:
		http.Error(w, "Use the whole address that tunerd printed.", http.StatusForbidden)
	case !slash:
		http.Redirect(w, r, "/"+secret+"/", http.StatusFound)
	case resource == "":
		header.Set("Content-Type", "text/html; charset=utf-8")
		all, _ := s.since(0)
		_ = writePage(w, all) // The reader may have left.
	case resource == "updates":
		s.serveUpdate(w, r)
	default:
		http.NotFound(w, r)
	}
}

// serveUpdate answers once there is news, so that a page need not poll.
func (s *server) serveUpdate(w http.ResponseWriter, r *http.Request) {
	after, err := strconv.Atoi(r.URL.Query().Get("after"))
	if err != nil {
		http.Error(w, "after must be a number", http.StatusBadRequest)
		return
	}
	s.watched.Store(true)
	u, news := s.since(after)
	for u.version <= after && !u.done {
		select {
		case <-news:
			u, news = s.since(after)
		case <-r.Context().Done():
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	parts := u.parts()
	if _, err := parts.WriteTo(w); err == nil && u.done {
		s.markTold()
	}
}
