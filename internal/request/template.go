package request

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"crawlrun/internal/eval"
	"crawlrun/schema"
)

// Template is a compiled request.
type Template struct {
	builder *Builder
	src     schema.Request
	url     []pieceTemplate
	method  *eval.Template
	// version is nil unless SetVersion gave one.
	version *eval.Template

	query, headers []pieceTemplate
	bodyKind       bodyKind
	body           []pieceTemplate
	// with has the `with` text of each render step.
	with []pieceTemplate
	uses eval.Name
}

// Template compiles a request. Its url is left out where a link or the current
// request gives one. It never returns nil.
func (b *Builder) Template(url schema.Template, src schema.Request, names eval.Names, diags *schema.Diagnostics) *Template {
	return b.withoutURL(src, names, diags).withURL(url, names, diags)
}

func (b *Builder) withoutURL(src schema.Request, names eval.Names, diags *schema.Diagnostics) Template {
	c := &compilation{diags: diags, names: names}
	t := Template{builder: b, src: src, method: c.template(src.Method)}
	if t.method != nil && t.method.Uses() == 0 {
		if _, err := t.evalMethod(new(eval.Scope)); err != nil {
			diags.Errorf(src.Method.Pos, "%v", err)
		}
	}
	checkEncoding(src.Encoding, diags)

	c.names.Has |= eval.NameRequest
	c.names.Form = formNames(src.Form)
	t.query = c.entries(src.Query, &c.names.Query)
	t.compileBody(c)
	for _, h := range src.Headers {
		checkLiteral(h, diags, checkHeader)
		t.headers = append(t.headers, escapedHeader(c.text(h.Value).named(h.Name.Value)))
	}
	if src.Render != nil {
		for _, step := range src.Render.Steps {
			t.with = append(t.with, c.text(step.With))
		}
	}
	t.uses = c.uses
	return t
}

// formNames is nil for a form that is one expression.
func formNames(form *schema.Node) []string {
	switch {
	case form == nil:
		return []string{}
	case form.Kind == schema.NodeMap:
		return form.Map.Names()
	}
	return nil
}

var jsonText = regexp.MustCompile(`^\s*[{\[]`)

func (t *Template) compileBody(c *compilation) {
	switch src := t.src; {
	case src.Form != nil && src.Form.Kind == schema.NodeMap:
		c.names.Form = []string{}
		t.bodyKind, t.body = formBody, c.entries(src.Form.Map, &c.names.Form)
	case src.Form != nil:
		t.bodyKind, t.body = formBody, []pieceTemplate{c.formExpression(src.Form.Text)}
	case src.JSON != nil:
		if text := src.JSON.Text; src.JSON.Kind == schema.NodeString && jsonText.MatchString(text.Value) {
			c.diags.Errorf(text.Pos, "this is text, so it is sent as one JSON string; write it as a YAML map or list, or use `body` with a Content-Type header")
		}
		t.bodyKind, t.body = jsonBody, []pieceTemplate{c.value(*src.JSON)}
	case src.Body.IsSet():
		t.bodyKind, t.body = textBody, []pieceTemplate{escaped(c.text(src.Body), placeInBody)}
	}
}

// formExpression takes an expression with or without a placeholder's braces.
func (c *compilation) formExpression(src schema.Text) pieceTemplate {
	if !strings.HasPrefix(src.Value, "${{") {
		e := c.diags.Expr(schema.Expr{Text: src}, c.names)
		c.uses |= e.Uses()
		return c.placeholder(e, src)
	}
	parts, whole := c.parts(schema.Template{Text: src})
	if whole {
		return parts[0]
	}
	if parts != nil {
		c.diags.Errorf(src.Pos, "a form is a map, or one expression that gives a map; to send text, use body")
	}
	return pieceTemplate{}
}

func (t Template) withURL(url schema.Template, names eval.Names, diags *schema.Diagnostics) *Template {
	c := &compilation{diags: diags, names: names}
	// With NameRequest in scope, the env variables read here are recorded as sent in requests.
	c.names.Has |= eval.NameRequest
	t.url, _ = c.parts(url)
	c.encodeOnce(t.url, url)
	if c.uses&eval.NameRequest != 0 {
		diags.Errorf(url.Pos, "a url cannot read request; put this value in query, below the entries that it reads")
	}
	if at := formatField.FindStringIndex(url.Value); at != nil && !strings.Contains(url.Value, "${{") && !alreadyReported(url) {
		diags.Doubtf(!bracedParameter.MatchString(url.Value), url.At(at[0]), "%s is sent as it is written; a placeholder looks like ${{ task.page }}, and a real brace is %%7B", url.Value[at[0]:at[1]])
	}
	t.uses |= c.uses
	t.builder.trust(staticOrigin(t.url))
	return &t
}

// encodeOnce keeps a URL from encoding again what urlencode() gives. In a path
// that would also switch off the check for "..", so there it is refused.
func (c *compilation) encodeOnce(parts []pieceTemplate, url schema.Template) {
	inQuery := false
	for i := range parts {
		switch p := &parts[i]; {
		case p.expr == nil:
			literal, _ := p.value.(string)
			inQuery = inQuery || strings.ContainsAny(literal, "?#")
		case p.raw || !p.expr.IsURLEncoded():
		case inQuery:
			p.raw = true
		default:
			c.diags.Errorf(url.Pos, "a URL encodes its placeholders itself; leave out urlencode()")
		}
	}
}

// formatField is a placeholder as Python or Jinja writes it.
var formatField = regexp.MustCompile(`\$?\{[\w.]*\}|\{\{ *[\w.]+ *\}\}`)

// bracedParameter is a parameter whose braces may be JSON or GraphQL.
var bracedParameter = regexp.MustCompile(`[?&](query=[^&]*\{|[^&]*(\{\}|\{[^{}&]+\{))`)

// alreadyReported reports whether compiling the text has told of its braces already.
func alreadyReported(src schema.Template) bool {
	_, text := eval.Part{Text: src.Value}.ForeignPlaceholder()
	return text != "" || shellVariable.MatchString(src.Value)
}

// Uses is the set of names that the request reads.
func (t *Template) Uses() eval.Name { return t.uses }

func (t *Template) evalMethod(scope *eval.Scope) (string, error) {
	method, err := t.method.Render(scope)
	if method = strings.ToUpper(method); err == nil && (!httpguts.ValidHeaderFieldName(method) || method == "CONNECT") {
		err = fmt.Errorf("%q is not a method that can be sent; use one such as GET, POST, PUT or HEAD", method)
	}
	return method, err
}
