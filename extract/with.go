package extract

import (
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// link is an absolute URL that a follow selected, and the match that it came from.
// A follow with a url has one link, which is empty.
type link struct {
	url  string
	node selector.Node
	// form is set for `submit`.
	form *web.Form
}

// withReader reads a follow's `with` for each link of a row. Fields that
// do not depend on the link are read once, since each may search the whole page.
type withReader struct {
	reader *fieldReader
	fields []*field
	// last has the values for the link before, and perLink says which of them came from it.
	last    []value.Field
	perLink []bool
}

func (w *withReader) dependsOnLink() bool { return slices.Contains(w.perLink, true) }

// read gives the values of all the fields, hidden ones too.
func (w *withReader) read(l *link) (values []value.Field, err error) {
	if len(w.fields) == 0 || w.last != nil && !w.dependsOnLink() {
		return w.last, nil
	}
	c := w.reader.cursor
	if l.url != "" {
		c.link = &l.node
		defer func() { c.link = nil }()
	}
	for i, f := range w.fields {
		if w.last != nil && !w.perLink[i] {
			values = append(values, w.last[i])
			continue
		}
		reads := c.linkReads
		if values, err = w.reader.readUpTo(w.fields, values, i+1); err != nil {
			return nil, err
		}
		if w.last == nil {
			w.perLink = append(w.perLink, c.linkReads > reads || f.uses&eval.NameItem != 0 && w.dependsOnLink())
		}
	}
	w.last = values
	return values, nil
}

// worded gives the URLs that some link with a text leads to. Lists often link to a
// page from both its picture and its title, and the picture's blank text must not make a second request.
func worded(links []link) map[string]bool {
	urls := make(map[string]bool, len(links))
	for _, l := range links {
		if l.hasText() {
			urls[l.url] = true
		}
	}
	return urls
}

func (l link) hasText() bool {
	text, _ := l.node.Text() // its link was read, so it has no error
	return !isBlank(text)
}
