package learn

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"crawlrun/internal/induce"
	"crawlrun/internal/induce/lists"
	"crawlrun/internal/specedit"
	"crawlrun/internal/trial"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// learnRows finds the target's `each`, unless it has one with a row that holds the values.
func (l *lesson) learnRows(given *page) error {
	wants := filter(xslices.Map(l.Values, func(v Value) any { return want(v.Texts) }), func(v any) bool { return v != nil })
	if !l.Rows || len(wants) == 0 {
		return nil
	}
	if len(l.target.Each) > 0 {
		given.setRows(l.target)
		if at := given.search(wants); at >= 0 && !slices.ContainsFunc(wants, func(v any) bool { return !holds(given.rows[at], v) && given.has(v) }) {
			return nil
		}
	}
	found := lists.Rows(given.sample, wants...)
	switch {
	case len(found) > 0:
	case !slices.ContainsFunc(wants, given.has):
		return nil // each value is reported when its field is learnt
	default:
		l.report.fail("each: the values are not together in one of several rows that are alike; if the page has one record, leave out --rows")
		return errNothingLearnt
	}
	rows, path := found[0], l.target.itemPath()
	l.target.Each = induce.Field{Select: rows.Each}.Spec().Select
	l.target.Until.Value = rows.Until
	l.report.wrote("each", l.target.each())
	for _, other := range found[1:min(len(found), 3)] {
		if len(other.Rows) != len(rows.Rows) {
			l.report.detail("also fits: %s, which gives %d rows in place of %d", specedit.Texts(other.Each...), len(other.Rows), len(rows.Rows))
		}
	}
	if err := l.doc.Set(path.To("each"), l.target.each()); err != nil || rows.Until == "" {
		return cmp.Or(err, l.doc.Remove(path.To("until")))
	}
	l.report.wrote("until", specedit.Text(rows.Until))
	return l.doc.Set(path.To("until"), specedit.Text(rows.Until))
}

// learnFrom makes the parser that leads from the list to pages like the given one.
func (l *lesson) learnFrom(ctx context.Context, given *page) error {
	name, at := l.listParser()
	if err := l.savedPages(ctx, name); err != nil {
		return err
	}
	list, err := l.givenPage(ctx, *l.From, name)
	if err != nil {
		return err
	}
	parser, _ := l.spec.Parsers.Get(name)
	sample, path := list.asFetched(), specedit.Path{"parsers", name, "follow"}
	found := lists.Links(sample, given.fetched.Request.Target())
	switch {
	case at >= 0 && leads(sample, parser.Follow[at], found, given):
	case len(found) == 0:
		return fmt.Errorf("%s has no links to pages like %s, so nothing was written", cmp.Or(l.From.URL, l.From.File), cmp.Or(l.Page.URL, l.Page.File))
	default:
		links := specedit.Texts(found[0].Select...)
		l.report.wrote("follow", links)
		l.report.detail("it leads to %s, from %s to %s", count(len(found[0].URLs), "page"), l.shortURL(found[0].URLs[0]), l.shortURL(found[0].URLs[len(found[0].URLs)-1]))
		if !found[0].HasExample {
			l.report.detail("the page with the values is not among them")
		}
		if at >= 0 {
			err = l.doc.Set(path.To(specedit.Index(at), "select"), links)
		} else {
			err = l.doc.Append(path, specedit.Map(pair("select", links), pair("parse", specedit.Text(l.target.parser))).Block())
		}
	}
	return cmp.Or(err, l.learnPager(list), l.startAt(*l.From, name))
}

// leads reports whether a follow of the spec is as good as those that were found.
func leads(list *induce.Page, f schema.Follow, found []lists.Follow, given *page) bool {
	if len(f.Select) == 0 || len(f.Each) > 0 {
		return true // its links are not made by a selector alone
	}
	urls := lists.URLs(list, list.Whole().Select(sources(f.Select)...))
	return len(urls) > 0 && (len(found) == 0 || !found[0].HasExample || slices.Contains(urls, web.WithoutFragment(given.fetched.Request.Target())))
}

// listParser names the parser that reads the list, and gives the index of its follow to the target, or -1.
func (l *lesson) listParser() (name string, follow int) {
	for _, p := range l.spec.Parsers {
		at := slices.IndexFunc(p.Value.Follow, func(f schema.Follow) bool { return f.Parse.Value == l.target.parser })
		if at >= 0 && p.Name.Value != l.target.parser {
			return p.Name.Value, at
		}
	}
	for _, start := range l.spec.Start {
		isList := slices.ContainsFunc(start.URL, func(url schema.Template) bool { return url.Value == l.startURL(*l.From) })
		parser, _ := l.spec.Parsers.Get(l.spec.ParserOf(start))
		hasRows := slices.ContainsFunc(parser.Items, func(item schema.Entry[schema.Item]) bool { return len(item.Value.Each) > 0 })
		if name = l.spec.ParserOf(start); name != l.target.parser && (isList || hasRows) {
			return name, -1
		}
	}
	return unused(listParser, append(l.spec.Parsers.Names(), l.target.parser)), -1
}

// learnPager gives a list's parser a `next`, unless it has one.
func (l *lesson) learnPager(list *page) (err error) {
	if parser, _ := l.spec.Parsers.Get(list.parser); parser.Next != nil {
		return nil
	}
	found := lists.Pager(list.asFetched())
	if len(found) == 0 {
		l.report.say("note", "next: nothing leads to a next page, so a crawl reads only this page of the list")
		return nil
	}
	next, path := found[0], specedit.Path{"parsers", list.parser}
	for _, field := range next.Page {
		err = cmp.Or(err, l.doc.Set(path.To("page", field[0]), specedit.Text(field[1])))
	}
	v := nextValue(next)
	if l.report.wrote("next", v); next.Leads != "" {
		l.report.detail("it leads to %s", l.shortURL(next.Leads))
	}
	if next.Guess != "" {
		l.report.detail("%s", next.Guess)
	}
	return cmp.Or(err, l.doc.Set(path.To("next"), v))
}

func nextValue(next lists.Next) specedit.Value {
	keys := slices.Concat(textKey("select", next.Select...), textKey("submit", next.Submit...), textKey("url", next.URL), textKey("while", next.While))
	if next.Query[0] != "" {
		keys = append(keys, pair("query", specedit.Map(pair(next.Query[0], specedit.Text(next.Query[1])))))
	}
	if len(keys) == 1 && len(next.Select) > 0 {
		return keys[0].Value
	}
	return specedit.Map(keys...).Block()
}

// startAt makes the crawl start at a page, if its parser is new to a spec that was there before.
// It takes the place of a start that is only one page of the target's, since the list leads there.
func (l *lesson) startAt(to trial.Target, parser string) error {
	if _, known := l.spec.Parsers.Get(parser); known || l.Plan == nil {
		return nil
	}
	url, path, first := specedit.Text(l.startURL(to)), specedit.Path{"start"}, l.spec.Start[0]
	if len(l.spec.Start) == 1 && len(first.URL) == 1 && !first.HasSource() && len(first.For) == 0 && l.spec.ParserOf(first) == l.target.parser {
		l.report.say("learnt", "start: %s, in place of %s", url, first.URL[0].Value)
		path = path.To(specedit.Index(0))
		return cmp.Or(l.doc.Set(path.To("url"), url), l.doc.Set(path.To("parse"), specedit.Text(parser)))
	}
	l.report.say("learnt", "start: %s, as well", url)
	return l.doc.Append(path, specedit.Map(pair("url", url), pair("parse", specedit.Text(parser))).Block())
}

// shortURL shows a saved page as `start` would name it.
func (l *lesson) shortURL(address string) string {
	if file, saved := web.FilePath(address); saved {
		return l.startURL(trial.Target{File: file})
	}
	return address
}
