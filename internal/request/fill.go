package request

import (
	"slices"

	"crawlrun/internal/eval"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// fill sets the parts of r that the template names, other than its URL and
// encoding. Entries that r already has are changed or kept.
func (t *Template) fill(r *Request, scope *eval.Scope) (err error) {
	if t.method != nil {
		if r.method, err = t.evalMethod(scope); err != nil {
			return err
		}
	}
	if t.src.Timeout != 0 {
		r.timeout = t.src.Timeout
	}
	query, err := bindAll(t.query, scope)
	if err != nil {
		return err
	}
	headers, err := bindAll(t.headers, scope)
	if err != nil {
		return err
	}
	r.query, r.headers = applyChanges(r.query, query), applyChanges(r.headers, headers)
	if err := t.fillBody(r, scope); err != nil {
		return err
	}
	return t.fillRender(r, scope)
}

func (t *Template) fillBody(r *Request, scope *eval.Scope) error {
	if t.bodyKind == noBody {
		if t.method != nil && !takesBody(r.method) && r.bodyKind != formBody {
			r.bodyKind, r.body = noBody, nil
		}
		return nil
	}
	body, err := bindAll(t.body, scope)
	if err == nil && t.bodyKind == formBody && t.src.Form.Kind != schema.NodeMap && body[0].kind == fixedPiece {
		body, err = formEntries(body[0], body[0].value)
	}
	if r.bodyKind == t.bodyKind {
		body = applyChanges(r.body, body)
	} else if t.method == nil && !takesBody(r.method) {
		r.method = ""
	}
	r.bodyKind, r.body = t.bodyKind, body
	return err
}

func takesBody(method string) bool { return method != "GET" && method != "HEAD" }

func (t *Template) fillRender(r *Request, scope *eval.Scope) (err error) {
	src := t.src.Render
	if src == nil {
		return nil
	}
	if r.render = nil; src.Off {
		return nil
	}
	r.render = &render{Render: web.Render{WaitFor: src.WaitFor.Value}}
	for _, s := range src.Steps {
		r.render.Steps = append(r.render.Steps, web.RenderStep{Click: s.Click.Value, Times: s.Times, Scroll: s.Scroll, Fill: s.Fill.Value})
	}
	r.render.with, err = bindAll(t.with, scope)
	return err
}

// applyChanges returns entries with changes applied by name. A changed entry keeps its position. A new
// one goes before any signature, so that the signature covers it.
func applyChanges(entries, changes []piece) []piece {
	if len(entries) == 0 {
		return changes
	}
	out := slices.Clone(entries)
	for _, change := range changes {
		if i := slices.IndexFunc(out, func(p piece) bool { return p.name == change.name }); i >= 0 {
			out[i] = mergePiece(out[i], change)
			// A page's form may repeat a name.
			out = out[:i+1+len(slices.DeleteFunc(out[i+1:], func(p piece) bool { return p.name == change.name }))]
			continue
		}
		at := slices.IndexFunc(out, isSignature)
		if at < 0 || isSignature(change) {
			at = len(out)
		}
		out = slices.Insert(out, at, change)
	}
	return out
}

func isSignature(p piece) bool { return uses(p)&eval.NameRequest != 0 }

// mergePiece merges two JSON objects key by key. In any other case, change replaces old.
func mergePiece(old, change piece) piece {
	if change.kind != objectPiece {
		return change
	}
	members := old.inner
	if fields, ok := value.Fields(old.value); ok {
		members = fixedEntries(fields)
	} else if old.kind != objectPiece {
		return change
	}
	change.inner = applyChanges(members, change.inner)
	return change
}

func fixedEntries(fields value.Object) []piece {
	return xslices.Map(fields, func(f value.Field) piece { return piece{name: f.Name, value: f.Value} })
}
