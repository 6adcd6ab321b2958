package worker

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/fetch"
	"crawlrun/internal/lasting"
	"crawlrun/internal/runstate"
	"crawlrun/internal/secret"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/schema"
)

// An outcome is the end of one attempt.
type outcome struct {
	store.Outcome
	// stopRun stops the run for all workers, and fatal ends this process.
	stopRun string
	fatal   error
	// The loop sets these. size is that of the Outcome, and committed ends the attempt's context.
	size      int
	committed func()
	// tooLarge, which only an outcome that fills a turn has, gives the failure to commit if the store cannot take it.
	tooLarge func(refusal error) outcome
}

func (a *attempt) end(ending store.Ending) outcome {
	return outcome{Outcome: store.Outcome{Ticket: a.lease.Ticket, Ending: ending}}
}

// release hands the request back, and uses no retry. cause must hold no secret.
func (a *attempt) release(cause string) outcome {
	out := a.end(store.Release)
	out.Error = cause
	return out
}

// abort hands the request back and ends the process: the fault is this machine's.
func (a *attempt) abort(err error) outcome {
	out := a.release("")
	out.fatal = err
	return out
}

// outcomes makes the outcomes that count for something. It keeps secrets out of them.
type outcomes struct {
	plan      *crawl.Plan
	client    *fetch.Client
	log       *slog.Logger
	failures  *loop.FailureLog
	keepAlive bool
}

// accept saves the page's file, if any, and packs its items, links and task update.
func (o *outcomes) accept(a *attempt, r extract.Result) outcome {
	if r.SavePath != "" && !o.plan.Trial {
		if failed, ok := o.save(a, r.SavePath); !ok {
			return failed
		}
	}
	out := a.end(store.Done)
	if out.Counts = r.Counts; out.Counts == nil {
		out.Counts = map[string]int64{}
	}
	o.countPage(out.Counts, r)
	if r.SavePath != "" && o.plan.Trial {
		out.Counts[notSaved]++
	}
	if a.Cached {
		out.Counts[runstate.Replayed.Counter("from http.cache")]++
	} else if a.Response != nil && a.Response.Unchanged {
		out.Counts[runstate.Replayed.Counter("unchanged, by a 304")]++
	}
	if len(r.Update) > 0 {
		out.Update = value.AppendItem(nil, value.Item{Fields: r.Update})
	}
	o.pack(a, &out, r)
	if size := out.Size(); size > store.TurnBytes {
		out.tooLarge = o.tooLarge(*a, describeSize(out.Output, r, size))
	}
	return out
}

// tooLarge takes a copy of the attempt, since it outlives the response.
func (o *outcomes) tooLarge(a attempt, what string) func(error) outcome {
	a.Response = nil
	return func(refusal error) outcome {
		return o.fail(&a, store.ErrTooLarge.Error(), what+" "+refusal.Error(), false)
	}
}

// describeSize begins a sentence that names what makes an outcome large.
func describeSize(output *store.Output, r extract.Result, size int) string {
	const megabyte = 1 << 20
	for i, item := range r.Items {
		if n := len(output.Items[i].Payload); n > size/2 {
			return fmt.Sprintf("the item %q, of %.1f MB, is", item.Name, float64(n)/megabyte)
		}
	}
	return fmt.Sprintf("the page's %d items and %d links, %.1f MB in all, are", len(r.Items), len(r.Follow), float64(size)/megabyte)
}

// countPage counts a page, and what tells the built-in checks why a run stored no items.
func (o *outcomes) countPage(counts map[string]int64, r extract.Result) {
	switch counts[runstate.Pages]++; {
	case r.Excused:
		counts[runstate.ExcusedPages]++
	case r.Bare:
		counts[runstate.BarePages]++
	case o.plan.Spec.Dedup.Items.Kind == schema.ScopeLasting:
		for _, item := range r.Items {
			counts[runstate.Read.Counter(item.Name)]++
		}
	}
}

// skip ends a request as done, with no result.
func (o *outcomes) skip(a *attempt, counter string) outcome {
	out := a.end(store.Done)
	out.Counts = map[string]int64{o.plan.Redact(counter): 1}
	if page := a.envelope.Page; !page.ID.IsZero() {
		out.Output = a.output(crawl.Envelope{Page: page}, lasting.Skipped, nil)
	}
	return out
}

// retry fails the request if it has no retry left. A zero wait means the spec's backoff.
func (o *outcomes) retry(a *attempt, reason, message string, wait time.Duration) outcome {
	policy := o.plan.Spec.Retry
	if parser, ok := o.plan.Spec.Parsers.Get(a.req.Parser); ok {
		policy = *parser.Retry
	}
	if a.lease.Retries >= policy.Retries {
		return o.fail(a, reason, message, false)
	}
	out := a.end(store.Retry)
	out.Delay, out.Error = max(cmp.Or(wait, backoff(policy, a.lease.Retries)), a.retryAfter), o.redactor(a)(message)
	out.Payload = o.withCookies(a)
	out.Counts = map[string]int64{runstate.Retried.Counter(o.plan.Redact(reason)): 1}
	o.log.Debug("will retry", "url", a.req.URL(), "error", out.Error, "in", out.Delay)
	return out
}

// withCookies gives the request's payload with the cookies that its answer left, or nil if that changed none.
func (o *outcomes) withCookies(a *attempt) []byte {
	if a.Response == nil || slices.Equal(a.Response.Jar, a.req.Jar) {
		return nil
	}
	again := *a.req
	again.Jar = a.Response.Jar
	return append(a.envelope.Append(nil), o.plan.Requests.Queued(&again).Payload...)
}

// redactor hides the spec's secrets, and those that only this attempt had.
func (o *outcomes) redactor(a *attempt) func(string) string {
	return func(text string) string {
		return secret.RedactAny(o.plan.Redact(text), slices.Concat(a.secrets(), a.visit.Secrets()))
	}
}

// backoff doubles with each retry, less up to a quarter so that pages which
// failed together do not come back together.
func backoff(policy schema.Retry, retries int) time.Duration {
	wait := policy.Backoff
	for i := 0; i < retries && wait < policy.MaxBackoff; i++ {
		wait *= 2
	}
	wait = min(wait, policy.MaxBackoff)
	return wait - rand.N(wait/4+1)
}

func (o *outcomes) fail(a *attempt, reason, message string, permanent bool) outcome {
	detail := runstate.Detail{Time: time.Now(), URL: a.req.URL(), Parser: a.req.Parser, Attempts: a.lease.Retries + 1}
	detail.Followed = a.req.Depth > 0 && a.req.PageNo <= 1
	if id := a.envelope.Page.ID; !id.IsZero() {
		detail.Page = id[:]
	}
	if a.Response != nil {
		detail.Status, detail.Response = a.Response.Status, a.excerpt(o.redactor(a))
	}
	out := a.end(store.Fail)
	out.Failure = store.Failure{Reason: o.plan.Redact(reason), Message: o.redactor(a)(message), Permanent: permanent, Detail: detail.Bytes()}
	o.failures.Report(out.Failure, "url", detail.URL)
	return out
}

// excerpt is the start of the response. Secrets are removed before it is cut,
// so that none is left in part.
func (a *attempt) excerpt(redact func(string) string) string {
	const size = 500
	body := a.Response.Body
	if text, err := web.Decode(a.Response, a.req.Encoding); err == nil {
		body = text.UTF8
	}
	text := redact(string(body[:min(len(body), 32*size)]))
	// An error page may repeat the request's headers.
	text = basicAuth.ReplaceAllStringFunc(text, func(header string) string {
		plain, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(header, "Basic ")) // other words hold no secret
		if redact(string(plain)) != string(plain) {
			return "Basic [secret]"
		}
		return header
	})
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

var basicAuth = regexp.MustCompile(`Basic [A-Za-z0-9+/]+=*`)
