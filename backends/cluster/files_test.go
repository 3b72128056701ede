package cluster

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/internal/clustertest"
	"github.com/tunerd/tunerd/sdk/store"
)

func coordinate(t *testing.T, s *clustertest.Server) *Coordinator {
	return got(Connect(t.Context(), Options{Server: Server{URL: s.URL()}}, hclog.NewNullLogger()))
}

func benchOf(t *testing.T) (*session, *workbench) {
	c := coordinate(t, clustertest.NewServer(t))
	b := got(newWorkbench(&Worker{}, c.current.Load().run))
	t.Cleanup(func() {
		b.close()
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
	return c.current.Load(), b
}

func TestFilesTravelOnce(t *testing.T) {
	s, b := benchOf(t)
	content := bytes.Repeat([]byte("data"), 1<<20)
	path, digest := writeFile(t, content), store.Sum(content)
	target := core.Target{Dir: filepath.Join(filepath.Dir(path), "project"), Files: map[string]core.Digest{"../file": digest}}
	for _, kind := range []string{"first", "second"} {
		target.Kind = kind
		p, before := posting{}.of(target), s.conn.Stats()
		got(s.post(t.Context(), p))
		if dir := got(b.fetch(t.Context(), p)); !bytes.Equal(got(os.ReadFile(filepath.Join(dir, "../file"))), content) {
			t.Error("the file has changed on its way")
		}
		after := s.conn.Stats()
		if moved := int(after.InBytes+after.OutBytes-before.InBytes-before.OutBytes) / len(content); moved != map[string]int{"first": 2}[kind] {
			t.Errorf("the %s target moved the file %d times", kind, moved)
		}
	}
}

func TestWrongContentIsRefused(t *testing.T) {
	s, b := benchOf(t)
	path, digest := writeFile(t, []byte("edited")), store.Sum([]byte("original"))
	p := posting{}.of(core.Target{Dir: filepath.Dir(path), Files: map[string]core.Digest{"file": digest}})
	if _, err := s.post(t.Context(), p); err == nil || !strings.Contains(err.Error(), "changed while") {
		t.Errorf("sending an edited file gave %v", err)
	}
	got(s.objects.PutString(t.Context(), string(digest), "forged"))
	if _, err := b.fetch(t.Context(), p); !errors.Is(err, store.ErrWrongDigest) {
		t.Errorf("fetching a forged file gave %v", err)
	}
}

func TestPathsStayInScratch(t *testing.T) {
	_, b := benchOf(t)
	good := store.Sum(nil)
	for _, p := range []posting{
		{Dir: "../x"},
		{Dir: "/a/../../x"},
		{Dir: "/a", Target: core.Target{Files: map[string]core.Digest{"../../x": good}}},
		{Dir: "/a", Target: core.Target{Files: map[string]core.Digest{"/x": good}}},
		{Dir: "/a", Program: map[string]core.Digest{"b/../../../x": good}},
		{Dir: "/a", Target: core.Target{Files: map[string]core.Digest{"x": "../" + good[3:]}}},
	} {
		if _, err := b.fetch(t.Context(), p); err == nil || !strings.Contains(err.Error(), "outside") && !strings.Contains(err.Error(), "no digest") {
			t.Errorf("%+v gave %v", p, err)
		}
	}
}

func FuzzLayout(f *testing.F) {
	f.Add("/home/user", "../shared/x.h")
	f.Add("//..", "a/./../..")
	f.Fuzz(func(t *testing.T, from, path string) {
		dir, files, err := posting{Dir: from, Program: map[string]core.Digest{path: store.Sum(nil)}}.layout()
		for place := range files {
			full := filepath.Join("/scratch", place)
			if err != nil || !strings.HasPrefix(full+"/", "/scratch/") || full != filepath.Join("/scratch", dir, path) {
				t.Errorf("%q from %q lies at %q", path, from, full)
			}
		}
	})
}

func TestMessageOverTheServersLimit(t *testing.T) {
	s, _ := benchOf(t)
	replies := make(chan reply, 1)
	s.waiting.Store(uint64(7), replies)
	long := strings.Repeat("x", 2*int(s.conn.MaxPayload()))
	if err := s.send(t.Context(), coordinatorKey, reply{ID: 7, Error: long}); err != nil {
		t.Fatal(err)
	}
	if answer := <-replies; answer.Error != long {
		t.Errorf("%d of %d bytes arrived", len(answer.Error), len(long))
	}
}

func TestCloseSweepsOnlyWhatKilledCoordinatorsLeft(t *testing.T) {
	server := clustertest.NewServer(t)
	alive, closing := coordinate(t, server), coordinate(t, server)
	defer alive.Close()
	dead := got(closing.link.createRun(t.Context(), ShortestLease))
	got(dead.js.CreateKeyValue(context.Background(), jetstream.KeyValueConfig{Bucket: "tunerd-of-the-user"}))
	time.Sleep(ShortestLease + 100*time.Millisecond)
	if err := closing.Close(); err != nil {
		t.Fatal(err)
	}
	left := strings.Join(server.Streams(), " ")
	if strings.Count(left, alive.current.Load().name) != 3 || !strings.Contains(left, "of-the-user") || strings.Count(left, " ") != 3 {
		t.Errorf("the server holds %s", left)
	}
}

func TestTransferOutlastsTheLibrarysTimeout(t *testing.T) {
	t.Parallel()
	s, _ := benchOf(t)
	content := bytes.Repeat([]byte("data"), 1<<20)
	digest := store.Sum(content)
	var tries int
	err := errors.Join(s.uploadBytes(t.Context(), digest, content), s.download(t.Context(), digest, func(from io.Reader) error {
		if tries++; tries == 1 {
			time.Sleep(s.js.Options().DefaultTimeout + time.Second/2)
		}
		_, err := io.Copy(io.Discard, store.Checked(from, digest))
		return err
	}))
	if err != nil || tries != 1 {
		t.Errorf("%d tries, %v", tries, err)
	}
}
