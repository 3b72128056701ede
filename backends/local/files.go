package local

import (
	"container/list"
	"os"
	"path/filepath"
	"sync"

	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/sdk/store"
)

// storeCap bounds the bytes of binaries kept. The user's own files do not count.
const storeCap = 1 << 30

// files fills a store with targets' files, and evicts the binaries used longest ago.
type files struct {
	store store.Store
	cap   int64

	mu       sync.Mutex
	imported map[core.Digest]bool
	binaries map[core.Digest]*binary
	byUse    list.List // of the binaries in the store, the latest in front
	size     int64
}

type binary struct {
	digest core.Digest
	size   int64
	recipe core.BuildRequest
	place  *list.Element // nil once evicted
}

func newFiles(s store.Store, capacity int64) *files {
	return &files{store: s, cap: capacity, imported: map[core.Digest]bool{}, binaries: map[core.Digest]*binary{}}
}

// provide copies the target's files in, so that later edits cannot reach the job.
func (f *files) provide(target core.Target) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for path, digest := range target.Files {
		if f.imported[digest] {
			continue
		}
		if err := f.store.Import(filepath.Join(target.Dir, path), digest); err != nil {
			return err
		}
		f.imported[digest] = true
	}
	return nil
}

// keep notes a binary that a build has stored, if it stored one.
func (f *files) keep(digest core.Digest, recipe core.BuildRequest) {
	info, err := os.Stat(f.store.Path(digest))
	if digest == "" || err != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if known := f.binaries[digest]; f.imported[digest] || known != nil && known.place != nil {
		return
	}
	added := &binary{digest: digest, size: info.Size(), recipe: recipe}
	added.place = f.byUse.PushFront(added)
	f.binaries[digest] = added
	for f.size += added.size; f.size > f.cap && f.byUse.Len() > 1; {
		oldest := f.byUse.Remove(f.byUse.Back()).(*binary)
		oldest.place = nil
		f.size -= oldest.size
		_ = os.Remove(f.store.Path(oldest.digest)) // else it goes with the scratch folder
	}
}

// use marks a binary as just used. If it was evicted, use returns how to build it.
func (f *files) use(digest core.Digest) *core.BuildRequest {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch known := f.binaries[digest]; {
	case known == nil:
	case known.place == nil:
		return &known.recipe
	default:
		f.byUse.MoveToFront(known.place)
	}
	return nil
}
