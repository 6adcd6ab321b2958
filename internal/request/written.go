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

// isWritten reports whether a part of a URL is decided by the spec and its settings.
func isWritten(s slot) bool { return s.expr.Uses()&^eval.Settings == 0 }

// written gives the start of a URL as far as the spec decides it, and reports
// whether that is all of it.
func written(parts []slot) (text string, whole bool) {
	for i, s := range parts {
		v := s.value
		if s.expr != nil {
			var err error
			if !isWritten(s) {
				return text, false
			} else if v, err = s.expr.Eval(new(eval.Scope)); err != nil {
				return text, false
			}
		}
		if where, _ := placeAfter(text); i > 0 && !s.raw && where == inAuthority && !hostPort.MatchString(value.Text(v)) {
			v = secret.Escape(value.Text(v))
		}
		text += value.Text(v)
	}
	return text, true
}

// writtenOrigin is a URL's origin if no row or page can change it, else "".
func writtenOrigin(parts []slot) string {
	text, whole := written(parts)
	if where, _ := placeAfter(text); where == inAuthority && !whole {
		return ""
	}
	abs, err := web.Parse(text)
	if err != nil || !web.Split(abs).IsHTTP() {
		return ""
	}
	return web.Origin(abs)
}

// pathStart is how a path begins and a host does not: with a dot, a slash, a
// drive, a folder that has no dot in its name, or as the name of a page.
var pathStart = regexp.MustCompile(`(?i)^(\.\.?[/\\]|/[^/]|[a-z]:[/\\]|[^./:]+/|[^/:]+\.(html?|xhtml|json|xml|rss|atom|txt)$)`)

// check refuses what can never be fetched, and turns a path into a saved page.
func (u *startURL) check(src schema.Template, spec *schema.Spec, diags *schema.Diagnostics) {
	text, whole := written(u.url)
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
		u.url, u.saved = []slot{{raw: true, value: text}}, true
	case whole || len(text) > len("https://") && strings.ContainsAny(text, "/?"):
		if err := checkWritten(text, whole); err != nil {
			diags.Errorf(src.Pos, "cannot start at this URL: %v", err)
		}
	}
}

func checkWritten(text string, whole bool) error {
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
