// Package pipeline turns a TOML file into jobs, and runs them with the built-in
// strategies, executors and cache. It is the entry point for Go programs, which
// must call [ServeIfPlugin] first.
package pipeline

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/tunerd/tunerd/backends/cluster"
	"github.com/tunerd/tunerd/backends/replay"
	"github.com/tunerd/tunerd/core"
	"github.com/tunerd/tunerd/plugins"
)

// Options override a pipeline file. The zero value overrides nothing.
type Options struct {
	// Strategy is a built-in's name or a module's path. It replaces the file's stages
	// with one, on the budget of the first.
	Strategy string
	// Executor is a built-in's name or a program's path. "cluster" has workers run the
	// pipeline's own, through the server in Cluster.
	Executor string
	Cluster  cluster.Options
	// DeviceKind keeps the devices whose label holds it. "all" makes a job for each kind.
	DeviceKind string
	// MaxTrials, TimeLimit and Seed apply to every stage.
	MaxTrials int
	TimeLimit time.Duration
	Seed      *uint64
	// Builds is how many run at once. The default is the number of CPUs.
	Builds int
	// CachePath is the SQLite file. NoCache neither reads nor writes one.
	CachePath string
	NoCache   bool
	// NoHints starts every search cold, whatever the cache holds of related jobs.
	NoHints bool
	// Resume trusts the trials of the last search of a [command] that has no inputs.
	Resume bool
	// Only, as in "tile=4,unroll=2", tries just the default and that configuration,
	// without a cache. Parameters left out are the default's. Naming a matrix's
	// constants or executor picks among its jobs.
	Only string
	// Log defaults to logging nothing.
	Log hclog.Logger

	// Strategies and Executors add the program's own, under names that a file, a
	// matrix and the fields above can use. They run in this process, with no sandbox.
	Strategies map[string]core.Strategy
	Executors  map[string]core.Executor
	// Cache replaces the SQLite file, and is never closed. NoCache still turns it off.
	Cache core.Cache
}

// Pipeline is a loaded file. It is not safe for concurrent use.
type Pipeline struct {
	// Plans holds one job, or one for each combination of a matrix.
	Plans []*Plan

	doc       *document
	dir       string
	options   Options
	cachePath string
	spaces    spaces
	// recordings holds each by its path, since a matrix's jobs often share one.
	recordings map[string]*replay.Executor
}

// physicalFolder returns a file's absolute folder with its links resolved, so that ".."
// leads from it to where a shell or a compiler would go.
func physicalFolder(path string) (string, error) {
	// Split and + leave ".." for the links to decide, which Dir and Join would not.
	folder, _ := filepath.Split(path)
	if !filepath.IsAbs(folder) {
		current, err := os.Getwd()
		if err != nil {
			return "", err
		}
		folder = current + "/" + folder
	}
	return filepath.EvalSymlinks(folder)
}

// Load reads a pipeline, in TOML or T1, and builds its spaces. It reads no other file but a
// recording. Faults in them are an [*Error], here and in the pipeline's methods.
func Load(path string, options Options) (*Pipeline, error) {
	doc, err := readDocument(path)
	if err != nil {
		return nil, err
	}
	return loadDocument(doc, options)
}

func loadDocument(doc *document, options Options) (*Pipeline, error) {
	dir, err := physicalFolder(doc.path)
	if err != nil {
		return nil, err
	}
	if options.Log == nil {
		options.Log = hclog.NewNullLogger()
	}
	p := &Pipeline{doc: doc, dir: dir, options: options, cachePath: options.CachePath, spaces: spaces{}, recordings: map[string]*replay.Executor{}}

	r := &reader{doc: doc}
	root := r.root().table(rootShape)
	declared := root.get("constants")
	r.constants = readSettings(declared, declared.names()).constants()
	if own := root.get("cache").table(cacheShape).get("path").text(); own != "" && p.cachePath == "" {
		p.cachePath = resolve(dir, own)
	}
	combinations := readMatrix(root.get("matrix"), options)
	if r.err != nil {
		return nil, doc.locate(r.err)
	}
	for _, combination := range combinations {
		plan, err := p.readPlan(r.constants, combination)
		if err != nil {
			return nil, p.blame(err, combination.label)
		}
		p.Plans = append(p.Plans, plan)
	}
	if options.Only != "" {
		if err := p.keepOnly(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Check validates every job as far as is possible without a device, a compiler or
// a setup command.
func (p *Pipeline) Check(ctx context.Context) error {
	if err := p.checkPlans(); err != nil {
		return err
	}
	host, err := plugins.NewHost(p.options.Log)
	if err != nil {
		return err
	}
	defer host.Close()
	if err := p.checkFreeForms(ctx, host); err != nil {
		return err
	}
	return p.tryStrategies(ctx, host, false)
}

func (p *Pipeline) checkPlans() error {
	if err := p.doc.refusal(); err != nil {
		return err
	}
	for _, plan := range p.Plans {
		if err := plan.check(p.dir); err != nil {
			return p.blame(err, plan.label)
		}
	}
	return nil
}

// blame gives an input error its file, line and job.
func (p *Pipeline) blame(err error, job settings) error {
	return p.doc.locate(inContext(err, "job", job.String()))
}
