package crawl

import (
	"fmt"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/schema"
)

// A Hook is a statement, or else a program, to run when a run begins or ends.
type Hook struct {
	Pos schema.Pos
	// Key is made of the hook's text, so it outlasts edits to the rest of the spec.
	Key string
	// When is nil if it was left out.
	When *eval.Expr
	SQL  *eval.SQL
	Argv []*eval.Template
}

func compileHooks(declared []schema.Hook, names eval.Names, diags *schema.Diagnostics) []Hook {
	hooks := make([]Hook, len(declared))
	for i, d := range declared {
		hooks[i] = Hook{Pos: d.Pos, When: diags.Cond(d.When, names), SQL: diags.SQL(d.SQL, names)}
		text := []string{d.When.Value, d.SQL.Value}
		for _, arg := range d.Run {
			hooks[i].Argv, text = append(hooks[i].Argv, diags.Template(arg, names)), append(text, arg.Value)
		}
		hooks[i].Key = fmt.Sprintf("hook %x", dedup.Of(fmt.Appendf(nil, "%q", text)))
	}
	return hooks
}

// endNames is what an end hook can read: the verdict, and the figures that Plan.EndScope gives.
func (p *Plan) endNames() eval.Names {
	names := p.Spec.Names(eval.Crawl)
	names.Ended, names.Locals = true, p.figureNames()
	return names
}
