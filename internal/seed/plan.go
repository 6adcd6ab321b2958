package seed

import (
	"context"
	"fmt"
	"os"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/schema"
)

// Plan is the compiled sources of a spec's start entries.
type Plan struct {
	spec    *schema.Spec
	entries []entry
}

type entry struct {
	*schema.Start
	combinations *eval.Combinations
	sql          *eval.SQL
}

// Compile checks the sources, without reading any.
func Compile(spec *schema.Spec, diags *schema.Diagnostics) *Plan {
	p := &Plan{spec: spec}
	names := spec.Names(eval.Crawl)
	piped := false
	for i := range spec.Start {
		s := &spec.Start[i]
		e := entry{s, diags.For(s.For, names), diags.SQL(s.SQL, names)}
		p.entries = append(p.entries, e)
		if e.combinations.Uses()&eval.NameEnv != 0 {
			diags.Errorf(s.For[0].Name.Pos, "values of `for` wait in the queue, so they cannot be made from env; read env in the request, or use vars if it is no secret")
		}
		// A setting whose variable is unset is empty here, and is reported when it is needed.
		file, _ := s.File.Get()
		if looksLikeURL(file) {
			diags.Errorf(s.File.Pos, "a start file is read from disk; download it first, or use `sitemap` for a list of URLs")
		}
		if file == stdinPath && piped {
			diags.Errorf(s.File.Pos, "only one start entry can read standard input; save the rows to a file, and name it in both")
		}
		piped = piped || file == stdinPath
		if sitemap, _ := s.Sitemap.Get(); strings.Contains(sitemap, "://") && !looksLikeURL(sitemap) {
			diags.Errorf(s.Sitemap.Pos, "a sitemap is an http or https URL, or a path such as ./sitemap.xml")
		}
	}
	return p
}

// FromTasks reports whether an entry takes the rows of the task table, and so has no Source.
func (p *Plan) FromTasks(index int) bool {
	e := p.entries[index]
	return p.spec.Tasks != nil && len(e.For) == 0 && !e.HasSource()
}

// FromStdin reports whether an entry reads standard input, which a process can do only once.
func (p *Plan) FromStdin(index int) bool {
	file, _ := p.entries[index].File.Get() // Open reports a variable that is unset
	return file == stdinPath
}

// Open gives an entry's rows from a Position, or from the first if that is nil.
// It returns quickly: slow work is left to the first Next.
func (p *Plan) Open(ctx context.Context, index int, at []byte, opts Options) (Source, error) {
	e := p.entries[index]
	if e.Redis.IsSet() {
		return p.openRedis(ctx, e, at, opts)
	}
	saved, err := decodePosition(at)
	if err != nil {
		return nil, err
	}
	switch {
	case e.File.IsSet():
		name, err := e.File.Get()
		if name == stdinPath {
			name = stdinName
		}
		return &stream{saved: saved, ordered: name, open: func(context.Context) (reader, error) { return p.openFile(e, opts) }}, err
	case e.Sitemap.IsSet():
		root, err := e.Sitemap.Get()
		return &stream{saved: saved, open: func(context.Context) (reader, error) {
			return p.newSitemapReader(index, root, opts), nil
		}}, err
	case e.Repeat:
		return &repeater{query: query{e, opts}, seen: newRowKeys(index)}, nil
	case e.SQL.IsSet():
		return &stream{saved: saved, open: func(ctx context.Context) (reader, error) {
			rows, err := query{e, opts}.spool(ctx)
			return queryReader{rows, newRowKeys(index)}, err
		}}, nil
	}
	return openGrid(e, saved, opts)
}

// Check reports what would make an entry's source fail, without consuming a row. It
// reads a file to its end, but neither standard input nor the network.
func (p *Plan) Check(ctx context.Context, index int, opts Options) error {
	switch e := p.entries[index]; {
	case e.File.IsSet():
		return p.checkFile(ctx, e, opts)
	case e.Sitemap.IsSet():
		return p.checkSitemap(e, opts)
	case e.SQL.IsSet():
		return query{e, opts}.check(ctx)
	case e.Redis.IsSet():
		_, err := p.openRedis(ctx, e, nil, opts)
		return err
	default:
		if _, err := openGrid(e, position{}, opts); err != nil {
			return err
		}
		return checkColumns(e.For.Names(), opts.Columns, "`for` at "+e.Pos.String())
	}
}

func (p *Plan) checkSitemap(e entry, opts Options) error {
	root, err := e.Sitemap.Get()
	if err != nil {
		return err
	}
	if !looksLikeURL(root) {
		if _, err := os.Stat(p.spec.PathAt(e.Sitemap.Pos, root)); err != nil {
			return fmt.Errorf("%s: cannot read the sitemap: %w (a path is relative to the spec, and a URL begins with https://)", e.Sitemap.Pos, err)
		}
	}
	return checkColumns([]string{urlColumn, lastmodColumn}, opts.Columns, "a sitemap")
}
