package request

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// isStatic reports whether a part of a URL depends only on the spec, vars and env.
func isStatic(s pieceTemplate) bool { return s.expr.Uses()&^eval.Settings == 0 }

// staticPrefix evaluates a URL up to its first part that is not static, and reports whether it reached the end.
func staticPrefix(parts []pieceTemplate) (text string, whole bool) {
	for i, s := range parts {
		v := s.value
		if s.expr != nil {
			var err error
			if !isStatic(s) {
				return text, false
			} else if v, err = s.expr.Eval(new(eval.Scope)); err != nil {
				return text, false
			}
		}
		if where, _ := sectionAfter(text); i > 0 && !s.raw && where == inAuthority && !hostPort.MatchString(value.Text(v)) {
			v = secret.Escape(value.Text(v))
		}
		text += value.Text(v)
	}
	return text, true
}

// staticOrigin is a URL's origin if no row or page can change it, else "".
func staticOrigin(parts []pieceTemplate) string {
	text, whole := staticPrefix(parts)
	if where, _ := sectionAfter(text); where == inAuthority && !whole {
		return ""
	}
	abs, err := web.Parse(text)
	if err != nil || !web.Split(abs).IsHTTP() {
		return ""
	}
	return web.Origin(abs)
}

// pathStart tells a file path from a host with no scheme. A path begins with a dot, a slash, a drive
// or a folder with no dot in its name, or is a file name such as page.html.
var pathStart = regexp.MustCompile(`(?i)^(\.\.?[/\\]|/[^/]|[a-z]:[/\\]|[^./:]+/|[^/:]+\.(html?|xhtml|json|xml|rss|atom|txt)$)`)

// check refuses what can never be fetched, and turns a path into a saved page.
func (u *startURL) check(src schema.Template, spec *schema.Spec, diags *schema.Diagnostics) {
	text, whole := staticPrefix(u.url)
	if len(u.url) == 0 && src.Value == "" && src.IsSet() {
		diags.Errorf(src.Pos, "the url is empty; write one that begins with https://")
	}
	if len(u.url) > 0 && u.url[0].expr.Uses()&eval.NameSession != 0 {
		diags.Errorf(src.Pos, "a start URL is queued before the login, so it cannot begin with a value from session; write its host")
	}
	switch isPath := pathStart.MatchString(text) && !strings.HasPrefix(text, "localhost/"); {
	case text == "":
	case (isPath || web.IsSaved(text)) && !whole:
		diags.Errorf(src.Pos, "a row cannot name a saved page; list the paths under url, or start at a page that links to them")
	case isPath || web.IsSaved(text):
		if !web.IsSaved(text) {
			text = web.FileURL(filepath.Clean(spec.PathAt(src.Pos, text)))
		}
		u.url, u.saved = []pieceTemplate{{raw: true, value: text}}, true
	case whole || len(text) > len("https://") && strings.ContainsAny(text, "/?"):
		if err := checkStaticURL(text, whole); err != nil {
			diags.Errorf(src.Pos, "cannot start at this URL: %v", err)
		}
	}
}

func checkStaticURL(text string, whole bool) error {
	if scheme, _, found := strings.Cut(text, "://"); !found {
		return errors.New("begin it with https:// or http://, or with ./ for a saved page")
	} else if !whole {
		return checkScheme(strings.ToLower(scheme)+":", false)
	}
	abs, err := web.Parse(text)
	if err != nil {
		return err
	}
	return checkScheme(abs, false)
}
