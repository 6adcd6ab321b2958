package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"crawlrun/internal/terminal"
	"crawlrun/schema"
)

func (a *app) validateCommand() *cobra.Command {
	var flags specFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "validate SPEC...",
		Short: "Report every mistake in specs",
		Long:  "Report every mistake in specs, each with its place and its fix.\nIt needs no network, database or secrets.",
		Example: `  crawlrun validate books.yaml
  crawlrun validate --json specs/*.yaml`,
		Args: someSpecs,
		RunE: func(_ *cobra.Command, paths []string) error { return a.validate(&flags, paths, asJSON) },
	}
	flags.addVars(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings to standard output as JSON")
	return cmd
}

func (a *app) validate(flags *specFlags, paths []string, asJSON bool) error {
	all := &schema.Diagnostics{}
	for _, path := range paths {
		_, diags, err := flags.compile(path, true)
		if err != nil {
			return err
		}
		all.List = append(all.List, diags.List...)
		if asJSON {
			continue
		}
		diags.WriteText(a.stderr, terminal.WantsColor(a.stderr))
		if !diags.Failed() {
			fmt.Fprintf(a.stderr, "%s: ok\n", terminal.Safe(path))
		}
	}
	if asJSON {
		if err := all.WriteJSON(a.stdout); err != nil {
			return err
		}
	}
	if all.Failed() {
		return exit(exitUsage)
	}
	return nil
}
