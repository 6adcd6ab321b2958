package request

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// Prepare evaluates a request's late values for one attempt. Its errors are permanent, so a retry is of no use.
func (b *Builder) Prepare(r *Request, now time.Time, run value.Run, session map[string]any) (*web.Request, error) {
	out, err := b.prepare(r, &eval.Scope{Now: now, Run: run, Session: session, Task: r.Task, Secrets: new([]string)})
	if err != nil {
		if len(r.echoes) > 0 {
			err = errors.New(r.redact(err.Error()))
		}
		return nil, b.secrets.RedactError(err)
	}
	return out, nil
}

func (b *Builder) prepare(r *Request, scope *eval.Scope) (*web.Request, error) {
	c, err := r.compose(scope, sendResolver{})
	if err != nil {
		return nil, err
	}
	out := &web.Request{
		Method: r.Method(), URL: c.url, ContentType: c.contentType, Encoding: r.Encoding, IsSitemap: r.isSitemap, Version: hex.EncodeToString([]byte(r.Version.List())),
		Trusted: b.trusted(r), Jar: r.Jar, From: r.referer, Start: r.Start, Timeout: r.timeout, Render: r.render.withTexts(c.fills),
	}
	if err := b.checkDestination(r, out); err != nil {
		return nil, err
	}
	if out.Header, err = b.header(r, c.scope); err != nil {
		return nil, err
	}
	if out.SpecCookies, err = sharedPairs(b.cookies, c.scope, checkCookie); err != nil {
		return nil, err
	}
	if c.contentType != "" || r.bodyKind == textBody {
		out.Body = []byte(c.body)
		if own := out.Header.Get("Content-Type"); own != "" {
			out.ContentType = own
			out.Header.Del("Content-Type")
		}
	}
	out.Secrets = append(*scope.Secrets, r.echoes...)
	b.shareReferer(r, out)
	if b.spec.HTTP.Cache != nil {
		out.CacheKey, err = r.cacheKey(scope)
		b.addSharedToKey(out, scope)
		// A next page that is older than the page before would hide the entries that have moved onto it, and end the chain.
		parser, _ := b.spec.Parsers.Get(r.Parser)
		out.AlwaysAsk = r.PageNo > 1 && parser.Next != nil && parser.Next.UntilSeen
	}
	return out, err
}

func (r *render) withTexts(texts []string) *web.Render {
	if r == nil {
		return nil
	}
	out := &web.Render{WaitFor: r.WaitFor, Steps: slices.Clone(r.Steps)}
	for i, text := range texts {
		out.Steps[i].With = text
	}
	return out
}

// checkDestination refuses to send a value from env or session to a host that only a page or a row has named.
func (b *Builder) checkDestination(r *Request, out *web.Request) error {
	if err := checkScheme(out.URL, web.IsSaved(r.target)); err != nil {
		return err
	}
	read := uses(r.urlParts...) | uses(r.query...) | uses(r.body...)
	if r.render != nil {
		read |= uses(r.render.with...)
	}
	if read&(eval.NameEnv|eval.NameSession) == 0 || slices.Contains(out.Trusted, web.Origin(out.URL)) ||
		web.Site(out.URL) == web.Site(r.Start) || web.ExplicitlyAllowed(b.spec.HTTP.Allow, web.Split(out.URL)) {
		return nil
	}
	return fmt.Errorf("the request holds a value from env or session, but the spec does not name its host; to send it there, add %s to http.allow", web.Host(out.URL))
}

// cacheKey leaves out the parser, so that a parser can be renamed or split.
func (r *Request) cacheKey(scope *eval.Scope) (string, error) {
	res := newStableResolver(r.secrets)
	c, err := r.compose(scope, res)
	if err != nil {
		return "", err
	}
	anonymous := *r
	anonymous.Parser = ""
	id, err := r.withHeaders(anonymous.identify(c, res), r.headers, scope)
	if r.turnsPage || r.chain.noDedup && r.PageNo > 1 && r.Method() == http.MethodPost {
		// Only its place in its chain says which page it asks for. Its values would change with the selectors.
		id = fingerprint(dedup.Of(id[:], r.chain.first[:], r.chain.dataKey[:], []byte(strconv.Itoa(r.PageNo))))
	}
	return hex.EncodeToString(id[:]), err
}

// addSharedToKey makes http.headers, http.cookies and the values from env part of the cache key. An entry of
// format 1, whose key lacked them, still answers unless they depend on vars or on the task.
func (b *Builder) addSharedToKey(out *web.Request, scope *eval.Scope) {
	var key []byte
	varies := false
	for _, h := range slices.Concat(b.headers, b.cookies) {
		key = h.value.appendStable(key, scope)
		varies = varies || slices.ContainsFunc(h.reads, func(r eval.Read) bool { return r.Name&(eval.NameVars|eval.NameTask) != 0 })
	}
	for _, text := range b.secrets.Carried() {
		key = value.AppendValue(key, text)
	}
	if key == nil {
		return
	}
	if !varies {
		out.FormerCacheKey = out.CacheKey
	}
	out.CacheKey += string(key)
}
