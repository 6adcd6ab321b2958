package cli

import (
	"fmt"
	"maps"
	"slices"

	"crawlrun/internal/report"
	"crawlrun/internal/specset"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// findSpecs reads a command's arguments. A --var must be a var of one of the specs at least.
func (f *specFlags) findSpecs(args []string) (*specset.Set, error) {
	set, err := specset.Find(args)
	if err != nil {
		return nil, usageError{err}
	}
	vars, err := f.parseVars()
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if !slices.ContainsFunc(set.Paths, func(path string) bool { return set.Declares(path, name) }) {
			return nil, usagef("--var %s names no var of any of these specs", name)
		}
	}
	return set, err
}

// A compiled is one spec of a set. Its plan is nil if it has a mistake of its own.
type compiled struct {
	path  string
	plan  *crawl.Plan
	diags *schema.Diagnostics
}

// compileIn is compile for a spec of a set, which gets only the --var values that it declares.
func (f *specFlags) compileIn(set *specset.Set, path string, offline bool) compiled {
	vars, _ := f.parseVars() // findSpecs has checked them
	maps.DeleteFunc(vars, func(name, _ string) bool { return !set.Declares(path, name) })
	plan, diags := f.compileWith(vars, path, offline)
	if diags.Failed() {
		plan = nil
	}
	return compiled{path, plan, diags}
}

// compileAll compiles every spec of a set, offline. What two would share is added to the diagnostics
// of the later one, and is only a warning unless they are meant to run together.
func (f *specFlags) compileAll(set *specset.Set, together bool) []compiled {
	var all []compiled
	var plans []*crawl.Plan
	diags := map[*crawl.Plan]*schema.Diagnostics{}
	for _, path := range set.Paths {
		c := f.compileIn(set, path, true)
		if all = append(all, c); c.plan != nil {
			plans, diags[c.plan] = append(plans, c.plan), c.diags
		}
	}
	for _, clash := range specset.Clashes(plans, f.stateDir) {
		clash.Warning = clash.Warning || !together
		diags[clash.Later].List = append(diags[clash.Later].List, clash.Diagnostic)
	}
	return all
}

// mistake puts the spec's mistakes in one line, which is empty if it has none.
func (c compiled) mistake() string {
	mistakes := slices.DeleteFunc(slices.Clone(c.diags.List), func(d schema.Diagnostic) bool { return d.Warning })
	if len(mistakes) == 0 {
		return ""
	}
	text := fmt.Sprintf("%s: %s", mistakes[0].Pos, mistakes[0].Message)
	if more := len(mistakes) - 1; more > 0 {
		text += " (and " + report.Plural(int64(more), "more mistake") + ")"
	}
	return text
}
