package request

import (
	"regexp"

	"crawlrun/internal/eval"
	"crawlrun/internal/xslices"
	"crawlrun/schema"
)

// pieceTemplate is a compiled value of the spec. bind evaluates it into a piece, for one request.
type pieceTemplate struct {
	kind  pieceKind
	name  string
	raw   bool
	value any
	inner []pieceTemplate
	// expr is set for a placeholder, and split as well if it is late.
	expr  *eval.Expr
	split *eval.Split
}

// compilation gathers what the parts of one request read.
type compilation struct {
	diags *schema.Diagnostics
	names eval.Names
	uses  eval.Name
}

func (c *compilation) template(src schema.Template) *eval.Template {
	t := compileSent(src, c.names, c.diags)
	c.uses |= t.Uses()
	return t
}

var shellVariable = regexp.MustCompile(`\$\{([A-Z][A-Z0-9_]*)\}`)

// compileSent compiles text that is sent to a site. It refuses ${NAME}, which nothing will expand.
func compileSent(src schema.Template, names eval.Names, diags *schema.Diagnostics) *eval.Template {
	t := diags.Template(src, names)
	if t == nil {
		return nil
	}
	for _, p := range t.Parts {
		if m := shellVariable.FindStringSubmatchIndex(p.Text); m != nil {
			diags.Errorf(src.At(p.Offset+m[0]), "%s is sent as it is written; for the environment variable, write ${{ env.%s }}", p.Text[m[0]:m[1]], p.Text[m[2]:m[3]])
		}
	}
	return t
}

// parts compiles each literal and placeholder of a text. whole says that the text is a single placeholder.
func (c *compilation) parts(src schema.Template) (parts []pieceTemplate, whole bool) {
	t := c.template(src)
	if t == nil {
		return nil, false
	}
	for _, p := range t.Parts {
		s := pieceTemplate{raw: true, value: p.Text}
		if p.Expr != nil {
			s = c.placeholder(p.Expr, src.Text)
			s.raw = p.Raw
		}
		parts = append(parts, s)
	}
	return parts, t.Whole() != nil
}

func (c *compilation) placeholder(e *eval.Expr, src schema.Text) pieceTemplate {
	if e.Uses()&eval.Late == 0 {
		return pieceTemplate{expr: e}
	}
	split, errs := e.Split()
	c.diags.Report(src, errs)
	return pieceTemplate{kind: latePiece, expr: e, split: split}
}

func (c *compilation) text(src schema.Template) pieceTemplate {
	parts, _ := c.parts(src)
	return pieceTemplate{kind: textPiece, inner: parts}
}

// value compiles a node, in which a lone placeholder keeps its type.
func (c *compilation) value(src schema.Node) pieceTemplate {
	switch src.Kind {
	case schema.NodeLiteral:
		return pieceTemplate{value: src.Literal}
	case schema.NodeList:
		return pieceTemplate{kind: listPiece, inner: xslices.Map(src.List, c.value)}
	case schema.NodeMap:
		object := pieceTemplate{kind: objectPiece}
		for _, e := range src.Map {
			object.inner = append(object.inner, c.value(e.Value).named(e.Name.Value))
		}
		return object
	}
	parts, whole := c.parts(schema.Template{Text: src.Text})
	if whole {
		return parts[0]
	}
	return pieceTemplate{kind: textPiece, inner: parts}
}

// entries compiles a query or a form. Each entry can read those above it, whose
// names are added to earlier.
func (c *compilation) entries(src schema.Map[schema.Node], earlier *[]string) (templates []pieceTemplate) {
	for _, e := range src {
		if e.Value.Kind == schema.NodeMap {
			c.diags.Errorf(e.Value.Text.Pos, "a query or form holds text and lists, not maps; write the site's own key, such as %q, or use ${{ toJSON(...) }}", e.Name.Value+"[key]")
		}
		templates = append(templates, c.value(e.Value).named(e.Name.Value))
		*earlier = append(*earlier, e.Name.Value)
	}
	return templates
}

func (s pieceTemplate) named(name string) pieceTemplate {
	s.name = name
	return s
}

// bind evaluates all that is not late, and captures the values that the late expressions will read.
func (s pieceTemplate) bind(scope *eval.Scope) (p piece, err error) {
	p = piece{kind: s.kind, name: s.name, raw: s.raw, value: s.value, expr: s.expr, split: s.split}
	switch {
	case s.split != nil:
		p.captured = s.split.Capture(scope)
	case s.expr != nil:
		p.value, err = s.expr.Eval(scope)
	default:
		p.inner, err = bindAll(s.inner, scope)
	}
	if err == nil && p.kind == textPiece && uses(p) == 0 {
		p.value, err = p.eval(scope, nil)
		p.kind, p.inner = fixedPiece, nil
	}
	return p, err
}

func bindAll(templates []pieceTemplate, scope *eval.Scope) (pieces []piece, err error) {
	if len(templates) == 0 {
		return nil, nil
	}
	pieces = make([]piece, len(templates))
	for i, s := range templates {
		if pieces[i], err = s.bind(scope); err != nil {
			return nil, err
		}
	}
	return pieces, nil
}
