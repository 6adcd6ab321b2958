package request

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// checkHeader and checkCookie never repeat the value, which may be a secret.
func checkHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("%q cannot be the name of a header; use letters, digits and -, with no colon or space", name)
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the header %s holds a line break or another control character; keep it on one line", name)
	}
	return nil
}

func checkCookie(name, value string) error {
	switch {
	case name == "" || strings.ContainsAny(name, "=; \t") || !httpguts.ValidHeaderFieldValue(name):
		return fmt.Errorf("%q cannot be the name of a cookie; write each cookie as name: value", name)
	case strings.Contains(value, ";") || !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the cookie %s holds a ; or a line break; write each cookie as name: value", name)
	}
	return nil
}

// checkLiteral checks at load the name, and a value that has no placeholder.
func checkLiteral(e schema.Entry[schema.Template], diags *schema.Diagnostics, check func(name, value string) error) {
	if err := check(e.Name.Value, ""); err != nil {
		diags.Errorf(e.Name.Pos, "%v", err)
	} else if err := check(e.Name.Value, strings.TrimSpace(e.Value.Value)); err != nil && !strings.Contains(e.Value.Value, "${{") {
		diags.Errorf(e.Value.Pos, "%v", err)
	}
}

// sharedHeader is an entry of http.headers or http.cookies. It is evaluated at each attempt, and never queued.
type sharedHeader struct {
	value pieceTemplate
	reads []eval.Read
}

func compileShared(src schema.Map[schema.Template], names eval.Names, diags *schema.Diagnostics, check func(name, value string) error) (all []sharedHeader) {
	for _, e := range src {
		checkLiteral(e, diags, check)
		t := compileSent(e.Value, names, diags)
		c := sharedHeader{value: pieceTemplate{kind: textPiece, name: e.Name.Value}, reads: t.Reads()}
		if t != nil {
			for _, p := range t.Parts {
				c.value.inner = append(c.value.inner, pieceTemplate{value: p.Text, expr: p.Expr, raw: p.Raw})
			}
		}
		c.value = escapedHeader(c.value)
		all = append(all, c)
	}
	return all
}

// applies is false if the value reads something that this request lacks. A login has no session yet,
// and neither a login nor a sitemap has a task.
func (c sharedHeader) applies(scope *eval.Scope) bool {
	return !slices.ContainsFunc(c.reads, func(r eval.Read) bool {
		_, inSession := scope.Session[r.Member]
		return r.Name == eval.NameSession && r.Member != "" && !inSession || r.Name == eval.NameTask && scope.Task == nil
	})
}

func sharedPairs(all []sharedHeader, scope *eval.Scope, check func(name, value string) error) (pairs []web.Pair, err error) {
	for _, c := range all {
		if !c.applies(scope) {
			continue
		}
		p, err := c.value.bind(scope)
		if err != nil {
			return nil, err
		}
		pair := web.Pair{Name: p.name, Value: strings.TrimSpace(value.Text(p.value))}
		if err := check(pair.Name, pair.Value); err != nil {
			return nil, err
		}
		pairs = append(pairs, pair)
	}
	return pairs, nil
}

// header gives the spec's headers, with the request's own in place of any of the same name.
func (b *Builder) header(r *Request, scope *eval.Scope) (http.Header, error) {
	pairs, err := sharedPairs(b.headers, scope, checkHeader)
	for _, p := range r.headers {
		value, failed := p.text(scope, sendResolver{})
		value = strings.TrimSpace(value)
		err = errors.Join(err, failed, checkHeader(p.name, value))
		pairs = append(pairs, web.Pair{Name: p.name, Value: value})
	}
	if err != nil || len(pairs) == 0 {
		return nil, err
	}
	header := make(http.Header, len(pairs))
	for _, p := range pairs {
		header.Set(p.Name, p.Value)
	}
	return header, nil
}

// appendStable adds the entry to a cache key. A late value counts by its expression.
func (t pieceTemplate) appendStable(key []byte, scope *eval.Scope) []byte {
	v := t.value
	if t.expr.Uses()&eval.Late != 0 {
		v = t.expr.Source()
	} else if t.expr != nil {
		v, _ = t.expr.Eval(scope) // an entry that fails is not sent
	}
	key = value.AppendValue(value.AppendValue(key, t.name), v)
	for _, part := range t.inner {
		key = part.appendStable(key, scope)
	}
	return key
}

// shareReferer lets a Referer that the spec writes go to any origin, unless it holds a secret.
func (b *Builder) shareReferer(r *Request, out *web.Request) {
	own := out.Header["Referer"]
	if own == nil {
		return
	}
	// The address of a page that r.referer does not give whole may hold a signature.
	mayBeSigned := (r.referer == web.Origin(own[0])+"/" || r.referer == "" && r.Depth > 0) && strings.Contains(own[0], "?")
	if !mayBeSigned && web.Split(own[0]).UserInfo == "" && b.secrets.Referer(own[0]) == own[0] && !secret.HoldsAny(own[0], out.Secrets) {
		out.OwnReferer = own
	}
}
