package cli

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crawlrun/internal/learn"
	"crawlrun/internal/trial"
)

type learnFlags struct {
	tryFlags
	parser, item  string
	from, fromURL string
	rows, write   bool
}

const learnExample = `books.yaml https://books.example/7 title="Knots for Beginners" price=12.50`

func (a *app) learnCommand() *cobra.Command {
	var flags learnFlags
	cmd := &cobra.Command{
		Use:   "learn SPEC [URL or FILE] [NAME=VALUE...]",
		Short: "Write selectors from the values on a page, or mend them",
		Long: `Give a page and the values that it has, and learn writes the fields. It creates
the spec if need be, saves the page as a test, and chooses selectors that are
right on every example so far. NAME= says that the page has no such value, and
a NAME that is given several times is a list. It exits with 3 if a value could
not be learnt; the others still are.

With no page, it mends. After "crawlrun test --record" has fetched redesigned
pages, it finds new selectors for what the tests show to be broken, and prints
a diff. It exits with 0 only if every test passes with the spec on disk.`,
		Example: `  crawlrun learn ` + learnExample + `
  crawlrun learn books.yaml https://books.example/9 title="Tides" price=
  crawlrun learn books.yaml https://books.example/7 --from https://books.example/
  crawlrun learn shelf.yaml https://books.example/ --rows title="Tides" year=1998
  crawlrun learn books.yaml --write`,
		Args: takes(math.MaxInt, "a spec, a page and values", learnExample),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt)
			defer release()
			err := a.learn(ctx, &flags, args[0], args[1:])
			if err != nil && ctx.Err() != nil {
				return exit(exitInterrupted)
			}
			return err
		},
	}
	flags.addVars(cmd)
	f := cmd.Flags()
	f.BoolVar(&flags.rows, "rows", false, "the values are those of one row among many: find the rows and the pager")
	f.BoolVar(&flags.write, "write", false, "with no page: write the mended selectors to the spec")
	f.StringVar(&flags.from, "from", "", "start at the list at this `URL or FILE`, and follow its links to pages like this one")
	f.StringVar(&flags.parser, "parser", "", "the `NAME` of the parser that reads the page")
	f.StringVar(&flags.item, "item", "", "the `NAME` of the item that has the fields")
	f.StringVar(&flags.url, "url", "", "the `URL` that FILE was saved from")
	f.StringVar(&flags.fromURL, "from-url", "", "the `URL` that the file of --from was saved from")
	f.StringArrayVar(&flags.task, "task", nil, "the start `ROW`, as for try")
	f.StringArrayVar(&flags.parent, "parent", nil, "`VALUES` from earlier pages, as for try")
	completePage(cmd)
	return cmd
}

func (a *app) learn(ctx context.Context, flags *learnFlags, path string, args []string) error {
	if len(args) == 0 {
		if flags.rows || flags.parser+flags.item+flags.from+flags.fromURL+flags.url != "" || len(flags.task)+len(flags.parent) > 0 {
			return usagef("with no page, learn mends the whole spec, and takes only --write and --var; otherwise name a page and its values")
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return usagef("there is no %s to mend; to create it, name a page and its values, as in `crawlrun learn %s`", path, learnExample)
		}
		return a.mend(ctx, &flags.specFlags, path, flags.write)
	}
	if flags.write {
		return usagef("--write is for mending, with no page; given a page, learn always writes")
	}
	opts, err := a.learnOptions(ctx, flags, path, args[0], args[1:])
	if err != nil {
		return err
	}
	report, err := learn.Run(ctx, opts)
	if _, usage := errors.AsType[learn.UsageError](err); usage {
		return usageError{err}
	} else if err != nil {
		return err
	}
	for _, line := range report.Lines {
		a.say("%s", line)
	}
	if report.Failed {
		return exit(exitFailures)
	}
	return nil
}

func (a *app) learnOptions(ctx context.Context, flags *learnFlags, path, page string, pairs []string) (opts learn.Options, err error) {
	opts = learn.Options{Path: path, Parser: flags.parser, Item: flags.item, Rows: flags.rows, Version: version()}
	_, noSpec := os.Lstat(path)
	isNew := errors.Is(noSpec, fs.ErrNotExist)
	if ext := strings.ToLower(filepath.Ext(path)); ext != ".yaml" && ext != ".yml" && (isNew || fieldPair.MatchString(page)) {
		return opts, usagef("the spec comes first, and its name ends in .yaml, as in `crawlrun learn %s`", learnExample)
	}
	if _, noFile := os.Stat(page); noFile != nil && fieldPair.MatchString(page) {
		return opts, usagef("name the page before its values, as in `crawlrun learn %s`", learnExample)
	}
	if opts.Values, err = typedValues(pairs); err != nil {
		return opts, err
	}
	if len(pairs) == 0 && (flags.from == "" || isNew) {
		return opts, usagef("give at least one value that the page has, as NAME=VALUE")
	}
	if opts.Page.URL, opts.Page.File, err = place([]string{page}, flags.url, "--url"); err != nil {
		return opts, err
	}
	if opts.From, err = flags.list(opts.Page); err != nil {
		return opts, err
	}
	if opts.Vars, err = flags.parseVars(); err != nil {
		return opts, err
	}
	if isNew {
		if len(flags.task)+len(flags.parent)+len(flags.vars) > 0 {
			return opts, usagef("--task, --parent and --var are for a spec that reads them, and there is no %s yet", path)
		}
		return opts, nil
	}
	savedOnly := opts.Page.File != "" && (opts.From == nil || opts.From.File != "")
	if opts.Plan, err = a.load(&flags.specFlags, path, savedOnly); err != nil {
		return opts, err
	}
	opts.Page, err = flags.target(ctx, trial.New(opts.Plan, "learn", time.Now()), []string{page})
	return opts, err
}

// list gives the page of --from, or nil.
func (f *learnFlags) list(page trial.Target) (to *trial.Target, err error) {
	if f.from == "" {
		if f.fromURL != "" {
			return nil, usagef("--from-url goes with --from")
		}
		return nil, nil
	}
	to = new(trial.Target)
	switch to.URL, to.File, err = place([]string{f.from}, f.fromURL, "--from-url"); {
	case err != nil:
	case to.URL == page.URL && to.File == page.File:
		err = usagef("--from names the list that links to the page, not the page itself; for the rows of one page, use --rows")
	case to.URL == "" && page.URL != "":
		err = usagef("say with --from-url where %s was saved from, so that its links can be compared with the page's address", f.from)
	case to.URL != "" && page.URL == "":
		err = usagef("say with --url where the page was saved from, so that it can be found among the list's links")
	}
	return to, err
}

var fieldPair = regexp.MustCompile(`(?s)^\s*([\pL\pN_][\pL\pM\pN_ -]*?)\s*=(.*)$`)

// typedValues reads NAME=VALUE pairs. White space is collapsed, as it is in the text of a page.
func typedValues(pairs []string) (values []learn.Value, err error) {
	for _, pair := range pairs {
		m := fieldPair.FindStringSubmatch(pair)
		if m == nil {
			return nil, usagef(`%q is not NAME=VALUE; put a value that has spaces in quotes, as in title="Knots for Beginners"`, pair)
		}
		v := learn.Value{Name: m[1]}
		if text := strings.Join(strings.Fields(m[2]), " "); text != "" {
			v.Texts = []string{text}
		}
		switch i := slices.IndexFunc(values, func(other learn.Value) bool { return other.Name == v.Name }); {
		case i < 0:
			values = append(values, v)
		case v.Texts == nil || values[i].Texts == nil:
			return nil, usagef("%s= says that the page has no such value, so give that name only once", v.Name)
		default:
			values[i].Texts = append(values[i].Texts, v.Texts...)
		}
	}
	return values, nil
}
