package extract

import (
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

type update struct {
	when *eval.Expr
	set  []eval.Branch
}

func (c *compiler) compileUpdates(src []schema.Update, names eval.Names) []*update {
	if len(src) > 0 && c.spec.Tasks == nil {
		c.diags.Errorf(src[0].Pos, "`update` writes to a row of the task table, but the spec has none; add `tasks`, or store the values as an item")
	}
	updates := make([]*update, len(src))
	for i, s := range src {
		u := &update{when: c.diags.Cond(s.When, names)}
		for _, e := range s.Set {
			c.checkColumn(e)
			u.set = append(u.set, eval.Branch{Name: e.Name.Value, Tree: c.diags.Node(e.Value, names)})
			c.updateColumns = append(c.updateColumns, e.Name)
		}
		updates[i] = u
	}
	return updates
}

func (c *compiler) checkColumn(e schema.Entry[schema.Node]) {
	switch tasks, text := c.spec.Tasks, e.Value.Text; {
	case tasks == nil:
	case strings.EqualFold(e.Name.Value, tasks.ID):
		c.diags.Errorf(e.Name.Pos, "%q identifies the task, so it cannot be changed; write to another column", e.Name.Value)
	case strings.EqualFold(e.Name.Value, tasks.State) && (text.Value == "0" || text.Value == "2"):
		c.diags.Errorf(text.Pos, "an update cannot set the state to %s, which would keep the batch open; use 1, -1 or a number of your own", text.Value)
	}
}

func applyUpdates(updates []*update, scope *eval.Scope, out *output) error {
	for _, u := range updates {
		holds, err := u.when.Bool(scope)
		out.found = out.found || holds && u.when != nil
		for i := 0; holds && i < len(u.set) && err == nil; i++ {
			column := value.Field{Name: u.set[i].Name}
			column.Value, err = u.set[i].Tree.Eval(scope)
			earlier := func(f value.Field) bool { return f.Name == column.Name }
			out.result.Update = append(slices.DeleteFunc(out.result.Update, earlier), column)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
