package schema

import (
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/xslices"
)

// Names returns what an expression may read: the names in has, less those that this spec does not provide.
func (s *Spec) Names(has eval.Name) eval.Names {
	names := eval.Names{Globals: s.Globals, Has: has}
	if s.Tasks == nil || s.Tasks.Batch == nil {
		names.Has &^= eval.NameBatch
	}
	if s.Login == nil {
		names.Has &^= eval.NameSession
		return names
	}
	for _, step := range s.Login.Steps {
		names.Session = append(names.Session, step.Page.Names()...)
	}
	return names
}

// maxBadExprs bounds the time spent on hints, each of which compares a word
// with every legal one.
const maxBadExprs = 500

// compileText compiles src and reports its errors. It returns the zero T if src is left out or wrong.
func compileText[T any](d *Diagnostics, src Text, names eval.Names, compile func(string, eval.Names) (T, []*eval.Error)) (compiled T) {
	if !src.IsSet() || d.badExprs >= maxBadExprs {
		return compiled
	}
	names.Where = func(offset int) string { return src.At(offset).String() }
	onRead := names.OnRead
	names.OnRead = func(r eval.Read) {
		if r.Name == eval.NameTask && r.Member != "" {
			d.columns = append(d.columns, Text{Value: r.Member, Pos: src.At(r.Offset)})
		}
		if onRead != nil {
			onRead(r)
		}
	}
	compiled, errs := compile(src.Value, names)
	d.Report(src, errs)
	return compiled
}

// Report adds the mistakes that were found in compiling src.
func (d *Diagnostics) Report(src Text, errs []*eval.Error) {
	for _, err := range errs {
		d.Errorf(src.At(err.Offset), "%v", err.Err)
		if d.badExprs++; d.badExprs == maxBadExprs {
			d.Errorf(src.At(err.Offset), "that makes %d mistakes in expressions, so the rest are not checked; mend these first", maxBadExprs)
			return
		}
	}
}

// TaskColumns runs compile, and returns the task columns read by all that it compiled.
func (d *Diagnostics) TaskColumns(compile func()) []Text {
	before := len(d.columns)
	compile()
	return d.columns[before:len(d.columns):len(d.columns)]
}

// Expr compiles an expression. Like the others here, it gives nil for one that
// is left out or wrong.
func (d *Diagnostics) Expr(src Expr, names eval.Names) *eval.Expr {
	return compileText(d, src.Text, names, eval.CompileExpr)
}

// Cond compiles a condition.
func (d *Diagnostics) Cond(src Expr, names eval.Names) *eval.Expr {
	return compileText(d, src.Text, names, eval.CompileCond)
}

// Template compiles text with placeholders.
func (d *Diagnostics) Template(src Template, names eval.Names) *eval.Template {
	t := compileText(d, src.Text, names, eval.CompileTemplate)
	if t == nil {
		return nil
	}
	if src.isBare() && len(t.Parts) == 1 && names.Resembles(src.Value) {
		d.Errorf(src.Pos, "this is taken as text; for its value, write ${{ %s }}, or put it in quotes to keep the text", clip(src.Value))
	}
	for _, part := range t.Parts {
		if at, text := part.ForeignPlaceholder(); text != "" {
			// One whose name means nothing here may belong to a template that the site fills in.
			inner := strings.Trim(text, "${} ")
			d.Doubtf(names.Resembles(inner), src.At(at), "%s is taken as text; a placeholder is written ${{ %s }}", clip(text), clip(inner))
		}
	}
	return t
}

// SQL compiles a statement.
func (d *Diagnostics) SQL(src Template, names eval.Names) *eval.SQL {
	return compileText(d, src.Text, names, eval.CompileSQL)
}

// Node compiles a free-form YAML value, whose strings are templates.
func (d *Diagnostics) Node(src Node, names eval.Names) *eval.Tree {
	tree, whole := new(eval.Tree), true
	switch src.Kind {
	case NodeLiteral:
		tree.Literal = src.Literal
	case NodeString:
		tree.Template = d.Template(Template{src.Text}, names)
		whole = tree.Template != nil
	case NodeList:
		tree.List = xslices.Map(src.List, func(element Node) *eval.Tree { return d.Node(element, names) })
		whole = !slices.Contains(tree.List, nil)
	case NodeMap:
		tree.Map = make([]eval.Branch, len(src.Map))
		for i, e := range src.Map {
			tree.Map[i] = eval.Branch{Name: e.Name.Value, Tree: d.Node(e.Value, names)}
			whole = whole && tree.Map[i].Tree != nil
		}
	}
	if !whole {
		return nil
	}
	return tree
}

// For compiles the values of a `for`. It keeps the name of one that is wrong,
// so that the name's uses draw no further errors.
func (d *Diagnostics) For(src Map[Node], names eval.Names) *eval.Combinations {
	if len(src) == 0 {
		return nil
	}
	c := new(eval.Combinations)
	for _, e := range src {
		if eval.IsReserved(e.Name.Value) && names.Has&eval.NameURL != 0 {
			d.Errorf(e.Name.Pos, "%q would hide the language's own %[1]s; choose another name", e.Name.Value)
		}
		axis := d.axis(e.Value, names)
		axis.Name = e.Name.Value
		c.Axes = append(c.Axes, axis)
	}
	return c
}

func (d *Diagnostics) axis(src Node, names eval.Names) eval.Axis {
	switch {
	case src.Kind == NodeString && dashedRange.MatchString(src.Text.Value):
		d.Errorf(src.Text.Pos, "this is a subtraction; write a range as %s", dashedRange.ReplaceAllString(src.Text.Value, "$1..$2"))
		return eval.Axis{}
	case src.Kind == NodeString && !strings.HasPrefix(src.Text.Value, "${{"):
		return compileText(d, src.Text, names, eval.CompileAxis)
	case src.Kind == NodeMap || src.Kind == NodeLiteral:
		d.Errorf(src.Text.Pos, "a `for` value is a list, a range such as 1..50, or an expression that gives one")
		return eval.Axis{}
	}
	for _, element := range src.List {
		if element.Text.isBare() && plainRange.MatchString(element.Text.Value) {
			d.Errorf(element.Text.Pos, "in a list, this is one piece of text; for the range, leave out the list and write %s", element.Text.Value)
		}
	}
	return eval.Axis{List: d.Node(src, names)}
}

var (
	plainRange  = regexp.MustCompile(`^\d+(-\d+-\d+)?\.\.[\w.-]+$`)
	dashedRange = regexp.MustCompile(`^(\d+) *- *(\d+)$`)
)
