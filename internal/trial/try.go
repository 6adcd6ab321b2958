package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"crawlrun/extract"
	"crawlrun/internal/request"
	"crawlrun/schema"
)

// Tried is a page, and how it was come by.
type Tried struct {
	Page
	// File is where the response was read from, if it was not fetched.
	File string
	// Via lists the pages that were fetched to find this one.
	Via []string
	// Guessed says that the parser was chosen by how well it fits the page.
	Guessed bool
}

// Try reads the target. With no URL or File, that is the first page that a
// crawl would bring to its parser. With no Parser, it is the one that fits best.
func (f *Fetcher) Try(ctx context.Context, to Target, stdin io.Reader) (Tried, error) {
	if to.URL == "" && to.File == "" {
		return f.tryFirst(ctx, to, stdin)
	}
	page, err := f.read(ctx, to)
	if err != nil || to.Parser != "" || len(f.trial.Spec.Parsers) == 1 {
		return Tried{Page: page, File: to.File}, err
	}
	best := page
	for _, to.Parser = range f.trial.Spec.Parsers.Names() {
		if req, err := f.trial.Request(ctx, to); err == nil {
			if other := f.trial.Parse(req, page.Response); fit(other) > fit(best) {
				best = other
			}
		}
	}
	to.Parser = best.Request.Parser
	if route, _ := f.trial.routeTo(to.Parser); to.Parser != page.Request.Parser && (route.Render != nil || route.Headers != nil) {
		// This parser's pages are asked for in another way.
		best, err = f.read(ctx, to)
	}
	return Tried{Page: best, File: to.File, Guessed: true}, err
}

// fit favours a parser that accepts the page, then one whose selectors find things in it.
func fit(p Page) (score int) {
	const accepted = 3
	if p.Action == schema.ThenAccept {
		score = accepted
	}
	for _, s := range p.Trace.Selectors {
		if s.Hits > 0 {
			score += 2
		} else {
			score--
		}
	}
	return score
}

func (f *Fetcher) read(ctx context.Context, to Target) (Page, error) {
	req, err := f.trial.Request(ctx, to)
	if err != nil {
		return Page{}, err
	}
	if to.File == "" {
		return f.page(ctx, req)
	}
	resp, err := f.trial.ReadSaved(to.File, req, func(text string) string { return text })
	if err != nil {
		return Page{}, err
	}
	return f.trial.Parse(req, resp), nil
}

func (f *Fetcher) page(ctx context.Context, req *request.Request) (Page, error) {
	resp, err := f.Get(ctx, req)
	if err != nil {
		return Page{}, fmt.Errorf("cannot fetch %s: %w", req.URL(), err)
	}
	return f.trial.Parse(req, resp), nil
}

func (f *Fetcher) tryFirst(ctx context.Context, to Target, stdin io.Reader) (_ Tried, err error) {
	if to.Task == nil {
		if to.Task, err = f.firstTask(ctx, to.Parser, stdin); err != nil {
			return Tried{}, fmt.Errorf("%w\nto do without the first row, give one with --task, or name a URL", err)
		}
	}
	req, err := f.trial.Request(ctx, to)
	if errors.Is(err, ErrNoStart) && to.Parser != "" {
		req, err = f.trial.Request(ctx, Target{Task: to.Task})
	}
	if errors.Is(err, ErrNoStart) {
		return Tried{}, fmt.Errorf("%w\ngive a row that one takes with --task, or name a URL", err)
	} else if err != nil {
		return Tried{}, err
	}
	return f.walk(ctx, req, to)
}

// walk follows links to the target's parser. It fetches one page for each parser at most.
func (f *Fetcher) walk(ctx context.Context, start *request.Request, to Target) (tried Tried, err error) {
	found := []*request.Request{start}
	for i := 0; i < len(found); i++ {
		req := found[i]
		arrived := to.Parser == "" || req.Parser == to.Parser
		if arrived && to.Parent != nil {
			req.Parent = to.Parent
		}
		if tried.Page, err = f.page(ctx, req); err != nil || arrived {
			return tried, err
		}
		tried.Via = append(tried.Via, f.trial.address(req.URL()))
		for _, link := range tried.Follow {
			switch {
			case slices.ContainsFunc(found, func(r *request.Request) bool { return r.Parser == link.Parser }):
			case link.Parser == to.Parser:
				found = slices.Insert(found, i+1, link)
			default:
				found = append(found, link)
			}
		}
	}
	return tried, fmt.Errorf("no link led to parser %s: %s gave %s; try that page with --parser %s, or name a URL",
		to.Parser, tried.Via[len(tried.Via)-1], tried.Summary(), tried.Request.Parser)
}

// read gives the items and links of a page, even of one that then failed.
func (p Page) read() ([]extract.Item, []*request.Request) {
	if p.Action == schema.ThenAccept {
		return p.Items, p.Follow
	}
	return p.Trace.Items, p.Trace.Follow
}
