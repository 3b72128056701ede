// Package core defines the Strategy, Executor, Profiler and Cache contracts,
// and [Tune], which drives them to find the best configuration of one job.
//
// It knows nothing of file formats, sandboxes, devices or terminals, and
// reports its progress as events.
package core
