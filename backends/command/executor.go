package command

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tunerd/tunerd/core"
	sdk "github.com/tunerd/tunerd/sdk/executor"
	"github.com/tunerd/tunerd/sdk/store"
)

// revision is part of every cache key. Raise it with any change that could alter a
// stored trial's figures or verdict.
const revision = "2"

// Serve is the main function of the plugin.
func Serve() error {
	files := store.FromEnvironment()
	e := &executor{store: files, shared: filepath.Join(string(files), Kind), projects: map[string]*project{}, sites: map[string]*site{}}
	e.folder = newFolder(filepath.Join(e.shared, rand.Text()))
	e.inherited, e.scratch = slices.DeleteFunc(os.Environ(), ownVariable().MatchString), filepath.Join(os.TempDir(), "t")
	var err error
	if e.guard, err = startGuard(e.folder.home); err != nil {
		return err
	}
	if err := adoptOrphans(); err != nil {
		return err
	}
	sdk.Serve(e)
	return nil
}

// executor is a [core.Executor] that serves one request at a time.
type executor struct {
	mu sync.Mutex
	launcher
	store store.Store
	// shared is the folder that all processes on the store have in common.
	shared   string
	folder   *folder
	projects map[string]*project
	sites    map[string]*site
}

// note passes from a build to its measurements.
type note struct {
	Place string `json:"place,omitempty"`
	// BuildTimeout also bounds the check.
	BuildTimeout time.Duration `json:"build_timeout"`
}

// digestOf is short enough to name a folder, in which a program may make sockets.
func digestOf(parts ...any) string {
	encoded, _ := json.Marshal(parts) // callers give nothing that JSON cannot hold
	return string(store.Sum(encoded))[:24]
}

func (e *executor) emptyScratch() error {
	if left, err := os.ReadDir(e.scratch); err == nil && len(left) == 0 {
		return nil
	}
	return errors.Join(removeAll(e.scratch), os.Mkdir(e.scratch, 0o700))
}

func decode(target core.Target, locate func(source string) string) (*program, error) {
	if target.Kind != Kind {
		return nil, core.BadInput("executor", "the command executor tunes only a [command]")
	} else if target.Options != nil {
		return nil, core.BadInput("executor.options", "the command executor has no options")
	}
	var spec Spec
	if err := json.Unmarshal(target.Spec, &spec); err != nil {
		return nil, err
	}
	slices.Sort(spec.Executable)
	return parse(&spec, target.Constants, locate)
}

func (e *executor) project(target core.Target) (*project, error) {
	key := digestOf(target, target.Dir)
	if e.projects[key] == nil {
		p, err := decode(target, func(source string) string { return e.store.Path(target.Files[source]) })
		if err != nil {
			return nil, err
		}
		e.projects[key] = newProject(p, target, e.store)
	}
	return e.projects[key], nil
}

// Describe implements [core.Executor].
func (e *executor) Describe(_ context.Context, target core.Target) (core.Description, error) {
	device, err := machine()
	d := core.Description{Name: Kind, Devices: []core.Device{device}, EnforcesTimeout: true}
	if target.Kind == "" || err != nil {
		return d, err
	}
	p, err := decode(target, nil)
	if err != nil {
		return d, err
	}
	if d.Metrics = p.MetricNames(); p.Check != nil {
		d.Reference = core.ReferenceGiven
	}
	d.Identity, err = e.identity(p)
	return d, err
}

// Build implements [core.Executor]. In place it leaves the build to Measure, since the
// folder can hold only one.
func (e *executor) Build(ctx context.Context, request core.BuildRequest) (b core.Build, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	j, err := e.project(request.Target)
	if err != nil {
		return b, err
	}
	r, err := j.render(request.Config)
	if err != nil {
		return core.Build{Failure: core.Fail(core.StatusBuildFailed, "%v", err)}, nil
	}
	var m made
	if r.Build.Argv != nil && !j.InPlace {
		// Ending the build before tunerd ends this process keeps its output.
		if m, err = e.buildOnce(ctx, j, r, request.Timeout-min(request.Timeout/20, 5*time.Second)); err != nil {
			return b, err
		}
		if m.Failure != nil && m.Failure.Status == core.StatusTimeout {
			m.Failure.Message = "the build did not end within its " + request.Timeout.String()
		}
		// Commands that made the same files are as good as each other.
		r.Build = step{}
	}
	b.Failure, b.Artifact.Digest, b.Artifact.Identity = m.Failure, m.Products, digestOf(m.Products, r)
	b.Artifact.Data, err = json.Marshal(note{Place: m.Place, BuildTimeout: request.Timeout})
	return b, err
}
