// Package tunerd holds the source that a Go executor is built on, which `tunerd new`
// copies into the projects that it writes. Programs start from the package pipeline.
package tunerd

import "embed"

// Sources has the files by their paths in this module.
//
//go:embed core/*.go core/expr/*.go core/space/*.go core/stats/*.go
//go:embed sdk/executor/*.go sdk/executor/executorpb sdk/handshake/*.go sdk/store/*.go
var Sources embed.FS
