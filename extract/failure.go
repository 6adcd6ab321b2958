package extract

import (
	"errors"
	"fmt"
	"strings"

	"crawlrun/internal/linkeddata"
	"crawlrun/internal/secret"
	"crawlrun/internal/selector"
	"crawlrun/internal/tabular"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// failure is why a page gives no result.
type failure struct {
	reason string
	err    error
	// noRetry says that fetching the page again cannot help.
	noRetry bool
}

func (f *failure) Error() string { return f.err.Error() }

func (f *failure) Unwrap() error { return f.err }

func (x *extraction) failed(err error) Result {
	r := Result{Action: schema.ThenRetry, Reason: "expression error", Message: x.response.withURL(err)}
	if f, ok := errors.AsType[*failure](err); ok {
		if r.Reason = f.reason; f.noRetry {
			r.Action = schema.ThenFail
		}
	}
	_, unset := errors.AsType[*secret.UnsetError](err)
	switch {
	case errors.Is(err, selector.ErrTooDeep):
		r.Action, r.Reason = schema.ThenFail, "page nested too deeply"
	case errors.Is(err, selector.ErrTooManyNodes):
		r.Action, r.Reason = schema.ThenFail, "page has too many nodes"
	case errors.Is(err, selector.ErrEntities):
		r.Action, r.Reason = schema.ThenFail, "entities expand too far"
	case errors.Is(err, web.ErrNotText) && x.parser.roams(x.response.request):
		r.Action, r.Reason = schema.ThenSkip, NotText
	case errors.Is(err, web.ErrNotText):
		r.Action, r.Reason = schema.ThenFail, web.ErrNotText.Error()
	case errors.Is(err, errUndecodable):
		r.Action, r.Reason = schema.ThenFail, errUndecodable.Error()
	case errors.Is(err, selector.ErrNotJSON):
		r.Reason = selector.ErrNotJSON.Error()
	case errors.Is(err, selector.ErrNoColumn):
		r.Reason = selector.ErrNoColumn.Error()
	case errors.Is(err, tabular.ErrTooLarge), errors.Is(err, linkeddata.ErrTooLarge), errors.Is(err, selector.ErrLinksExpand):
		r.Action, r.Reason = schema.ThenFail, "page expands too far"
	case unset:
		// Every other page would fail in the same way.
		r.Action, r.Reason = schema.ThenStop, "unset variable"
	}
	x.trace.failed(x.out.result)
	return r
}

func nothingFound(ps *parser, queries []*query, c *cursor) error {
	const shown = 6
	var list []string
	for id, outcome := range c.outcomes {
		if q := queries[id]; outcome == unmatched {
			list = append(list, fmt.Sprintf("%s (%s)", q, line(q.src[0].Pos)))
		}
	}
	if len(list) > shown {
		list = append(list[:shown], fmt.Sprintf("%d more", len(list)-shown))
	}
	cause := "no item or link came of what its selectors matched"
	if len(list) > 0 {
		cause = "nothing matched " + strings.Join(list, ", ")
	}
	fix := "if such a page may be empty, say when with `empty`"
	if q := c.wholeList; q != nil {
		last := q.src[len(q.src)-1]
		mended := fmt.Sprintf("write %q", last.Value+"[*]")
		if !strings.HasPrefix(strings.TrimPrefix(last.Value, "json="), "$") {
			mended = fmt.Sprintf(`add a step, as in [%s, "$[*]"]`, last.Value)
		}
		fix = fmt.Sprintf("`each` (%s) took a whole list as one row, so %s", line(last.Pos), mended)
	}
	return &failure{reason: "nothing found", err: fmt.Errorf("parser %s found nothing: %s; %s", ps.name, cause, fix)}
}

// redactor masks the secrets in a text.
type redactor func(string) string

// quote shows a value in a message. It masks before it truncates, so that no half of a secret is left.
func (redact redactor) quote(val any) string {
	const shown = 80
	text := redact(value.Text(val))
	if len(text) > shown {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(text[:shown], ""))
	}
	return fmt.Sprintf("%q", text)
}
