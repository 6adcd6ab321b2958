package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/panics"
	"crawlrun/internal/specset"
	"crawlrun/runner/crawl"
	"crawlrun/runner/supervisor"
	"crawlrun/schema"
)

// A folderLoader reads the specs that one process is to run, and logs what is wrong with them.
type folderLoader struct {
	flags *crawlFlags
	out   *console
	// args are the command's, and folders those of them that were folders at the start.
	args, folders []string
}

func newFolderLoader(flags *crawlFlags, out *console, args []string) folderLoader {
	return folderLoader{flags, out, args, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !specset.IsFolder(arg) })}
}

// find fails for a folder that is gone, as in the middle of a deployment. It would else be taken for a broken spec, and its specs for removed.
func (l folderLoader) find() (*specset.Set, error) {
	for _, folder := range l.folders {
		if !specset.IsFolder(folder) {
			return nil, fmt.Errorf("the folder %s is gone", folder)
		}
	}
	return specset.Find(l.args)
}

// A candidate is a file's spec, before it is known whether it would get in another's way.
type candidate struct {
	supervisor.Spec
	// running is the version that the process has now, if any.
	running  *crawl.Plan
	warnings []schema.Diagnostic
}

// isNew reports whether the file has a spec that does not yet run as it is.
func (c *candidate) isNew() bool {
	return c.Plan != nil && (c.running == nil || c.running.Spec.Hash != c.Plan.Spec.Hash)
}

func (l folderLoader) reload(ctx context.Context, all *supervisor.Supervisor) {
	set, err := l.find()
	if err != nil {
		l.out.log.Error("cannot reload, so every spec goes on as it was", "error", err)
		return
	}
	changes := all.Set(ctx, l.load(set, all.States()))
	var attrs []any
	add := func(key string, names []string) {
		if len(names) > 0 {
			attrs = append(attrs, key, strings.Join(names, ","))
		}
	}
	add("added", changes.Added)
	add("changed", changes.Changed)
	add("removed", changes.Removed)
	add("kept", changes.Kept)
	l.out.log.Info("reloaded", attrs...)
}

// load gives a line, and not a report, to each spec that cannot be run: a mistake in one base may be in all of them.
func (l folderLoader) load(set *specset.Set, states []supervisor.State) (specs []supervisor.Spec) {
	var all []*candidate
	for _, path := range set.Paths {
		c := &candidate{Spec: supervisor.Spec{Path: path, Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}}
		if i := slices.IndexFunc(states, func(s supervisor.State) bool { return s.Path == path }); i >= 0 {
			c.Name, c.running = states[i].Name, states[i].Plan
		}
		c.Err = panics.Catch(func() error { return l.compile(set, c) })
		all = append(all, c)
	}
	for refuseClashes(all, l.flags.stateDir) {
		// A spec that is refused keeps its old version, which may be in yet another's way.
	}
	for _, text := range set.Unsearched {
		l.out.log.Warn(text)
	}
	for _, c := range all {
		switch log := l.out.logOf(c.Spec); {
		case c.Err != nil && c.running != nil:
			log.Error("no longer loads, so it goes on as it was: " + c.Err.Error())
		case c.Err != nil:
			log.Error("cannot be run: " + c.Err.Error())
		case c.isNew():
			for _, d := range c.warnings {
				log.Warn(d.Message, "at", d.Pos.String())
			}
		}
		specs = append(specs, c.Spec)
	}
	return specs
}

func (l folderLoader) compile(set *specset.Set, c *candidate) error {
	loaded, role := l.flags.compileIn(set, c.Path, false), l.flags.opts.Role
	plan := loaded.plan
	if plan == nil {
		return errors.New(loaded.mistake())
	}
	c.Name, c.warnings = plan.Spec.Name, loaded.diags.List
	if err := checkRole(role, plan); err != nil {
		return err
	}
	if role != crawl.RoleWorker {
		for entry := range plan.Spec.Start {
			if plan.Sources.FromStdin(entry) {
				return errors.New("it reads standard input, which several specs cannot share; run it by itself")
			}
		}
		if slices.Contains(plan.Sinks.Names(), "stdout") && len(plan.Program.Shapes()) > 0 {
			return errors.New("its items would go to standard output, which several specs cannot share; give it `sinks`, or run it by itself")
		}
	}
	c.Plan = plan
	return nil
}

// refuseClashes refuses each new spec that would share state or an output with another, and
// reports whether there was any. What already runs is never the one to give way.
func refuseClashes(all []*candidate, stateDir string) (refused bool) {
	var settled, changed, added []*crawl.Plan
	owners := map[*crawl.Plan]*candidate{}
	for _, c := range all {
		switch {
		case c.isNew() && c.running == nil:
			added, owners[c.Plan] = append(added, c.Plan), c
		case c.isNew():
			changed, owners[c.Plan] = append(changed, c.Plan), c
		case c.running != nil:
			settled = append(settled, c.running)
		}
	}
	clashes := specset.Clashes(slices.Concat(settled, changed, added), stateDir)
	for _, clash := range clashes {
		if c := owners[clash.Later]; c != nil && !clash.Warning {
			c.Plan, c.Err, refused = nil, errors.New(clash.Pos.String()+": "+clash.Message), true
		}
	}
	for _, clash := range clashes {
		if c := owners[clash.Later]; c != nil && !refused {
			c.warnings = append(c.warnings, clash.Diagnostic)
		}
	}
	return refused
}
