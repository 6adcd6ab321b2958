package extract

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"crawlrun/internal/secret"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// Parse gives the verdict on an attempt and, if that is to accept it, what the page holds.
func (p *Program) Parse(in Input) (result Result) {
	ps := p.parsers[in.Request.Parser]
	if ps == nil {
		return Result{Action: schema.ThenFail, Reason: "unknown parser", Message: fmt.Sprintf("the spec has no parser %q", in.Request.Parser)}
	}
	pg := p.newPage(in, ps)
	defer func() {
		if cause := recover(); cause != nil {
			result = pg.failed(&failure{reason: "internal error", final: true, err: fmt.Errorf("crawlrun has a bug: %v", cause)})
		}
		result.Reason, result.Message = p.redact(result.Reason), p.redact(result.Message)
		result.Trace = pg.trace
	}()
	verdict, err := pg.judge()
	if err == nil && verdict.Action != schema.ThenAccept {
		return verdict
	}
	if err == nil {
		err = pg.extract()
	}
	if err = cmp.Or(pg.spoiled, err); err != nil {
		return pg.failed(err)
	}
	pg.result.Action, pg.result.ByRule = schema.ThenAccept, verdict.ByRule
	return pg.result
}

func (p *Program) redact(text string) string {
	if text == "" {
		return ""
	}
	return p.spec.Secrets().Redact(text)
}

// extract reads a page that the rules have accepted.
func (p *page) extract() (err error) {
	ps := p.parser
	if ps.empty != nil {
		if p.isEmpty, err = ps.empty.Bool(&p.scope); err != nil {
			return err
		}
	}
	if !p.isEmpty {
		if err := p.readPageFields(); err != nil {
			return err
		}
	}
	p.recording = ps.next != nil
	for _, it := range ps.items {
		if err := p.inRows(it.each, func() error { return p.item(it) }); p.readOn(err) != nil {
			return err
		}
	}
	if err := p.follow(ps.follows); err != nil {
		return err
	}
	p.recording = false
	for _, step := range [...]func() error{p.applyUpdates, p.chooseSavePath, p.turnPage} {
		if err := step(); err != nil {
			return err
		}
	}
	if !p.found && !p.isEmpty {
		return p.nothingFound()
	}
	return nil
}

// failure is why a page gives no result.
type failure struct {
	reason string
	err    error
	// final says that fetching the page again cannot help.
	final bool
}

func (f *failure) Error() string { return f.err.Error() }

func (f *failure) Unwrap() error { return f.err }

func (p *page) failed(err error) Result {
	r := Result{Action: schema.ThenRetry, Reason: "expression error", Message: p.located(err)}
	if f, ok := errors.AsType[*failure](err); ok {
		if r.Reason = f.reason; f.final {
			r.Action = schema.ThenFail
		}
	}
	_, unset := errors.AsType[*secret.UnsetError](err)
	switch {
	case errors.Is(err, selector.ErrTooDeep):
		r.Action, r.Reason = schema.ThenFail, "page nested too deeply"
	case errors.Is(err, errUndecodable):
		r.Action, r.Reason = schema.ThenFail, errUndecodable.Error()
	case errors.Is(err, selector.ErrNotJSON):
		r.Reason = selector.ErrNotJSON.Error()
	case unset:
		// Every other page would fail in the same way.
		r.Action, r.Reason = schema.ThenStop, "unset variable"
	}
	p.trace.failed(p.result)
	return r
}

// located uses the request's URL, since the response's may hold signed values.
func (p *page) located(err error) string { return fmt.Sprintf("%v (at %s)", err, p.in.Request.URL()) }

func (p *page) nothingFound() error {
	const shown = 6
	var list []string
	for id, outcome := range p.outcomes {
		if q := p.queries[id]; outcome == unmatched {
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
	if q := p.wholeList; q != nil {
		last := q.src[len(q.src)-1]
		fix = fmt.Sprintf("`each` (%s) took a whole list as one row, so write %q", line(last.Pos), last.Value+"[*]")
	}
	return &failure{reason: "nothing found", err: fmt.Errorf("parser %s found nothing: %s; %s", p.parser.name, cause, fix)}
}

// quote shows a value in a message. Secrets go before it is cut, so that none is left in part.
func (p *Program) quote(val any) string {
	const shown = 80
	text := p.redact(value.Text(val))
	if len(text) > shown {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(text[:shown], ""))
	}
	return fmt.Sprintf("%q", text)
}
