// Package sdk holds the source of the SDKs below it, which `tunerd new` copies into
// the projects that it writes.
package sdk

import "embed"

// Sources has the files by their paths below this folder.
//
//go:embed strategy
var Sources embed.FS
