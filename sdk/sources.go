// Package sdk holds the source of the SDKs below it, which `tunerd new` copies into
// the projects that it writes.
package sdk

import "embed"

// Sources has the files by their paths below this folder.
//
//go:embed strategy
//go:embed executor/python/serve.py executor/python/tunerd_executor/*.py executor/python/tunerd_executor/*.binpb
var Sources embed.FS
