package request

import (
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// composed is a request's URL and body, with their late values resolved.
type composed struct {
	url, body, contentType string
	// fills has the text for each step of render.
	fills []string
	// scope has the query and the form, for the headers to read.
	scope *eval.Scope
}

func (r *Request) compose(outer *eval.Scope, res resolver) (c composed, err error) {
	c = composed{url: r.address, scope: outer}
	if r.urlParts != nil {
		if c.url, err = buildURL(r.urlParts, r.address, r.Encoding, outer, res); err != nil {
			return c, err
		}
	}
	if r.query != nil || r.bodyKind != noBody {
		c.scope = new(*outer)
		c.scope.Query, c.scope.Form = map[string]any{}, map[string]any{}
		steps := []func(*composed, resolver) error{r.composeQuery, r.composeBody}
		if slices.ContainsFunc(r.query, readsForm) {
			slices.Reverse(steps)
		}
		for _, step := range steps {
			if err := step(&c, res); err != nil {
				return c, err
			}
		}
	}
	if r.render != nil {
		c.fills, err = texts(r.render.with, c.scope, res)
	}
	return c, err
}

func texts(pieces []piece, scope *eval.Scope, res resolver) (out []string, err error) {
	out = make([]string, len(pieces))
	for i, p := range pieces {
		if out[i], err = p.text(scope, res); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (r *Request) composeQuery(c *composed, res resolver) error {
	query, err := r.encodeEntries(r.query, c.scope, c.scope.Query, res)
	if err == nil && len(r.query) > 0 {
		c.url = mergeQuery(c.url, query, c.scope.Query, r.formCharset())
	}
	return err
}

func (r *Request) composeBody(c *composed, res resolver) (err error) {
	switch r.bodyKind {
	case formBody:
		form, err := r.encodeEntries(r.body, c.scope, c.scope.Form, res)
		if takesBody(r.Method()) {
			c.body, c.contentType = web.FormBody(form, r.style.kind, r.fileInputs())
		} else {
			// A browser puts the form of a GET in the URL.
			c.url = mergeQuery(c.url, form, c.scope.Form, r.formCharset())
		}
		return err
	case jsonBody:
		v, err := r.body[0].eval(c.scope, res)
		c.body, c.contentType = string(value.AppendJSON(nil, v)), "application/json"
		return err
	case textBody:
		c.body, err = r.body[0].text(c.scope, res)
	}
	return err
}

// encodeEntries writes a query or a form. It records in seen the text of each
// entry, or a list of texts, for later entries to read.
func (r *Request) encodeEntries(entries []piece, scope *eval.Scope, seen map[string]any, res resolver) (string, error) {
	var pairs []web.Pair
	for i := 0; i < len(entries); i++ {
		e := entries[i]
		v, err := e.eval(scope, res)
		if err != nil {
			return "", err
		}
		if e.name == "" && e.kind == latePiece && v != lateMarker {
			whole, err := formEntries(e, v)
			if err != nil {
				return "", err
			}
			entries, pairs, i = applyChanges(applyChanges(entries[:i], whole), entries[i+1:]), nil, -1
			continue
		}
		if pairs, seen[e.name], err = appendPairs(pairs, e, v); err != nil {
			return "", err
		}
	}
	return web.EncodeQuery(pairs, r.formCharset())
}

// appendPairs repeats the key for each element of a list.
func appendPairs(pairs []web.Pair, e piece, v any) (_ []web.Pair, sent any, err error) {
	list, isList := v.([]any)
	if !isList {
		list = []any{v}
	}
	values := make([]any, len(list))
	for i, element := range list {
		if element == nil {
			return nil, nil, e.null()
		}
		text := value.Text(element)
		pairs, values[i] = append(pairs, web.Pair{Name: e.name, Value: text}), text
	}
	if isList {
		return pairs, values, nil
	}
	return pairs, values[0], nil
}

// formEntries reads the value of a form that is one expression.
func formEntries(p piece, v any) ([]piece, error) {
	fields, ok := value.Fields(v)
	if !ok {
		return nil, p.errorf("a form must be a map, not %s", value.Describe(v))
	}
	return fixedEntries(fields), nil
}
