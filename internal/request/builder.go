package request

import (
	"slices"
	"sync"

	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
	"crawlrun/internal/store"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Builder holds what all the requests of one spec share. Once every template
// is compiled, it is safe for concurrent use.
type Builder struct {
	spec             *schema.Spec
	secrets          *secret.Set
	headers, cookies []sharedHeader
	// columns are the task columns that headers and cookies read.
	columns []schema.Text
	// byTask holds the parsers whose results depend on the task.
	byTask    map[string]bool
	allByTask bool
	// headersVary has what the function of that name says of each parser.
	headersVary map[string]bool
	// parentReads has what ReadsParent was told.
	parentReads map[string][]string
	// remembers says that runs keep a trail, for which each request needs an ID.
	remembers bool

	// origins are those written in the spec.
	origins []string
	// exprCache maps the source of a late expression in a payload to its compiled *eval.Split.
	exprCache sync.Map
}

// Compile checks the spec's http.headers, http.cookies and http.encoding.
func Compile(spec *schema.Spec, diags *schema.Diagnostics) *Builder {
	b := &Builder{spec: spec, secrets: spec.Secrets(), byTask: map[string]bool{}, parentReads: map[string][]string{}, remembers: spec.RemembersRequests() || spec.PagesUntilSeen()}
	names := spec.Names(eval.Crawl | eval.NameSession | eval.NameTask | eval.NameRequest)
	names.Open, names.Always = eval.NameRequest, true
	b.columns = diags.TaskColumns(func() {
		b.headers = compileShared(spec.HTTP.Headers, names, diags, checkHeader)
		b.cookies = compileShared(spec.HTTP.Cookies, names, diags, checkCookie)
	})
	b.allByTask = spec.Tasks != nil || len(b.columns) > 0
	b.headersVary = map[string]bool{}
	for _, name := range spec.Parsers.Names() {
		parser, _ := spec.Parsers.Get(name)
		b.headersVary[name] = headersVary(spec, name, parser)
	}
	checkEncoding(spec.HTTP.Encoding, diags)
	return b
}

func checkEncoding(label schema.Text, diags *schema.Diagnostics) {
	if label.Value == "" {
		return
	}
	if err := web.CheckEncoding(label.Value); err != nil {
		diags.Errorf(label.Pos, "%v", err)
	}
}

// ReadsTask says that a parser, or one that it leads to, reads task. Requests
// for it are then duplicates only within one task.
func (b *Builder) ReadsTask(parser string) { b.byTask[parser] = true }

func (b *Builder) trust(origin string) {
	if origin != "" && !slices.Contains(b.origins, origin) {
		b.origins = append(b.origins, origin)
	}
}

// trusted lists the origins that may be sent the spec's headers and cookies: those in the spec, and r's Start.
func (b *Builder) trusted(r *Request) []string {
	start := web.Origin(r.Start)
	if slices.Contains(b.origins, start) {
		return b.origins
	}
	return append(slices.Clip(b.origins), start)
}

// Queued encodes a request for the store.
func (b *Builder) Queued(r *Request) store.Request {
	q := b.QueuedAll([]*Request{r})[0]
	q.Payload, q.Suffix = append(q.Payload, q.Suffix...), nil
	return q
}

// QueuedAll is Queued for many requests. Their cookies are in Suffix, which neighbours with the same ones share.
func (b *Builder) QueuedAll(requests []*Request) []store.Request {
	queued := make([]store.Request, len(requests))
	var cookies []byte
	for i, r := range requests {
		if i == 0 || !slices.Equal(r.Jar, requests[i-1].Jar) {
			cookies = b.encodeJar(r.Jar)
		}
		queued[i] = store.Request{
			Host: r.Host(), Priority: r.Priority, Parser: r.Parser, Mark: r.Mark, Dropped: r.Dropped, UnlessSeen: r.UnlessSeen,
			Payload: b.encode(r), Suffix: cookies,
		}
	}
	return queued
}

// Direct makes a GET that begins a chain, for a URL that the user gave. It may
// name a saved page.
func (b *Builder) Direct(url, parser string, task map[string]any) (*Request, error) {
	abs, err := web.Parse(url)
	if err != nil {
		return nil, err
	}
	if err := checkScheme(abs, true); err != nil {
		return nil, err
	}
	r := b.newRequest(parser, 0)
	r.Task, r.Start, r.address, r.target = task, startOf(abs), abs, abs
	return r, nil
}

func (b *Builder) newRequest(parser string, priority int) *Request {
	return &Request{Parser: parser, Priority: priority, PageNo: 1, Encoding: b.spec.HTTP.Encoding.Value, secrets: b.secrets}
}
