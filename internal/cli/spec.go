package cli

import (
	"cmp"
	"context"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"crawlrun/internal/spectest"
	"crawlrun/internal/terminal"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// specFlags are the flags that change a spec, or say where its state is.
type specFlags struct {
	vars     []string
	redis    string
	database string
	stateDir string
	adopt    bool
	// lookupEnv, if set, replaces the environment that the spec reads.
	lookupEnv func(string) (string, bool)
}

func (f *specFlags) addVars(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.vars, "var", nil, "set one of the spec's vars, as `NAME=VALUE`")
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
}

func (f *specFlags) addPlaces(cmd *cobra.Command) {
	f.addVars(cmd)
	cmd.Flags().StringVar(&f.redis, "redis", "", "keep the queue in the Redis at `URL` (or CRAWLRUN_REDIS)")
	cmd.Flags().StringVar(&f.stateDir, "state-dir", "", "keep local state in `DIR` (default .crawlrun beside the spec)")
}

func (f *specFlags) addStore(cmd *cobra.Command) {
	f.addPlaces(cmd)
	cmd.Flags().BoolVar(&f.adopt, "adopt", false, "take the state as this spec's, though it is on record as another's")
}

func (f *specFlags) addDatabase(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.database, "database", "", "use the database at `URL`: postgres://user:password@host/db, mysql://… or sqlite:FILE (or CRAWLRUN_DATABASE)")
}

func (f *specFlags) parseVars() (map[string]string, error) {
	vars := map[string]string{}
	for _, pair := range f.vars {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, usagef("--var takes NAME=VALUE")
		}
		vars[name] = value
	}
	return vars, nil
}

// compile loads a spec. With offline, a variable that is unset is no mistake.
func (f *specFlags) compile(path string, offline bool) (*crawl.Plan, *schema.Diagnostics, error) {
	vars, err := f.parseVars()
	if err != nil {
		return nil, nil, err
	}
	plan, diags := f.compileWith(vars, path, offline)
	return plan, diags, nil
}

func (f *specFlags) compileWith(vars map[string]string, path string, offline bool) (*crawl.Plan, *schema.Diagnostics) {
	opts := schema.Options{Vars: vars, Offline: offline, LookupEnv: f.lookupEnv}
	plan, diags := crawl.Load(path, opts, crawl.Connections{
		Redis:    cmp.Or(f.redis, os.Getenv("CRAWLRUN_REDIS")),
		Database: cmp.Or(f.database, os.Getenv("CRAWLRUN_DATABASE")),
	})
	if plan != nil {
		spectest.Check(plan.Spec, diags)
	}
	return plan, diags
}

// load compiles a spec for a command to use, and prints what is wrong with it.
func (a *app) load(f *specFlags, path string, offline bool) (*crawl.Plan, error) {
	plan, diags, err := f.compile(path, offline)
	if err != nil {
		return nil, err
	}
	a.showFindings(diags)
	if diags.Failed() {
		return nil, exit(exitUsage)
	}
	a.redact = plan.Spec.Secrets().Redact
	return plan, nil
}

func (a *app) showFindings(diags *schema.Diagnostics) {
	if !a.logFlags.json {
		diags.WriteText(a.stderr, terminal.WantsColor(a.stderr))
		return
	}
	log := a.newConsole().log
	for _, d := range diags.List {
		say := log.Error
		if d.Warning {
			say = log.Warn
		}
		say(d.Message, "at", d.Pos.String())
	}
}

// takes is the Args of a command that needs from one to most arguments. what and example describe them.
func takes(most int, what, example string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 || len(args) > most {
			return usagef("%s takes %s, as in `%s %s`", cmd.Name(), what, cmd.CommandPath(), example)
		}
		return nil
	}
}

var (
	oneSpec   = takes(1, "one spec", "books.yaml")
	someSpecs = takes(math.MaxInt, "one or more specs, or a folder of them", "books.yaml")
)

// withStore is the RunE of a command that works on a spec's store, and so needs
// none of the spec's other secrets.
func (a *app) withStore(flags *specFlags, do func(context.Context, *crawl.Plan, *crawl.Store) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		plan, err := a.load(flags, args[0], true)
		if err != nil {
			return err
		}
		st, err := plan.OpenStore(cmd.Context(), flags.stateDir, false)
		if err != nil {
			return err
		}
		defer st.Close()
		if !flags.adopt {
			if err := st.CheckOwner(cmd.Context(), plan); err != nil {
				return err
			}
		}
		return do(cmd.Context(), plan, st)
	}
}
