package cli

import (
	"context"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crawlrun/internal/suggest"
	"crawlrun/internal/terminal"
	"crawlrun/internal/trial"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

type tryFlags struct {
	specFlags
	parser, url  string
	task, parent []string
	all, json    bool
}

func (a *app) tryCommand() *cobra.Command {
	var flags tryFlags
	cmd := &cobra.Command{
		Use:   "try SPEC [URL or FILE]",
		Short: "Put one page through one parser, and show how it was read",
		Long: `Put one page through one parser. Show its items, links, rule and updates, what
each selector matched, and why any field is missing.

With no URL or file, the page is the first that a run would bring to the parser.
It changes no queue, sink or task row. It exits with 3 if a run would neither
accept nor skip the page.`,
		Example: `  crawlrun try books.yaml
  crawlrun try books.yaml --parser book
  crawlrun try books.yaml https://books.example/7
  crawlrun try books.yaml saved.html --parent genre=poetry
  crawlrun try batch.yaml --task 7`,
		Args: takes(2, "a spec and at most one page", "books.yaml https://books.example/7"),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer release()
			err := a.try(ctx, &flags, args[0], args[1:])
			if ctx.Err() != nil {
				return exit(exitInterrupted)
			}
			return err
		},
	}
	flags.addVars(cmd)
	flags.addDatabase(cmd)
	f := cmd.Flags()
	f.StringVar(&flags.parser, "parser", "", "use the parser of this `NAME` (default the one that fits the page best)")
	f.StringArrayVar(&flags.task, "task", nil, "the start `ROW`: NAME=VALUE, a JSON object, or an id in the task table")
	f.StringArrayVar(&flags.parent, "parent", nil, "`VALUES` from earlier pages: NAME=VALUE or a JSON object")
	f.StringVar(&flags.url, "url", "", "the `URL` that FILE was saved from (default the start request's)")
	f.BoolVar(&flags.all, "all", false, "show every item and link, and whole values")
	f.BoolVar(&flags.json, "json", false, "print it all as JSON")
	completePage(cmd)
	return cmd
}

// completePage completes a spec, then any file, and --parser.
func completePage(cmd *cobra.Command) {
	completeSpec := cmd.ValidArgsFunction
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return completeSpec(cmd, args, typed)
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
	_ = cmd.RegisterFlagCompletionFunc("parser", completeParser) // the flag is there
}

func completeParser(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		if spec, _ := schema.Load(args[0], schema.Options{Offline: true}); spec != nil {
			names = spec.Parsers.Names()
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) try(ctx context.Context, flags *tryFlags, path string, page []string) error {
	plan, err := a.load(&flags.specFlags, path, false)
	if err != nil {
		return err
	}
	t := trial.New(plan, "try", time.Now())
	to, err := flags.target(ctx, t, page)
	if err != nil {
		return err
	}
	fetcher := t.Fetcher(version())
	defer fetcher.Close()
	tried, err := fetcher.Try(ctx, to, a.stdin)
	if err != nil {
		return err
	}
	if flags.json {
		_, err = a.stdout.Write(trial.JSON(t.Detail(tried)))
	} else {
		_, err = io.WriteString(a.stdout, t.Show(tried, trial.Style{Color: terminal.WantsColor(a.stdout), All: flags.all}))
	}
	if err == nil && tried.Action != schema.ThenAccept && tried.Action != schema.ThenSkip {
		return exit(exitFailures)
	}
	return err
}

func (f *tryFlags) target(ctx context.Context, t *trial.Trial, page []string) (to trial.Target, err error) {
	if _, ok := t.Spec.Parsers.Get(f.parser); !ok && f.parser != "" {
		return to, usagef("there is no parser %q; %s", f.parser, suggest.Hint(f.parser, t.Spec.Parsers.Names()))
	}
	to.Parser = f.parser
	if to.URL, to.File, err = place(page, f.url, "--url"); err != nil {
		return to, err
	}
	if to.Parent, err = valuesOf("--parent", f.parent, true); err != nil {
		return to, err
	}
	if len(f.task) == 1 && t.Tasks != nil && f.task[0] != "" && !strings.ContainsAny(f.task[0], "={") {
		to.Task, err = t.TaskRow(ctx, f.task[0])
		return to, err
	}
	// A file's cells are text, whatever they look like.
	fromFile := slices.ContainsFunc(t.Spec.Start, func(s schema.Start) bool { return s.File.IsSet() })
	to.Task, err = valuesOf("--task", f.task, !fromFile)
	return to, err
}

// place sorts a page argument, and the address that a flag gives it, into a URL and a file.
func place(page []string, address, flag string) (url, file string, err error) {
	url = address
	for _, arg := range page {
		switch _, missing := os.Stat(arg); {
		case missing == nil:
			file, err = filepath.Abs(arg)
		case !strings.Contains(arg, "://"):
			return "", "", usagef("there is no file %s; a URL begins with https:// or http://", arg)
		case url != "":
			return "", "", usagef("%s goes with a file, not with another URL", flag)
		default:
			url = arg
		}
	}
	if url == "" || err != nil {
		return "", file, err
	}
	if url, err = web.Parse(url); err != nil {
		return "", "", usagef("cannot read the URL: %w", err)
	}
	if !web.Split(url).IsHTTP() {
		return "", "", usagef("a URL begins with https:// or http://; name a saved page by its path")
	}
	return url, file, nil
}

// valuesOf reads JSON objects and NAME=VALUE pairs. With typed, a VALUE in the
// canonical form of a number is a number: 7 is, but 007 is text.
func valuesOf(flag string, args []string, typed bool) (map[string]any, error) {
	if len(args) == 0 {
		return nil, nil
	}
	values := map[string]any{}
	for _, arg := range args {
		if strings.HasPrefix(strings.TrimSpace(arg), "{") {
			object, err := value.ParseJSON([]byte(arg))
			if err != nil {
				return nil, usagef(`%s is not JSON (%w); write it as '{"id": 7}', or as id=7`, flag, err)
			}
			maps.Copy(values, object.(map[string]any))
			continue
		}
		name, text, ok := strings.Cut(arg, "=")
		if !ok || name == "" {
			return nil, usagef("%s takes NAME=VALUE or a JSON object, not %q", flag, arg)
		}
		values[name] = text
		if number, err := value.ParseNumber(text); typed && err == nil && value.Text(number) == text {
			values[name] = number
		}
	}
	return values, nil
}
