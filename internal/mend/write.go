package mend

import (
	"cmp"
	"fmt"
	"slices"

	"crawlrun/internal/induce"
	"crawlrun/internal/learn"
	"crawlrun/internal/specedit"
	"crawlrun/schema"
)

// replaced is the finding for one chain of `each`, a follow or `next` in the place of another. changes say how the site's values differ from the expected ones.
func replaced(key string, old schema.Chain, steps []string, changes []string) Finding {
	found := Finding{Mended, old[0].Pos, key, append([]string{fmt.Sprintf("%s → %s", showChain(sources(old)), showChain(steps))}, changes...)}
	switch {
	case changes != nil:
		found.Kind = Inferred
	case isCounting(steps):
		found.Kind, found.Lines = Unsure, append(found.Lines, byPosition)
	}
	return found
}

func (p *parserMender) setSelector(path specedit.Path, key string, old schema.Chain, steps []string, changes []string) {
	p.edit(replaced(key, old, steps, changes), func(doc *specedit.Doc) error { return doc.Set(path, specedit.Texts(steps...)) })
}

// write edits the spec, with the new selector of each step.
func (s *search) write(steps []*candidate, kind Kind, notes []string) {
	f, old := s.field, s.field.src
	var lines []string
	var edits []func(*specedit.Doc) error
	for _, c := range steps {
		path, now := f.path, choiceAt(c.src, c.choice)
		for range c.choice {
			path = path.To("else")
		}
		selector := specedit.Texts(sources(now.Select)...)
		switch {
		case c.isRelearnt:
			learnt := learnable(now)
			old.Else = nil
			lines = append(lines, fmt.Sprintf("%s → %s", learnable(old), learnt))
			edits = append(edits, func(doc *specedit.Doc) error { return learn.WriteField(doc, path, &old, learnt) })
		case !slices.Contains(choicesOf(old), c.choice):
			lines = append(lines, fmt.Sprintf("%s still fits some pages, so the others get an `else`: %s", showChain(sources(old.Select)), s.show(c)))
			edits = append(edits, func(doc *specedit.Doc) error {
				err := doc.Set(path, selector)
				for _, key := range [][2]string{{"regex", now.Regex.Value}, {"expr", now.Expr.Value}} {
					if key[1] != "" {
						err = cmp.Or(err, doc.Set(path.To(key[0]), specedit.Text(key[1])))
					}
				}
				return err
			})
		default:
			lines = append(lines, fmt.Sprintf("%s → %s", showChain(sources(choiceAt(old, c.choice).Select)), s.show(c)))
			edits = append(edits, func(doc *specedit.Doc) error { return doc.Set(path.To("select"), selector) })
		}
	}
	s.edit(Finding{kind, f.pos, f.key, append(lines, notes...)}, func(doc *specedit.Doc) (err error) {
		for _, edit := range edits {
			err = cmp.Or(err, edit(doc))
		}
		return err
	})
	s.change(f, steps[len(steps)-1].src)
}

func learnable(src schema.Field) induce.Field {
	src.Else = nil
	return learn.Learnable(src)
}
