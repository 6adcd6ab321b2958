package seed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"crawlrun/internal/dedup"
	"crawlrun/internal/tabular"
	"crawlrun/internal/web"
)

const (
	// maxSitemapDepth counts indexes within indexes, robots.txt included.
	maxSitemapDepth = 5
	maxSitemaps     = 100_000
	lastmodColumn   = "lastmod"
)

var errNotHTTP = errors.New("only http and https sitemaps are followed")

// sitemapReader walks a sitemap and those that it lists, depth first.
type sitemapReader struct {
	root string
	// folder, for a root on disk, holds all the files that may be read.
	folder string
	fetch  func(ctx context.Context, url string) (*web.Response, error)
	redact func(string) string
	// open is the stack of sitemaps being walked, each with its remaining entries.
	open    []*sitemap
	visited map[dedup.Key]bool
	// entry is the index of the start entry.
	entry int
	// versioned says that the entry has a `version`.
	versioned bool
}

func (p *Plan) newSitemapReader(entry int, root string, opts Options) *sitemapReader {
	r := &sitemapReader{root: root, fetch: opts.Fetch, redact: p.spec.Secrets().Redact, visited: map[dedup.Key]bool{}, entry: entry}
	r.versioned = p.entries[entry].Version.IsSet()
	if !looksLikeURL(root) {
		path := p.spec.PathAt(p.entries[entry].Sitemap.Pos, root)
		r.root, r.folder = web.FileURL(path), filepath.Dir(path)
	}
	return r
}

func (r *sitemapReader) Close() error { return nil }

func (r *sitemapReader) waiting() bool {
	if len(r.open) == 0 {
		return false
	}
	left := r.open[len(r.open)-1].entries
	return len(left) == 0 && len(r.open) > 1 || len(left) > 0 && left[0].child
}

func (r *sitemapReader) read(ctx context.Context) (Row, error) {
	if len(r.visited) == 0 {
		if err := r.enter(ctx, r.root); err != nil {
			return Row{}, fmt.Errorf("cannot read the sitemap %s: %w", r.show(r.root), err)
		}
	}
	for len(r.open) > 0 {
		s := r.open[len(r.open)-1]
		if len(s.entries) == 0 {
			r.open = r.open[:len(r.open)-1]
			continue
		}
		e := s.entries[0]
		s.entries = s.entries[1:]
		if e.err == nil && e.child {
			if e.err = r.enterChild(ctx, s.url, e.loc); e.err == nil {
				continue
			}
			if ctx.Err() != nil {
				return Row{}, ctx.Err()
			}
		}
		return r.rowOf(s, e), nil
	}
	return Row{}, io.EOF
}

func (r *sitemapReader) rowOf(s *sitemap, e sitemapEntry) Row {
	row := Row{Where: tabular.Place(s.name, e.line), Err: e.err}
	// The row's key is its URL alone, so the store takes a URL once, however often it is listed,
	// and even if its lastmod has changed while the run was interrupted. Under `version`, dedup must hear
	// of each lastmod, since an old one in an archive would otherwise hide a new one.
	content := pageURL(s.url, e.loc)
	if e.err != nil {
		content = "unusable " + s.url + " " + e.loc
	} else {
		row.Values = map[string]any{urlColumn: content, lastmodColumn: nil}
		if e.lastmod != "" {
			row.Values[lastmodColumn] = e.lastmod
		}
		if r.versioned {
			content += " " + e.lastmod
		}
	}
	row.RowKey = rowKey(r.entry, []byte(content), 1)
	return row
}

// pageURL resolves a relative location, which the protocol forbids and sites write.
func pageURL(base, loc string) string {
	if looksLikeURL(base) && !looksLikeURL(loc) {
		if abs, err := web.Resolve(base, loc, ""); err == nil {
			return abs
		}
	}
	return loc
}

func (r *sitemapReader) enterChild(ctx context.Context, parent, loc string) error {
	url, err := web.Resolve(parent, loc, "")
	switch {
	case err != nil:
	case r.visited[sitemapKey(url)]:
		return nil
	case looksLikeURL(parent) && !looksLikeURL(url):
		err = errNotHTTP
	case len(r.open) > maxSitemapDepth:
		err = fmt.Errorf("it lies under more than %d indexes", maxSitemapDepth)
	case len(r.visited) >= maxSitemaps:
		err = fmt.Errorf("there are more than %d sitemaps", maxSitemaps)
	default:
		err = r.enter(ctx, url)
	}
	if err != nil {
		return fmt.Errorf("cannot read the sitemap %s: %w", excerpt(r.redact(loc)), err)
	}
	return nil
}

func (r *sitemapReader) enter(ctx context.Context, url string) error {
	r.visited[sitemapKey(url)] = true
	resp, err := r.load(ctx, url)
	if err != nil {
		return err
	}
	if key := sitemapKey(resp.URL); key != sitemapKey(url) {
		if r.visited[key] {
			return nil
		}
		r.visited[key] = true
	}
	entries, err := parseSitemap(resp)
	if err != nil {
		return err
	}
	r.open = append(r.open, &sitemap{url: resp.URL, name: r.show(url), entries: entries})
	return nil
}

func sitemapKey(url string) dedup.Key { return dedup.Of([]byte(web.Normalize(url))) }

func (r *sitemapReader) load(ctx context.Context, url string) (*web.Response, error) {
	if path, ok := web.FilePath(url); ok {
		body, err := r.readFile(path, url == r.root)
		return &web.Response{URL: url, Body: body}, err
	}
	if !looksLikeURL(url) {
		return nil, errNotHTTP
	}
	resp, err := r.fetch(ctx, url)
	if err != nil {
		return nil, err
	}
	if resp.Status/100 != 2 {
		return nil, fmt.Errorf("status %d %s", resp.Status, http.StatusText(resp.Status))
	}
	return resp, nil
}

func (r *sitemapReader) readFile(path string, named bool) ([]byte, error) {
	open := os.Open
	if !named {
		open = r.openInFolder
	}
	f, err := open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readSitemap(f)
}

func (r *sitemapReader) openInFolder(path string) (*os.File, error) {
	relative, err := filepath.Rel(r.folder, path)
	if err != nil || !filepath.IsLocal(relative) {
		return nil, errors.New("it lies outside the folder of the first sitemap")
	}
	return os.OpenInRoot(r.folder, relative)
}

// show names a sitemap in a message.
func (r *sitemapReader) show(url string) string {
	if path, ok := web.FilePath(url); ok {
		return path
	}
	return r.redact(url)
}
