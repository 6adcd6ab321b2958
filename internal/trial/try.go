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

// Report is the result of Try: the parsed page, and where it came from.
type Report struct {
	Parsed
	// File is where the response was read from, if it was not fetched.
	File string
	// Via lists the pages that were fetched to find this one.
	Via []string
	// Guessed says that the parser was chosen by how well it fits the page.
	Guessed bool
}

// Try reads and parses the target. With no URL or File, it takes the first page that a crawl would
// bring to the parser. With no Parser, it chooses the one that fits the page best.
func (f *Fetcher) Try(ctx context.Context, to Target, stdin io.Reader) (Report, error) {
	if to.URL == "" && to.File == "" {
		return f.tryFirst(ctx, to, stdin)
	}
	page, err := f.Read(ctx, to)
	if err != nil || to.Parser != "" || len(f.trial.Spec.Parsers) == 1 {
		return Report{Parsed: page, File: to.File}, err
	}
	best := page
	for _, to.Parser = range f.trial.Spec.Parsers.Names() {
		if req, err := f.trial.Request(ctx, to); err == nil {
			if other := f.trial.Parse(req, page.Response); fitScore(other) > fitScore(best) {
				best = other
			}
		}
	}
	to.Parser = best.Request.Parser
	if route, _ := f.trial.requestFor(to.Parser); to.Parser != page.Request.Parser && (route.Render != nil || route.Headers != nil) {
		// This parser's requests have their own render or headers, so fetch the page again with those.
		best, err = f.Read(ctx, to)
	}
	return Report{Parsed: best, File: to.File, Guessed: true}, err
}

// fitScore favours a parser that accepts the page, then one whose selectors find things in it.
func fitScore(p Parsed) (score int) {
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

// Read fetches the target's URL, or reads its File, and parses the page.
func (f *Fetcher) Read(ctx context.Context, to Target) (Parsed, error) {
	req, err := f.trial.Request(ctx, to)
	if err != nil {
		return Parsed{}, err
	}
	if to.File == "" {
		return f.page(ctx, req)
	}
	saved, err := f.trial.ReadSaved(to.File)
	if err != nil {
		return Parsed{}, err
	}
	resp, err := f.trial.Response(saved, req, func(text string) string { return text })
	if err != nil {
		return Parsed{}, err
	}
	return f.trial.Parse(req, resp), nil
}

func (f *Fetcher) page(ctx context.Context, req *request.Request) (Parsed, error) {
	resp, err := f.Get(ctx, req)
	if err != nil {
		return Parsed{}, fmt.Errorf("cannot fetch %s: %w", req.URL(), err)
	}
	return f.trial.Parse(req, resp), nil
}

func (f *Fetcher) tryFirst(ctx context.Context, to Target, stdin io.Reader) (_ Report, err error) {
	if to.Task == nil {
		if to.Task, err = f.firstTask(ctx, to.Parser, stdin); err != nil {
			return Report{}, fmt.Errorf("%w\nto do without the first row, give one with --task, or name a URL", err)
		}
	}
	req, err := f.trial.Request(ctx, to)
	if errors.Is(err, ErrNoStart) && to.Parser != "" {
		req, err = f.trial.Request(ctx, Target{Task: to.Task})
	}
	if errors.Is(err, ErrNoStart) {
		return Report{}, fmt.Errorf("%w\ngive a row that one takes with --task, or name a URL", err)
	} else if err != nil {
		return Report{}, err
	}
	return f.walk(ctx, req, to)
}

// walk follows links to the target's parser. It fetches one page for each parser at most.
func (f *Fetcher) walk(ctx context.Context, start *request.Request, to Target) (tried Report, err error) {
	found := []*request.Request{start}
	for i := 0; i < len(found); i++ {
		req := found[i]
		arrived := to.Parser == "" || req.Parser == to.Parser
		if arrived && to.Parent != nil {
			req.Parent = to.Parent
		}
		if tried.Parsed, err = f.page(ctx, req); err != nil || arrived {
			return tried, err
		}
		tried.Via = append(tried.Via, f.trial.displayURL(req.URL()))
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

// extracted gives the items and links that were found, even if the page was then not accepted.
func (p Parsed) extracted() ([]extract.Item, []*request.Request) {
	if p.Action == schema.ThenAccept {
		return p.Items, p.Follow
	}
	return p.Trace.Items, p.Trace.Follow
}
