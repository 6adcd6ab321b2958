package request

import (
	"cmp"
	"regexp"
	"strings"

	"crawlrun/internal/dedup"
	"crawlrun/internal/eval"
	"crawlrun/schema"
)

// SetVersion compiles the `version` of a start entry or a follow, if it has one.
func (t *Template) SetVersion(src schema.Template, names eval.Names, diags *schema.Diagnostics) {
	if !src.IsSet() {
		return
	}
	t.version = diags.Template(src, names)
	switch {
	case !t.IsLasting():
		diags.Errorf(src.Pos, "`version` says when to fetch a page that lasting dedup would skip, but this request has none; add `dedup: forever` beside it")
	case t.version == nil:
	case t.version.Uses()&eval.Late != 0:
		diags.Errorf(src.Pos, "`version` is worked out when the request is queued, so it cannot read env, now() or session; to fetch a page again after some time, give `dedup` a duration")
	case !strings.Contains(src.Value, "${{") && looksLikeSelector.MatchString(src.Value):
		diags.Errorf(src.Pos, "`version` is text, so %s would never change; to read a value, write a placeholder such as ${{ task.lastmod }} or ${{ text('.updated') }}", src.Value)
	}
}

// looksLikeSelector is true of a selector or an expression, and not of a label such as 2, v2 or 2026-03-01.
var looksLikeSelector = regexp.MustCompile(`^[^\d]*$|^[.#$/@]|::|^(task|item|page|parent)\.`)

func (t *Template) scope() schema.Scope { return *cmp.Or(t.src.Dedup, &t.builder.spec.Dedup.Requests) }

// IsLasting reports whether the request of a follow, or of a start entry with `version`, has lasting dedup.
func (t *Template) IsLasting() bool { return t.scope().Kind == schema.ScopeLasting }

func (t *Template) setVersion(r *Request, scope *eval.Scope) error {
	if t.version == nil {
		return nil
	}
	text, err := t.version.Render(scope)
	r.Version = dedup.VersionOf(strings.TrimSpace(text))
	return err
}
