// Package trial runs one page through one parser, outside any crawl, for the try and test commands.
//
// It opens no queue and no sink, only reads from databases, and writes no file. Whatever it returns
// for display or storage has its secrets redacted.
package trial

import (
	"time"

	"crawlrun/extract"
	"crawlrun/internal/request"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/internal/xslices"
	"crawlrun/runner/crawl"
)

// Trial is a compiled spec, with the values of `run` and `batch` that its expressions will see.
type Trial struct {
	*crawl.Plan
	run value.Run
	// Session is the result of the login, once there has been one.
	Session extract.Session
}

// New makes a Trial whose run.id is id. Its clock stands still at now.
func New(plan *crawl.Plan, id string, now time.Time) *Trial {
	return &Trial{Plan: plan, run: plan.TrialRun(id, now)}
}

// Parsed is a response, and what a parser made of it.
type Parsed struct {
	Request  *request.Request
	Response *web.Response
	extract.Result
}

// Parse runs the request's parser on a response, with tracing on.
func (t *Trial) Parse(req *request.Request, resp *web.Response) Parsed {
	in := t.Input(req, resp)
	in.Trace = true
	return Parsed{req, resp, t.Program.Parse(in)}
}

// Input is an attempt at a request, at the trial's time and with its session.
func (t *Trial) Input(req *request.Request, resp *web.Response) extract.Input {
	return extract.Input{Request: req, Response: resp, Attempt: 1, Run: t.run, Session: t.Session.Values, Now: t.run.Started}
}

// Redact returns a copy of a value with its secrets hidden, at any depth.
func (t *Trial) Redact(v any) any {
	if fields, ok := value.Fields(v); ok {
		hidden := make(value.Object, len(fields))
		for i, f := range fields {
			hidden[i] = value.Field{Name: t.Spec.Secrets().Redact(f.Name), Value: t.Redact(f.Value)}
		}
		return hidden
	}
	if list, ok := v.([]any); ok {
		return xslices.Map(list, t.Redact)
	}
	text := value.Text(v)
	if hidden := t.Spec.Secrets().Redact(text); hidden != text {
		return hidden
	}
	return v
}
