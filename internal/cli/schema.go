package cli

import (
	"github.com/spf13/cobra"

	"crawlrun/schema"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of specs",
		Long: `Print the JSON Schema of specs. Editors that use yaml-language-server complete
and explain keys once a spec's first line is:

  # yaml-language-server: $schema=spec.schema.json`,
		Example: "  crawlrun schema > spec.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(schema.JSONSchema())
			return err
		},
	}
}
