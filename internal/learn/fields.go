package learn

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"crawlrun/extract"
	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/internal/specedit"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// learnFields learns the fields that were named, and those of learn's own that would fail the given page.
func (l *lesson) learnFields(given *page) error {
	for _, p := range l.examplePages() {
		p.note = l.notes.item(p.expect, l.target.item, p.expected(l.target.item))
		p.setRows(l.target)
	}
	if given.isRefetched() {
		l.dropGone(given)
	}
	names := l.takeValues(given)
	if len(names) == 0 && len(l.Values) > 0 {
		return errNothingLearnt
	}
	for _, f := range l.target.Fields {
		if name := f.Name.Value; !slices.Contains(names, name) && l.isOwn(name) && (isLenient(f.Value) || given.trouble(Learnable(f.Value)) != nil) {
			names = append(names, name)
		}
	}
	examples := l.examples()
	for _, name := range names {
		if err := l.learnField(name, examples[name]); err != nil {
			return err
		}
	}
	if len(l.target.Fields)+len(l.learnt) == 0 {
		l.report.fail("the item has no field yet; begin with a page that has a value")
		return errNothingLearnt
	}
	return nil
}

// isOwn reports whether a field is as learn wrote it.
func (l *lesson) isOwn(name string) bool {
	f := l.target.field(name)
	return f != nil && isLearnable(*f) && l.notes.Fields[l.target.fieldPath(name).String()] == signature(Learnable(*f), isLenient(*f))
}

// signature is how the notes know a field.
func signature(f induce.Field, lenient bool) string {
	if lenient {
		return f.String() + ", invalid: missing"
	}
	return f.String()
}

func isLenient(f schema.Field) bool { return f.Invalid == "missing" }

// isLearnable is false if a field's value depends on keys that learn never writes.
func isLearnable(f schema.Field) bool {
	return (!f.Expr.IsSet() || f.Expr.Value == "url") && !f.Until.IsSet() && !f.Zone.IsSet() && len(f.Fields) == 0 && len(f.Format) < 2
}

func (l *lesson) learnField(name string, examples []example) error {
	old := l.target.field(name)
	examples = filter(examples, func(e example) bool {
		// A value that a new recording has lost cannot lead to a selector. One that an expr computes was never on the page.
		return e.page.given || old != nil && !isLearnable(*old) || holds(e.Scope, e.Want)
	})
	if old != nil && old.All && !l.isOwn(name) || slices.ContainsFunc(examples, func(e example) bool { return isList(e.Want) }) {
		for i, e := range examples {
			examples[i].Want = inList(e.Want)
		}
	}
	switch {
	case old != nil && !l.isOwn(name) && !slices.ContainsFunc(examples, func(e example) bool { return !l.gives(*old, name, e) }):
		l.report.say("kept", "%s: it is right on %s", name, count(len(examples), "example"))
		return nil
	case old != nil && len(old.Select) == 0 && !isLearnable(*old):
		l.report.fail("%s: it does not give the value, and has no `select` to learn; change it on line %d", name, old.Pos.Line)
		return nil
	case !slices.ContainsFunc(examples, func(e example) bool { return e.Want != nil }):
		l.report.say("note", "%s: no example has a value yet, so there is nothing to learn it from", name)
		return nil
	}
	answer, kept := l.ask(name, old, examples)
	chosen, trouble := l.choose(answer)
	if chosen == nil {
		l.report.fail("%s: no selector gives the values of its %s", name, count(len(examples), "example"))
		return nil
	}
	if err := l.write(name, old, *chosen, kept, trouble); err != nil {
		return err
	}
	l.explain(name, *chosen, answer, examples)
	return nil
}

// gives reports whether a field of the spec, as it was, is right on an example.
func (l *lesson) gives(f schema.Field, name string, e example) bool {
	if lone, err := extract.CompileField(f); err == nil {
		got, err := e.page.sample.Read(lone, e.Node)
		return err == nil && same(e.Want, got)
	}
	// It reads vars or other fields, so only the whole parser can tell.
	return slices.ContainsFunc(e.page.items, func(item extract.Item) bool {
		got, has := item.Get(name)
		return item.Name == l.target.item && has && same(e.Want, got)
	})
}

// ask tries a person's field with a new `select` first, so that its other keys stay. kept says that this is the answer.
func (l *lesson) ask(name string, old *schema.Field, examples []example) (answer induce.Answer, kept bool) {
	q := induce.Question{Name: name, Others: l.otherValues(name), Examples: xslices.Map(examples, func(e example) induce.Example { return e.Example })}
	if old != nil && !l.isOwn(name) && len(old.Select) > 0 {
		q.Keep = old
		if answer = induce.Learn(q); len(answer.Candidates) > 0 || !isLearnable(*old) {
			answer.Closest = nil
			return answer, true
		}
	}
	q.Keep = nil
	answer = induce.Learn(q)
	if old != nil && !l.isOwn(name) {
		answer.Closest = nil // what a person wrote gives way only to what is right
	}
	return answer, false
}

// choose gives the best candidate that fails no page. If each fails one, it gives the best, and its trouble.
func (l *lesson) choose(answer induce.Answer) (chosen *induce.Field, trouble error) {
	candidates := answer.Candidates
	if len(candidates) == 0 && answer.Closest != nil {
		candidates = []induce.Candidate{*answer.Closest}
	}
	for i, c := range candidates {
		var err error
		for _, p := range l.examplePages() {
			err = cmp.Or(err, p.trouble(c.Field))
		}
		if err == nil {
			return &c.Field, nil
		}
		if i == 0 {
			chosen, trouble = &c.Field, err
		}
	}
	return chosen, trouble
}

// trouble gives the error with which a field would fail the page, if any.
func (p *page) trouble(f induce.Field) error {
	var chain selector.Chain
	for _, step := range f.Select {
		compiled, err := selector.Compile(step)
		if err != nil {
			return err
		}
		chain = append(chain, compiled)
	}
	for _, row := range p.rows {
		if _, err := row.Read(f); err != nil && (chain == nil || !chain.IsHeaderRow(row.Node)) {
			// The error begins with the field's place in the spec, which a candidate does not have.
			return fmt.Errorf("in %s, %s", p.name, strings.TrimPrefix(err.Error(), "field value (:0): "))
		}
	}
	return nil
}

func (l *lesson) write(name string, old *schema.Field, f induce.Field, kept bool, trouble error) (err error) {
	path, own := l.target.fieldPath(name), old == nil || l.isOwn(name)
	if l.learnt = append(l.learnt, name); kept {
		l.report.wrote(name+".select", specedit.Texts(f.Select...))
		return l.doc.Set(path.To("select"), specedit.Texts(f.Select...))
	}
	lenient := f.Type != "" && (trouble != nil || !own && isLenient(*old))
	v := fieldValue(f)
	if lenient {
		v = specedit.Map(append(keysOf(f), pair("invalid", specedit.Text("missing")))...)
	}
	l.notes.Fields[path.String()] = signature(f, lenient)
	switch {
	case old != nil && signature(Learnable(*old), isLenient(*old)) == signature(f, lenient):
		l.report.say("kept", "%s: %s", name, v)
	case old == nil || own && old.Default == nil && !old.Required && !old.Hidden:
		l.report.wrote(name, v)
		err = l.doc.Rewrite(path, v)
	default:
		l.report.wrote(name, v)
		if err = WriteField(l.doc, path, old, f); lenient {
			err = cmp.Or(err, l.doc.Set(path.To("invalid"), specedit.Text("missing")))
		} else {
			err = cmp.Or(err, l.doc.Remove(path.To("invalid")))
		}
	}
	if lenient && trouble != nil {
		l.report.detail("%v", trouble)
		l.report.detail("`invalid: missing` makes that null, until you give the value that it should have there")
	}
	return err
}
