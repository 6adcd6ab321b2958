// Package trial puts one page through one parser, outside any crawl, and tells
// what came of it.
//
// It opens no queue and no sink, only reads from databases, and keeps no file.
// What it gives out for showing or storing holds no secret.
package trial

import (
	"time"

	"crawlrun/extract"
	"crawlrun/internal/request"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/runner"
)

// Trial is a spec, and what a run would give its expressions.
type Trial struct {
	*runner.Plan
	run value.Run
	// Session is what the login left, once there has been one.
	Session extract.Session
}

// New makes a Trial of a run that has this id, and that begins and stays at now.
func New(plan *runner.Plan, id string, now time.Time) *Trial {
	t := &Trial{Plan: plan, run: value.Run{ID: id, Started: now}}
	if tasks := plan.Spec.Tasks; tasks != nil && tasks.Batch != nil {
		zone, _ := time.LoadLocation(tasks.Batch.Zone.Value) // it was checked at load, and "" is UTC
		t.run.HasBatch, t.run.BatchID, t.run.BatchDate = true, 1, now.In(zone).Truncate(time.Second)
	}
	return t
}

// Page is a response, and what a parser made of it.
type Page struct {
	Request  *request.Request
	Response *web.Response
	extract.Result
}

// Parse puts a response before the parser of its request.
func (t *Trial) Parse(req *request.Request, resp *web.Response) Page {
	return Page{req, resp, t.Program.Parse(extract.Input{
		Request: req, Response: resp, Attempt: 1, Run: t.run, Session: t.Session.Values, Now: t.run.Started, Trace: true,
	})}
}

// Hide gives a value with no secret in it, at any depth.
func (t *Trial) Hide(val any) any {
	if fields, ok := value.Fields(val); ok {
		hidden := make(value.Object, len(fields))
		for i, f := range fields {
			hidden[i] = value.Field{Name: t.Spec.Secrets().Redact(f.Name), Value: t.Hide(f.Value)}
		}
		return hidden
	}
	if list, ok := val.([]any); ok {
		hidden := make([]any, len(list))
		for i, element := range list {
			hidden[i] = t.Hide(element)
		}
		return hidden
	}
	text := value.Text(val)
	if hidden := t.Spec.Secrets().Redact(text); hidden != text {
		return hidden
	}
	return val
}
