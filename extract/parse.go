package extract

import (
	"cmp"
	"fmt"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/schema"
)

// Parse gives the verdict on an attempt and, if that is to accept it, what the page holds.
func (p *Program) Parse(in Input) (result Result) {
	ps := p.parsers[in.Request.Parser]
	if ps == nil {
		return Result{Action: schema.ThenFail, Reason: "unknown parser", Message: fmt.Sprintf("the spec has no parser %q", in.Request.Parser)}
	}
	x := p.newExtraction(in, ps)
	defer x.response.doc.Close()
	defer func() {
		if cause := recover(); cause != nil {
			result = x.failed(&failure{reason: "internal error", noRetry: true, err: fmt.Errorf("crawlrun has a bug: %v", cause)})
		}
		if result.Action != schema.ThenAccept {
			result.Reason, result.Message = p.redact(result.Reason), p.redact(result.Message)
		}
		if in.Trace {
			result.Trace = &x.trace.trace
		}
	}()
	rules := ruleChecker{scope: &x.scope, response: &x.response, trace: x.trace}
	verdict, err := rules.verdict(ps.rules, p.rules)
	if err == nil && verdict.Action == schema.ThenAccept && !verdict.ByRule {
		verdict = x.checkLanding()
	}
	if err == nil && verdict.Action != schema.ThenAccept {
		return verdict
	}
	if err == nil {
		err = x.extract(p.spec, p.requests, p.queries)
	}
	// A link that was refused for this may have been passed over as a bad one.
	err = cmp.Or(x.response.allowance.spend(0), err)
	if in.Trace {
		err = cmp.Or(x.trace.firstErr, err)
	}
	if err != nil {
		return x.failed(err)
	}
	if bad := x.response.text.BadBytes; bad > 0 {
		x.out.count("text:bad bytes replaced", bad)
	}
	if broken := x.response.doc.BrokenJSONBlocks(); broken > 0 {
		x.out.count("text:broken JSON blocks passed over", broken)
	}
	p.cleanURLs(ps, &x.out.result, in.Secrets)
	p.requests.NoteEchoes(x.out.result.Follow, in.Secrets)
	x.out.explainNoItems(ps)
	x.out.result.Action, x.out.result.ByRule = schema.ThenAccept, verdict.ByRule
	return x.out.result
}

// extraction wires together the parts that read one response.
type extraction struct {
	parser     *parser
	scope      eval.Scope
	response   response
	cursor     cursor
	fields     fieldReader
	pageFields pageFields
	out        output
	trace      *tracer
}

func (p *Program) newExtraction(in Input, ps *parser) *extraction {
	x, r := &extraction{parser: ps}, in.Request
	if in.Trace {
		x.trace = &tracer{redact: p.redact}
	}
	doc := selector.NewDocument(x.response.decode)
	x.scope = eval.Scope{
		Run: in.Run, Now: in.Now, Task: r.Task, Parent: r.Parent, Session: in.Session, Error: in.Error,
		Attempt: max(1, in.Attempt), Depth: r.Depth, PageNo: r.PageNo, Body: doc.Source, Doc: &x.cursor, Row: &x.cursor,
	}
	if in.Now.IsZero() {
		x.scope.Now = time.Now()
	}
	if resp := in.Response; resp != nil {
		x.scope.URL, x.scope.Status, x.scope.Headers, x.scope.Page = resp.URL, resp.Status, resp.Header, x.pageFields.get
		doc.MediaType, doc.Rendered = resp.MediaType(), resp.Rendered
	} else {
		x.scope.URL = r.URL()
	}
	x.out.trace = x.trace
	x.response = response{request: r, raw: in.Response, url: x.scope.URL, isDownload: ps.save != nil, doc: doc, allowance: newAllowance(p.spec.HTTP.MaxBody)}
	x.cursor = cursor{position: position{row: doc.Root()}, literals: p.literals, fingerprint: &x.out.fingerprint, trace: x.trace, outcomes: make([]outcome, len(p.queries))}
	x.fields = fieldReader{scope: &x.scope, cursor: &x.cursor, response: &x.response, fingerprint: &x.out.fingerprint, redact: p.redact, trace: x.trace}
	x.pageFields = pageFields{reader: &x.fields, fields: ps.page, values: make([]pageValue, len(ps.page))}
	doc.Origin, x.response.maxBody = &x.response, int64(p.spec.HTTP.MaxBody)
	return x
}

// extract reads a page that the rules have accepted.
func (x *extraction) extract(spec *schema.Spec, requests *request.Builder, queries []*query) (err error) {
	ps, scope, out := x.parser, &x.scope, &x.out
	if ps.empty != nil {
		if out.isEmpty, err = ps.empty.Bool(scope); err != nil {
			return err
		}
	}
	if !out.isEmpty {
		if err := x.pageFields.readAll(); err != nil {
			return err
		}
	}
	filter := linkFilter{http: &spec.HTTP, response: &x.response, parserLoops: ps.loops}
	links := follower{parser: ps, scope: scope, cursor: &x.cursor, fields: &x.fields, response: &x.response, filter: filter, out: out, trace: x.trace}
	items := itemReader{parser: ps, dedup: spec.Dedup.Items, scope: scope, cursor: &x.cursor, fields: &x.fields, links: &links, out: out, trace: x.trace}
	paging := pager{parser: ps, requests: requests, scope: scope, cursor: &x.cursor, response: &x.response, filter: filter, out: out, trace: x.trace}

	out.fingerprint.enabled = ps.next != nil
	if err := items.readAll(); err != nil {
		return err
	}
	if err := links.followAll(ps.follows); err != nil {
		return err
	}
	out.fingerprint.enabled = false
	if err := applyUpdates(ps.updates, scope, out); err != nil {
		return err
	}
	if ps.save != nil && !out.isEmpty {
		if out.result.SavePath, err = ps.save.render(scope); err != nil {
			return err
		}
		out.found = true
	}
	if err := paging.followNext(); err != nil || out.found || out.isEmpty {
		return err
	}
	return nothingFound(ps, queries, &x.cursor)
}
