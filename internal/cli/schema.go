package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/tunerd/tunerd/pipeline"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of pipelines, for editors",
		Long: `Print the JSON Schema of pipelines, for editors.

An editor that uses Taplo completes and checks a pipeline whose first line names the schema:

  #:schema ./pipeline.schema.json`,
		Example:           "  tunerd schema > pipeline.schema.json",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			if a.json {
				return a.printJSON(json.RawMessage(pipeline.Schema()))
			}
			_, err := io.WriteString(a.stdout, pipeline.Schema())
			return err
		},
	}
}
