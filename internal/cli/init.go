package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"crawlrun/internal/starter"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init NAME",
		Short: "Write a starter spec that works offline",
		Long: `Write NAME.yaml, a starter spec, with a small saved site to crawl, a test that
passes, and the JSON Schema for your editor. It never replaces a file.`,
		Example:           "  crawlrun init books\n  crawlrun init crawls/books",
		Args:              takes(1, "one name", "books"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(_ *cobra.Command, args []string) error { return a.writeStarter(args[0]) },
	}
}

func (a *app) writeStarter(name string) error {
	files, err := starter.Write(name)
	if errors.Is(err, starter.ErrName) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	for _, f := range files {
		a.say("wrote %s", f.Path)
	}
	const next = `
Next:
  crawlrun try SPEC        see how the first page is read
  crawlrun run SPEC        crawl the saved site, and print its items
  crawlrun learn --help    add fields by showing their values
  crawlrun validate SPEC   check the spec after each edit
  crawlrun test SPEC       check it against the saved pages`
	for line := range strings.SplitSeq(strings.ReplaceAll(next, "SPEC", files[0].Path), "\n") {
		a.say("%s", line)
	}
	return nil
}
