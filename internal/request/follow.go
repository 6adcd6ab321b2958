package request

import (
	"cmp"
	"maps"
	"net/http"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// From is the page that a request is made from.
type From struct {
	// Request fetched the page. It is nil for the first step of a login.
	Request *Request
	// Base is what the page's links are relative to.
	Base, PageEncoding string
	// Link is an absolute URL that a selector found, in place of the template's.
	Link string
	// Form is what `submit` found, and Link is then its action.
	Form *web.Form
	// Values is a digest of the page's values, for a next page that is a POST.
	Values dedup.Key
	Jar    web.Jar
	// MovedTo is the new request's.
	MovedTo string
	// Referer is what Request.Referer gave for the page.
	Referer string

	// The rest is only for Follow. With holds the follow's own values.
	Parser   string
	Priority int
	With     []value.Field
}

// Follow makes the request of a `follow`, one level deeper than the page that it comes from.
func (t *Template) Follow(scope *eval.Scope, from From) (*Request, error) {
	r := t.builder.newRequest(from.Parser, from.Priority)
	r.Jar, r.MovedTo, r.referer = from.Jar, from.MovedTo, from.Referer
	if parent := from.Request; parent != nil {
		r.Depth, r.Task, r.Parent, r.Start = parent.Depth+1, parent.Task, parent.Parent, parent.Start
		r.formerKeys = parent.formerKeys
	}
	if len(from.With) > 0 {
		inherited := r.Parent
		r.Parent = make(map[string]any, len(inherited)+len(from.With))
		maps.Copy(r.Parent, inherited)
		for _, f := range from.With {
			r.Parent[f.Name] = value.Plain(f.Value)
		}
	}
	id, err := t.complete(r, scope, from, web.IsSaved(from.Base))
	if err != nil {
		return nil, err
	}
	if r.Start == "" {
		r.Start = startOf(r.target)
	}
	t.builder.markFirst(r, id, t.scope())
	if r.formerKeys {
		t.builder.keepFormerKey(r, id.former, from.With)
	}
	return r, nil
}

// Next makes the request for the next page. With a link it is a GET, or the page's form, that keeps
// the current headers, timeout, encoding and render. Without one it is the
// current request, with the template's changes.
func (t *Template) Next(scope *eval.Scope, from From) (*Request, error) {
	r := new(*from.Request)
	r.PageNo++
	r.Jar, r.MovedTo, r.referer = from.Jar, from.MovedTo, from.Referer
	if from.Link != "" {
		r.method, r.query, r.bodyKind, r.body, r.style = "", nil, noBody, nil, formStyle{}
	}
	id, err := t.complete(r, scope, from, web.IsSaved(from.Base))
	if err != nil {
		return nil, err
	}
	if byHeader := from.Link == "" && t.url == nil && t.query == nil && t.bodyKind == noBody; r.formerKeys && !byHeader {
		id.fingerprint = id.former
	}
	alike := t.postsAlike(r, id, from)
	if r.hasSession() && (alike || postsAnew(r, from.Request)) {
		// Another chain may send the very same request for a page of its own list.
		r.chain.noDedup = true
	}
	if r.turnsPage = alike && !from.Values.IsZero(); r.turnsPage {
		// A site that keeps the page's number in its session gets the same request from every page.
		id.fingerprint = fingerprint(id.with(from.Values))
	}
	t.builder.markNext(r, id.fingerprint, t.src.Dedup)
	return r, nil
}

// postsAlike reports whether a next page is a POST that may be the same for all the pages of its chain.
// One that has differed from page to page, and now does not, has come to its end like any link.
func (t *Template) postsAlike(r *Request, id identity, from From) bool {
	const sameForChain = eval.Crawl | eval.Late | eval.NameTask | eval.NameParent
	switch current := from.Request; {
	case r.Method() != http.MethodPost:
		return false
	case from.Form != nil, from.Link == "" && t.uses&^sameForChain == 0:
		return true
	case current.PageNo > 2 && !current.turnsPage:
		return false
	}
	own, _, err := t.builder.queuedIdentity(from.Request)
	return err == nil && own.fingerprint == id.fingerprint
}

// postsAnew reports whether a next page is a POST that is more than a change to the POST before it,
// and so may leave it to the session to say which list is meant.
func postsAnew(next, current *Request) bool {
	address, _, _ := strings.Cut(next.target, "?")
	before, _, _ := strings.Cut(current.target, "?")
	return next.Method() == http.MethodPost && (current.Method() != http.MethodPost || address != before)
}

// complete gives r its URL and the template's other parts, and returns its identity.
func (t *Template) complete(r *Request, scope *eval.Scope, from From, filesAllowed bool) (identity, error) {
	if t.src.Encoding.IsSet() {
		r.Encoding = t.src.Encoding.Value
	}
	if err := cmp.Or(t.setVersion(r, scope), t.setURL(r, scope, from)); err != nil {
		return identity{}, err
	}
	if from.Form != nil {
		t.takeForm(r, from)
	}
	if err := t.fill(r, scope); err != nil {
		return identity{}, err
	}
	res := newStableResolver(r.secrets)
	c, err := r.compose(scope, res)
	if err != nil {
		return identity{}, err
	}
	r.target = c.url
	id, err := t.builder.identityOf(r, c, res, scope)
	return id, cmp.Or(checkScheme(r.target, filesAllowed), err)
}

func (t *Template) setURL(r *Request, scope *eval.Scope, from From) error {
	if from.Link != "" {
		r.address, r.urlParts = from.Link, nil
		return nil
	}
	if t.url == nil {
		return nil
	}
	parts, err := bindAll(t.url, scope)
	if err != nil {
		return err
	}
	encoding := r.Encoding
	if len(parts) == 1 && parts[0].expr != nil {
		// A URL that is one value is most likely a link of the page.
		encoding = cmp.Or(encoding, from.PageEncoding)
	}
	abs, err := buildURL(parts, from.Base, encoding, scope, newStableResolver(r.secrets))
	if r.address, r.urlParts = abs, nil; uses(parts...) != 0 {
		r.address, r.urlParts = from.Base, parts
	}
	r.query = keepUnlessNamed(r.query, abs)
	return err
}
