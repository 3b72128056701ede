package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tunerd/tunerd/backends/command"
	"github.com/tunerd/tunerd/backends/local"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
	"github.com/tunerd/tunerd/sdk/store"
)

// workbench carries out one run's requests with local executors, in a scratch folder of its own.
type workbench struct {
	worker *Worker
	run    *run
	host   *plugins.Host
	files  store.Store
	// artifacts holds all that was built here, by [recipe].
	artifacts sync.Map

	mu        sync.Mutex
	stations  map[core.Digest]*station // by posting
	executors map[string]*local.Executor
}

// station is a posting, made ready on this machine.
type station struct {
	executor *local.Executor
	target   core.Target
	// program is empty for a built-in executor.
	program string
}

// recipe says what an artifact is a build of.
type recipe struct {
	station       *station
	label, config string
	reference     bool
}

func newWorkbench(w *Worker, r *run) (*workbench, error) {
	host, err := plugins.NewHost(w.Log)
	if err != nil {
		return nil, err
	}
	dir, err := host.TempDir("files")
	if err != nil {
		host.Close()
		return nil, err
	}
	return &workbench{
		worker: w, run: r, host: host, files: store.Store(dir),
		stations: map[core.Digest]*station{}, executors: map[string]*local.Executor{},
	}, nil
}

func (b *workbench) close() { b.host.Close() }

func (b *workbench) do(ctx context.Context, question request) reply {
	answer := reply{ID: question.ID}
	at, err := b.station(ctx, question.Posting)
	switch {
	case err != nil:
	case question.Build != nil:
		answer.Build, err = b.build(ctx, at, *question.Build)
	case question.Measure != nil:
		answer.Measurement, err = b.measure(ctx, at, *question.Measure)
	default:
		answer.Description, err = b.describe(ctx, at)
	}
	answer.setError(err)
	answer.dropNonNumbers()
	return answer
}

func (b *workbench) station(ctx context.Context, digest core.Digest) (*station, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if known := b.stations[digest]; known != nil {
		return known, nil
	}
	var p posting
	if err := b.run.downloadJSON(ctx, digest, &p); err != nil {
		return nil, fmt.Errorf("fetching the job: %w", err)
	}
	if err := command.CheckShared(p.Target); err != nil {
		return nil, err
	}
	at := &station{target: p.Target}
	var err error
	if at.target.Dir, err = b.fetch(ctx, p); err != nil {
		return nil, err
	}
	var plugin plugins.Command
	for path := range p.Program {
		plugin.Path = filepath.Join(at.target.Dir, path)
	}
	if plugin.Path == "" {
		if plugin, err = b.worker.Find(p.Executor); err != nil {
			return nil, err
		}
	}
	// The driver would keep what it compiles in the home folder.
	plugin.Env = append(plugin.Env, "CUDA_CACHE_PATH="+filepath.Join(string(b.files), "cuda"))
	key := fmt.Sprint(p.Executor, p.Program)
	if b.executors[key] == nil {
		executor, err := local.New(b.host, plugin)
		if err != nil {
			return nil, err
		}
		b.executors[key] = executor
	}
	at.executor, at.program, b.stations[digest] = b.executors[key], plugin.Path, at
	return at, nil
}

// fetch downloads the files that are not here yet, and lays a posting's out in a new tree.
func (b *workbench) fetch(ctx context.Context, p posting) (dir string, err error) {
	dir, files, err := p.layout()
	if err != nil {
		return "", err
	}
	var group errgroup.Group
	group.SetLimit(transfers)
	for _, digest := range slices.Compact(slices.Sorted(maps.Values(files))) {
		if _, err := os.Stat(b.files.Path(digest)); err != nil {
			group.Go(func() error {
				err := b.run.download(ctx, digest, func(from io.Reader) error { return b.files.Receive(digest, from) })
				if err != nil {
					return fmt.Errorf("fetching a file: %w", err)
				}
				// Trees share it, and it may be a program.
				return os.Chmod(b.files.Path(digest), 0o500)
			})
		}
	}
	root, err := b.host.TempDir("tree")
	if err = errors.Join(group.Wait(), err); err != nil {
		return "", err
	}
	for place, digest := range files {
		path := filepath.Join(root, place)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Link(b.files.Path(digest), path)); err != nil {
			return "", err
		}
	}
	dir = filepath.Join(root, dir)
	return dir, os.MkdirAll(dir, 0o700)
}

func (b *workbench) describe(ctx context.Context, at *station) (core.Description, error) {
	// An idle process that still holds a GPU would look like a rival to the new job.
	b.mu.Lock()
	for _, executor := range b.executors {
		executor.Close()
	}
	b.mu.Unlock()
	description, err := at.executor.Describe(ctx, at.target)
	if err != nil || at.program == "" {
		return description, err
	}
	return local.WithBinary(description, at.program)
}

// build keeps the artifact, and returns one that says only how any worker can make its own.
func (b *workbench) build(ctx context.Context, at *station, r core.BuildRequest) (core.Build, error) {
	r.Target, r.Device.Worker = at.target, ""
	built, err := at.executor.Build(ctx, r)
	if err == nil && built.Failure == nil {
		b.artifacts.Store(recipe{at, r.Device.Label, r.Config.Key(), r.Reference}, built.Artifact)
	}
	built.Artifact = core.Artifact{Identity: built.Artifact.Identity, Metrics: maps.Clone(built.Artifact.Metrics)}
	built.Artifact.Data, _ = json.Marshal(note{r.Reference, r.Timeout}) // it always encodes
	return built, err
}

// note is an artifact's data, as the coordinator has it.
type note struct {
	Reference bool
	Timeout   time.Duration
}

func (b *workbench) measure(ctx context.Context, at *station, r core.MeasureRequest) (core.Measurement, error) {
	r.Target, r.Device.Worker = at.target, ""
	if r.Reference != nil {
		if err := b.localize(ctx, at, r.Device, r.Reference); err != nil {
			return core.Measurement{}, fmt.Errorf("building the reference: %w", err)
		}
	}
	var group errgroup.Group
	group.SetLimit(b.worker.Builds)
	for i := range r.Candidates {
		group.Go(func() error { return b.localize(ctx, at, r.Device, &r.Candidates[i]) })
	}
	err := group.Wait()
	if failure, ok := errors.AsType[*core.Failure](err); ok {
		return core.Measurement{Failure: failure}, nil
	} else if err != nil {
		return core.Measurement{}, err
	}
	return at.executor.Measure(ctx, r)
}

// localize gives a candidate this machine's artifact, which it builds if another worker made the first.
func (b *workbench) localize(ctx context.Context, at *station, device core.Device, c *core.Candidate) error {
	var how note
	if err := json.Unmarshal(c.Artifact.Data, &how); err != nil {
		return err
	}
	key := recipe{at, device.Label, c.Config.Key(), how.Reference}
	if _, known := b.artifacts.Load(key); !known {
		built, err := b.build(ctx, at, core.BuildRequest{Device: device, Config: c.Config, Reference: how.Reference, Timeout: how.Timeout})
		if err != nil {
			return err
		} else if built.Failure != nil {
			return built.Failure
		}
	}
	artifact, _ := b.artifacts.Load(key)
	c.Artifact = artifact.(core.Artifact)
	return nil
}
