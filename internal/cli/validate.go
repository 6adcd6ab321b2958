package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"crawlrun/internal/specset"
	"crawlrun/internal/terminal"
	"crawlrun/schema"
)

func (a *app) validateCommand() *cobra.Command {
	var flags specFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "validate SPEC|FOLDER...",
		Short: "Report every mistake in specs",
		Long: `Report every mistake in specs, each with its place and its fix. It needs no
network, database or secrets.

Two specs that would share state or an output are a mistake too if a folder is
named, and else a warning. For that, pass the --redis, --database or --state-dir
that they will run with.`,
		Example: `  crawlrun validate books.yaml
  crawlrun validate --json specs/`,
		Args: someSpecs,
		RunE: func(_ *cobra.Command, args []string) error { return a.validate(&flags, args, asJSON) },
	}
	flags.addPlaces(cmd)
	flags.addDatabase(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings to standard output as JSON")
	return cmd
}

func (a *app) validate(flags *specFlags, args []string, asJSON bool) error {
	set, err := flags.findSpecs(args)
	if err != nil {
		return err
	}
	// Files that are named one by one may be versions of one spec, which never run together.
	specs := flags.compileAll(set, slices.ContainsFunc(args, specset.IsFolder))
	all := &schema.Diagnostics{}
	for _, spec := range specs {
		all.List = append(all.List, spec.diags.List...)
	}
	if !asJSON {
		a.showValidated(set, specs)
	} else if err := all.WriteJSON(a.stdout); err != nil {
		return err
	}
	if all.Failed() {
		return exit(exitUsage)
	}
	return nil
}

func (a *app) showValidated(set *specset.Set, specs []compiled) {
	a.sayAll(set.PassedOver)
	wrong, shown := 0, map[schema.Diagnostic]bool{}
	for _, spec := range specs {
		// What is wrong with a base is found in every spec that extends it.
		news := *spec.diags
		news.List = slices.DeleteFunc(slices.Clone(news.List), func(d schema.Diagnostic) bool { return shown[d] })
		for _, d := range news.List {
			shown[d] = true
		}
		news.WriteText(a.stderr, terminal.WantsColor(a.stderr))
		if !spec.diags.Failed() {
			a.say("%s: ok", spec.path)
		} else if wrong++; !news.Failed() {
			a.say("%s: has a mistake that is shown above", spec.path)
		}
	}
	a.sayAll(set.Unsearched)
	if len(specs) > 1 {
		a.say("%d specs: %d ok, %d with mistakes", len(specs), len(specs)-wrong, wrong)
	}
}
