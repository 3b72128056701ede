package pipeline

import _ "embed" // for the schema

//go:embed pipeline.schema.json
var schema string

// Schema returns a JSON Schema (draft 7) for pipeline files, for editors. It describes
// their form. Only [Load] and [Pipeline.Check] know what expressions and paths mean.
func Schema() string { return schema }
