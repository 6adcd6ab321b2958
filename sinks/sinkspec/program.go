package sinkspec

import (
	"cmp"
	"fmt"
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/program"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
	"crawlrun/sinks"
)

func (c *compiler) program(src schema.Sink, items []string) {
	// The name leaves out the arguments, so that a run can resume after they are mended.
	name := "run:" + src.Run[0].Value
	for n := 2; slices.Contains(c.Names(), name); n++ {
		name = fmt.Sprintf("run:%s (%d)", src.Run[0].Value, n)
	}
	route := c.route(name, items)
	c.report(src.Pos, checkFormat(route, sinks.Format{}))
	if slices.Contains(route.ColumnNames(), sinks.IDField) {
		c.diags.Errorf(src.Pos, "the field %q is needed for a program to tell a line that it is given again; rename it", sinks.IDField)
	}
	templates := xslices.Map(src.Run, func(arg schema.Template) *eval.Template {
		return c.diags.Template(arg, c.spec.Names(eval.Settings|runNames))
	})
	dir := c.spec.DirOf(src.Pos)
	c.outputs = append(c.outputs, output{Route: route, readsRun: slices.ContainsFunc(templates, readsRun), resolve: func(run value.Run) (sinks.Destination, error) {
		var failed error
		argv := xslices.Map(templates, func(t *eval.Template) string {
			arg, err := t.Render(&eval.Scope{Run: run})
			failed = cmp.Or(failed, err)
			return arg
		})
		return sinks.Program{Route: route, Command: program.Command{Argv: argv, Dir: dir}}, failed
	}})
}
