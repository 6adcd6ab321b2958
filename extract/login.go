package extract

import (
	"context"
	"errors"
	"fmt"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/request"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

type login struct {
	steps []loginStep
	ok    *eval.Expr
}

type loginStep struct {
	pos      schema.Pos
	template *request.Template
	submit   *query
	// parser has only page fields.
	parser *parser
}

func (c *compiler) compileLogin() *login {
	src := c.spec.Login
	if src == nil {
		return nil
	}
	l := new(login)
	names := c.names(eval.Crawl)
	names.Session, names.Always = nil, true
	for i, step := range src.Steps {
		submit := c.compileSubmit(step.Submit, step.Request, keyContext{names: names, owner: "login"})
		if i == 0 && submit != nil {
			c.diags.Errorf(step.Submit[0].Pos, "`submit` sends a form of the page before, but this is the first step; add a step before it with the page's `url`")
		}
		template := c.requests.Template(step.URL, step.Request, names, c.diags)
		names.Has = names.Has&^eval.NamePage | eval.Response
		fields := c.compilePageFields(step.Page, names, "session")
		l.steps = append(l.steps, loginStep{step.Pos, template, submit, &parser{name: "login", page: fields}})
		names = withPage(names, step.Page.Names())
		if names.Session = append(names.Session, step.Page.Names()...); len(names.Session) > 0 {
			names.Has |= eval.NameSession
		}
	}
	l.ok = c.diags.Cond(src.OK, names)
	return l
}

// Login makes the requests of the spec's login through do. An error from do
// is wrapped. The session's Secrets are added to those that the spec redacts.
func (p *Program) Login(ctx context.Context, run value.Run, do func(context.Context, *web.Request) (*web.Response, error)) (Session, error) {
	session := Session{Values: map[string]any{}}
	var last *extraction
	for i, step := range p.login.steps {
		in, err := p.sendStep(ctx, step, last, Input{Run: run, Session: session.Values, Now: time.Now()}, do)
		if err == nil {
			last = p.newExtraction(in, step.parser)
			err = p.readStep(last, &session, i == len(p.login.steps)-1)
		}
		if err != nil {
			return Session{}, p.spec.Secrets().RedactError(fmt.Errorf("login step %d (%s): %w", i+1, line(step.pos), err))
		}
	}
	return session, nil
}

// sendStep makes a step's request from the page before, if any, sends it, and adds both it and the response to in.
func (p *Program) sendStep(ctx context.Context, step loginStep, last *extraction, in Input, do func(context.Context, *web.Request) (*web.Response, error)) (Input, error) {
	scope, from := &eval.Scope{Run: in.Run, Now: in.Now}, request.From{}
	if last != nil {
		scope, from = &last.scope, last.response.from(&route{}, last.cursor.row, link{})
	}
	if step.submit != nil {
		links, err := submissions(step.submit, &last.cursor, &last.response, true)
		if err == nil && (len(links) == 0 || links[0].url == "") {
			err = fmt.Errorf("%s matches no form or button that can be sent", step.submit)
		}
		if err != nil {
			return in, errors.New(last.response.withURL(err))
		}
		from = last.response.from(&route{}, last.cursor.row, links[0])
	}
	var err error
	if in.Request, err = step.template.Follow(scope, from); err != nil {
		return in, err
	}
	wire, err := p.requests.Prepare(in.Request, in.Now, in.Run, in.Session)
	if err != nil {
		return in, err
	}
	in.Response, err = do(ctx, wire)
	return in, err
}

// readStep adds a response to the session. Only `ok` can accept a status other than 2xx.
func (p *Program) readStep(x *extraction, session *Session, isLast bool) error {
	ok := p.login.ok
	if !isLast {
		ok = nil
	}
	if !web.IsSuccess(x.scope.Status) && ok == nil {
		return errors.New(x.response.withURL(statusError(x.scope.Status)))
	}
	fieldsErr := x.pageFields.readAll()
	for i, f := range x.parser.page {
		session.Values[f.name] = value.Plain(x.pageFields.values[i].value)
	}
	session.Jar = x.response.raw.Jar
	for _, secret := range session.Secrets() {
		p.spec.Secrets().Add(secret)
	}
	holds, err := ok.Bool(&x.scope)
	switch {
	case err == nil && !holds:
		err = fmt.Errorf("the site did not accept the login: `ok: %s` is false, with %w; check the credentials", ok.Source(), statusError(x.scope.Status))
	case fieldsErr != nil:
		err = fieldsErr
	case err == nil:
		return nil
	}
	return errors.New(x.response.withURL(err))
}
