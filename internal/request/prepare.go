package request

import (
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// Prepare works out a request for one attempt. The same inputs give the same
// error, so there is no use in retrying one.
func (b *Builder) Prepare(r *Request, now time.Time, run value.Run, session map[string]any) (*web.Request, error) {
	out, err := b.prepare(r, &eval.Scope{Now: now, Run: run, Session: session, Task: r.Task})
	if err != nil {
		return nil, b.secrets.RedactError(err)
	}
	return out, nil
}

func (b *Builder) prepare(r *Request, scope *eval.Scope) (*web.Request, error) {
	w, err := r.compose(scope, attempt{})
	if err != nil {
		return nil, err
	}
	out := &web.Request{
		Method: r.Method(), URL: w.url, ContentType: w.contentType, Encoding: r.Encoding,
		Trusted: b.trusted(r), Jar: r.Jar, Start: r.Start, Timeout: r.timeout, Render: r.render.filled(w.fills),
	}
	if err := b.checkDestination(r, out); err != nil {
		return nil, err
	}
	if out.Header, err = b.header(r, w.scope); err != nil {
		return nil, err
	}
	if out.SpecCookies, err = commonPairs(b.cookies, w.scope, checkCookie); err != nil {
		return nil, err
	}
	if w.contentType != "" || r.bodyKind == textBody {
		out.Body = []byte(w.body)
		if own := out.Header.Get("Content-Type"); own != "" {
			out.ContentType = own
			out.Header.Del("Content-Type")
		}
	}
	if b.spec.HTTP.Cache.IsSet() {
		out.CacheKey, err = r.cacheKey(scope)
	}
	return out, err
}

func (r *render) filled(texts []string) *web.Render {
	if r == nil {
		return nil
	}
	out := &web.Render{WaitFor: r.WaitFor, Steps: slices.Clone(r.Steps)}
	for i, text := range texts {
		out.Steps[i].With = text
	}
	return out
}

// checkDestination keeps a page from choosing where secrets go.
func (b *Builder) checkDestination(r *Request, out *web.Request) error {
	if err := checkScheme(out.URL, web.IsSaved(r.target)); err != nil {
		return err
	}
	read := uses(r.urlParts...) | uses(r.query...) | uses(r.body...)
	if r.render != nil {
		read |= uses(r.render.with...)
	}
	if read&(eval.NameEnv|eval.NameSession) == 0 || slices.Contains(out.Trusted, web.Origin(out.URL)) ||
		web.Site(out.URL) == web.Site(r.Start) || web.Named(b.spec.HTTP.Allow, web.Split(out.URL)) {
		return nil
	}
	return fmt.Errorf("the request holds a value from env or session, but the spec does not name its host; to send it there, add %s to http.allow", web.Host(out.URL))
}

// cacheKey leaves out the parser, so that a parser can be renamed or split.
func (r *Request) cacheKey(scope *eval.Scope) (string, error) {
	how := newSketch(r.secrets)
	w, err := r.compose(scope, how)
	if err != nil {
		return "", err
	}
	anonymous := *r
	anonymous.Parser = ""
	id, err := r.withHeaders(anonymous.identify(w, how), scope)
	return hex.EncodeToString(id[:]), err
}
