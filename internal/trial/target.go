package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/request"
	"crawlrun/internal/secret"
	"crawlrun/internal/seed"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Target says which page to try. Every field is optional.
type Target struct {
	// URL is absolute, and File is the absolute path of a saved response.
	URL, File    string
	Parser       string
	Task, Parent map[string]any
}

// ErrNoStart means that a Target has no URL or File, and that no start request could supply one.
var ErrNoStart = errors.New("no start entry makes a request")

// Request makes the request that a crawl would make for the target. It reads no source of rows other than `for`.
func (t *Trial) Request(ctx context.Context, to Target) (*request.Request, error) {
	starts, noStart := t.starts(ctx, to.Task)
	own := slices.DeleteFunc(slices.Clone(starts), func(r *request.Request) bool { return to.Parser != "" && r.Parser != to.Parser })
	if to.URL == "" && to.File != "" {
		to.URL = baseURLOf(to.File, starts, own)
	}
	req, err := t.request(to, own)
	switch _, unset := errors.AsType[*secret.UnsetError](noStart); {
	case err != nil:
		return nil, err
	case req == nil && unset:
		return nil, noStart
	case req == nil && noStart != nil:
		return nil, fmt.Errorf("%w: %w", ErrNoStart, noStart)
	case req == nil:
		return nil, ErrNoStart
	}
	if path, saved := web.FilePath(req.Target()); saved {
		if start := savedStart(path, starts); start != nil {
			req.Start = start.Start
		}
	}
	req.Parent = to.Parent
	return req, nil
}

// starts gives the start requests for a task, and the first error of an entry that could make none.
func (t *Trial) starts(ctx context.Context, task map[string]any) (all []*request.Request, failed error) {
	for entry, src := range t.Spec.Start {
		row := task
		var err error
		if row == nil && len(src.For) > 0 {
			row, err = t.firstRow(ctx, entry, seed.Options{})
		}
		if err == nil {
			var requests []*request.Request
			requests, err = t.Starts.Requests(entry, row, t.run)
			all = append(all, requests...)
		}
		failed = cmp.Or(failed, err)
	}
	return all, failed
}

// baseURLOf gives the URL that a file's links are relative to: the file's own if the spec crawls saved
// pages, else the first start URL. It gives "" if own, the start requests of the target's parser, can
// supply it.
func baseURLOf(file string, starts, own []*request.Request) string {
	switch {
	case len(starts) == 0 || savedStart(file, starts) != nil || !web.Split(starts[0].Target()).IsHTTP():
		return web.FileURL(file)
	case len(own) > 0:
		return ""
	}
	return starts[0].Target()
}

// savedStart finds the start request in whose folder of saved pages a file lies.
func savedStart(file string, starts []*request.Request) *request.Request {
	for _, r := range starts {
		first, saved := web.FilePath(r.Start)
		if inside, err := filepath.Rel(filepath.Dir(first), file); saved && err == nil && filepath.IsLocal(inside) {
			return r
		}
	}
	return nil
}

func (t *Trial) request(to Target, own []*request.Request) (*request.Request, error) {
	if to.URL == "" {
		if len(own) == 0 {
			return nil, nil
		}
		return own[0], nil
	}
	for _, r := range own {
		if web.Normalize(r.Target()) == web.Normalize(to.URL) {
			return r, nil
		}
	}
	for _, r := range own {
		if withoutQuery(r.Target()) == withoutQuery(to.URL) || to.Task != nil && to.Parser != "" && web.Split(to.URL).IsHTTP() {
			return r.At(to.URL)
		}
	}
	return t.link(to)
}

func withoutQuery(abs string) string {
	head, _, _ := strings.Cut(web.Normalize(abs), "?")
	return head
}

// link makes a GET that has what the spec gives to other pages of the parser:
// encoding, timeout, render, and those headers that do not come from a page.
func (t *Trial) link(to Target) (*request.Request, error) {
	parser := cmp.Or(to.Parser, t.Spec.Parsers[0].Name.Value)
	src, depth := t.requestFor(parser)
	names := t.Spec.Names(eval.Crawl | eval.NameSession)
	if to.Task != nil {
		names.Has |= eval.NameTask
	}
	like := schema.Request{Timeout: src.Timeout, Encoding: src.Encoding, Render: src.Render}
	for _, h := range src.Headers {
		if new(schema.Diagnostics).Template(h.Value, names) != nil {
			like.Headers = append(like.Headers, h)
		}
	}
	diags := new(schema.Diagnostics)
	template := t.Requests.Template(schema.Template{}, like, names, diags)
	if diags.Failed() {
		return nil, fmt.Errorf("the request for parser %s needs the page before it: %s", parser, diags.List[0].Message)
	}
	req, err := template.Follow(&eval.Scope{Run: t.run, Task: to.Task}, request.From{Base: to.URL, Link: to.URL, Parser: parser})
	if err != nil {
		return nil, err
	}
	req.Task, req.Depth, req.StandsForLink = to.Task, depth, true
	return req, nil
}

// requestFor finds the request of the first start entry, else of the first follow, that leads to a parser.
func (t *Trial) requestFor(parser string) (src schema.Request, depth int) {
	if entry := t.entryFor(parser); entry >= 0 {
		return t.Spec.Start[entry].Request, 0
	}
	return t.followTo(parser).Request, 1
}

func (t *Trial) followTo(parser string) schema.Follow {
	for _, f := range t.Spec.Follows() {
		if f.Parse.Value == parser {
			return f
		}
	}
	return schema.Follow{}
}

// entryFor finds the first start entry for a parser, or gives -1.
func (t *Trial) entryFor(parser string) int {
	return slices.IndexFunc(t.Spec.Start, func(s schema.Start) bool {
		return t.Spec.ParserOf(s) == parser
	})
}
