package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// transfers is how many files travel at once.
const transfers = 8

// session is the coordinator's side of a run.
type session struct {
	*run
	coordinator *Coordinator
	ctx         context.Context
	end         context.CancelFunc
	opened      time.Time
	// waiting holds the channel for each request's reply, by its ID.
	waiting sync.Map
	// uploads holds a function for each digest, which waits for its one upload.
	uploads sync.Map

	mu      sync.Mutex
	members map[string]*member // by key
}

// member is a worker for as long as it is present. One that comes back is a new member.
type member struct {
	presence
	session *session
	serial  uint64
	key     string
	// ctx ends when it is lost.
	ctx    context.Context
	lose   context.CancelFunc
	misses int
}

func (m *member) id() string { return strconv.FormatUint(m.serial, 10) }

// listen takes in replies, and workers as they arrive and say goodbye.
func (s *session) listen(ctx context.Context) error {
	replies, err := s.receive(ctx, coordinatorKey, s.takeReply)
	if err != nil {
		return err
	}
	watcher, err := s.present.WatchAll(s.ctx)
	if err != nil {
		replies.Stop()
		return err
	}
	context.AfterFunc(s.ctx, replies.Stop)
	go func() {
		for entry := range watcher.Updates() {
			if entry != nil {
				s.notice(entry)
			}
		}
	}()
	return nil
}

// takeReply passes on the first reply to a request that is still wanted, and drops any other.
func (s *session) takeReply(message jetstream.Msg) {
	var answer reply
	if err := s.read(s.ctx, message, &answer); err != nil {
		s.log.Warn("a worker's reply cannot be read", "error", err)
	} else if waiter, wanted := s.waiting.LoadAndDelete(answer.ID); wanted {
		waiter.(chan reply) <- answer
	}
	_ = message.Ack() // else it comes again
}

func (s *session) notice(entry jetstream.KeyValueEntry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch known := s.members[entry.Key()]; {
	case entry.Operation() != jetstream.KeyValuePut:
		if known != nil {
			s.dismiss(known, "has left")
		}
	case known == nil && entry.Key() != coordinatorKey:
		m := &member{session: s, key: entry.Key(), serial: s.coordinator.serial.Add(1)}
		if json.Unmarshal(entry.Value(), &m.presence) == nil {
			m.ctx, m.lose = context.WithCancel(s.ctx)
			s.members[m.key] = m
			s.log.Info("a worker has joined", "worker", m.Name)
		}
	}
}

// dismiss needs the lock.
func (s *session) dismiss(m *member, why string) {
	delete(s.members, m.key)
	m.lose()
	s.coordinator.say(fmt.Sprintf("the worker %s %s", m.Name, why))
}

// callRoll finds the workers whose keys have expired, which a watcher is not told of.
func (s *session) callRoll() {
	ctx, cancel := context.WithTimeout(s.ctx, s.beat)
	defer cancel()
	keys, err := s.present.Keys(ctx)
	if err != nil || ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, m := range s.members {
		if m.misses++; slices.Contains(keys, key) {
			m.misses = 0
		} else if m.misses == mostMisses {
			s.dismiss(m, "has gone silent; its trials go to others")
		}
	}
}

// roll returns the members in the order that they joined.
func (s *session) roll() []*member {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.members), func(a, b *member) int { return cmp.Compare(a.serial, b.serial) })
}

// once makes an upload, unless it has been made or begun, and waits for it.
func (s *session) once(ctx context.Context, digest core.Digest, upload func() error) error {
	first, _ := s.uploads.LoadOrStore(digest, sync.OnceValue(upload))
	done := make(chan error, 1)
	go func() { done <- first.(func() error)() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// post puts a target and its files in the object store.
func (s *session) post(ctx context.Context, p posting) (core.Digest, error) {
	encoded, err := json.Marshal(p)
	if err != nil {
		return "", err
	}
	digest := store.Sum(encoded)
	return digest, s.once(ctx, digest, func() error {
		var group errgroup.Group
		group.SetLimit(transfers)
		for path, digest := range p.files() {
			group.Go(func() error {
				return s.once(s.ctx, digest, func() error { return s.uploadFile(filepath.Join(p.Dir, path), digest) })
			})
		}
		return cmp.Or(group.Wait(), s.uploadBytes(s.ctx, digest, encoded))
	})
}

func (s *session) uploadFile(path string, digest core.Digest) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err = s.upload(s.ctx, digest, file); errors.Is(err, store.ErrWrongDigest) {
		return fmt.Errorf("%s changed while tunerd was running; run it again", path)
	} else if err != nil {
		return fmt.Errorf("sending %s to the NATS server: %w", path, err)
	}
	return nil
}

// call makes one request of a member. The worker's own error is in the reply.
func (m *member) call(ctx context.Context, p posting, question request) (answer reply, err error) {
	s := m.session
	bounded, cancel := joined(ctx, m.ctx)
	defer cancel()
	question.ID = s.coordinator.serial.Add(1)
	answers := make(chan reply, 1)
	s.waiting.Store(question.ID, answers)
	defer s.waiting.Delete(question.ID)
	if question.Posting, err = s.post(bounded, p); err == nil {
		err = s.send(bounded, m.key, question)
	}
	if err == nil {
		select {
		case answer = <-answers:
			return answer, nil
		case <-bounded.Done():
		}
	} else if bounded.Err() == nil {
		return answer, err
	}
	// A worker that was only cut off finds this when it is back.
	go func() { _ = s.send(s.ctx, m.key, request{ID: question.ID, Cancel: true}) }()
	return answer, cmp.Or(ctx.Err(), core.ErrWorkerLost)
}
