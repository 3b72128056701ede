package core

import (
	"regexp"
	"strings"
)

// ImportedExecutor stands for the executor of a run that another tuner measured. Its
// device's label starts with it. Such a run never has a result, and so no winner.
const ImportedExecutor = "imported"

// ImportedRun identifies another tuner's trials, whose values are of one metric, by the
// digest of their file. They are hints for every job that tunes something of that name.
// Caches store these keys, so their form must never change.
func ImportedRun(name, metric string, file Digest) RunInfo {
	info := RunInfo{
		Name: name, Executor: ImportedExecutor, Scope: ImportedExecutor + " " + string(file),
		Family: ImportedExecutor + " " + name + ", by " + metric,
	}
	info.Key = digest([]byte(info.Scope + "\n" + info.Family))
	return info
}

// Imported reports whether another tuner measured the run.
func (r RunInfo) Imported() bool { return strings.HasPrefix(r.Scope, ImportedExecutor+" ") }

var (
	// familyFile is the start of "matmul:multiply", and no part of "blas::multiply".
	familyFile      = regexp.MustCompile(`^[^:]*:([^:])`)
	familyObjective = regexp.MustCompile(`(?s), (?:minimize|maximize|by) (.*)`)
)

// tunedName leaves out of a job's family the file, which other tuners do not record.
func tunedName(family string) string { return familyFile.ReplaceAllString(family, "$1") }

// ValuesOf returns the expression that the run's values are of, or "" if that is unknown.
func (r Run) ValuesOf() string {
	if r.Result != nil {
		return r.Result.Objective
	}
	if match := familyObjective.FindStringSubmatch(r.Family); match != nil {
		return match[1]
	}
	return ""
}
