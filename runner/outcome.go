package runner

import (
	"context"
	crand "crypto/rand"
	"encoding/base64"
	"math/rand/v2"
	"regexp"
	"strings"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/fetch"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// excerptSize is how much of a failed response is kept.
const excerptSize = 500

// conclude turns a parser's verdict into the end of the lease.
func (a *attempt) conclude(ctx context.Context, r extract.Result) attempted {
	switch r.Action {
	case schema.ThenAccept:
		return a.accept(r)
	case schema.ThenSkip:
		return a.dropped(runstate.Skipped.Counter(r.Reason))
	case schema.ThenFail:
		return a.fail(r.Reason, r.Message, r.Permanent)
	case schema.ThenStop:
		out := a.release(0, r.Message)
		out.stop = a.redact(r.Message)
		return out
	case schema.ThenLogin:
		return a.relogin(ctx)
	default:
		return a.retry(r.Reason, r.Message, r.Wait)
	}
}

func (a *attempt) end(ending store.Ending) attempted {
	return attempted{Outcome: store.Outcome{Ticket: a.lease.Ticket, Ending: ending}}
}

func (a *attempt) accept(r extract.Result) attempted {
	if r.SavePath != "" {
		if err := a.client.Keep(a.resp, r.SavePath, a.othersSaveSince()); err != nil {
			return a.unsaved(err)
		}
	}
	out := a.end(store.Done)
	if out.Counts = r.Counts; out.Counts == nil {
		out.Counts = map[string]int64{}
	}
	out.Counts[runstate.Pages]++
	out.Children = a.plan.queued(r.Follow)
	if len(r.Update) > 0 {
		out.Update = value.AppendItem(nil, value.Item{Fields: r.Update})
	}
	if len(r.Items) > 0 || !a.final.Key.IsZero() {
		page := &store.Output{Meta: envelope{final: a.final, label: a.req.URL()}.appendTo(nil), Items: make([]store.Item, len(r.Items))}
		_, _ = crand.Read(page.ID[:]) // it cannot fail
		for i, item := range r.Items {
			page.Items[i] = store.Item{Mark: item.Mark, Payload: packItem(envelope{final: finalOf(item.Mark)}, item.Item)}
		}
		out.Output = page
	}
	return out
}

// othersSaveSince is the time after which a saved file must be another request's.
// It is zero where the file may be this one's own, from before a crash or from
// an earlier round of a run that never ends.
func (a *attempt) othersSaveSince() time.Time {
	if a.lease.Lapses > 0 || a.opts.KeepAlive {
		return time.Time{}
	}
	return a.record.Started
}

// unsaved fails a request whose file cannot have its name, and ends the process
// if no file can be written at all.
func (a *attempt) unsaved(err error) attempted {
	if failedAs(err, fetch.Fatal) {
		return a.abort(err)
	}
	return a.fail("cannot save", err.Error(), false)
}

// dropped ends a request as done, with no result.
func (a *attempt) dropped(counter string) attempted {
	out := a.end(store.Done)
	out.Counts = map[string]int64{a.redact(counter): 1}
	return out
}

func (a *attempt) retry(reason, message string, wait time.Duration) attempted {
	policy := a.plan.retryOf(a.req.Parser)
	if a.lease.Retries >= policy.Retries {
		return a.fail(reason, message, false)
	}
	if wait == 0 {
		wait = backoff(policy, a.lease.Retries)
	}
	out := a.end(store.Retry)
	out.Delay, out.Error = max(wait, a.retryAfter), a.redact(message)
	out.Counts = map[string]int64{runstate.Retried.Counter(a.redact(reason)): 1}
	a.log.Debug("will retry", "url", a.req.URL(), "error", message, "in", out.Delay)
	return out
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

func (a *attempt) release(delay time.Duration, cause string) attempted {
	out := a.end(store.Release)
	out.Delay, out.Error = delay, a.redact(cause)
	return out
}

// abort hands the request back and ends the process: the fault is this machine's.
func (a *attempt) abort(err error) attempted {
	out := a.release(0, "")
	out.fatal = err
	return out
}

func (a *attempt) fail(reason, message string, permanent bool) attempted {
	detail := runstate.Detail{Time: time.Now(), URL: a.req.URL(), Parser: a.req.Parser, Attempts: a.lease.Retries + 1}
	if a.resp != nil {
		detail.Status, detail.Response = a.resp.Status, a.excerpt()
	}
	out := a.end(store.Fail)
	out.Failure = store.Failure{Reason: a.redact(reason), Message: a.redact(message), Permanent: permanent, Detail: detail.Bytes()}
	a.failures.report(out.Failure, "url", detail.URL)
	return out
}

// excerpt is the start of the response. Secrets go before it is cut, so that
// none is left in part.
func (a *attempt) excerpt() string {
	body := a.resp.Body
	if text, err := web.Decode(a.resp, a.req.Encoding); err == nil {
		body = text.UTF8
	}
	text := a.redact(string(body[:min(len(body), 32*excerptSize)]))
	// An error page may repeat the request's headers.
	text = basicAuth.ReplaceAllStringFunc(text, func(header string) string {
		plain, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(header, "Basic ")) // other words hold no secret
		if a.redact(string(plain)) != string(plain) {
			return "Basic [secret]"
		}
		return header
	})
	return strings.ToValidUTF8(text[:min(len(text), excerptSize)], "")
}

var basicAuth = regexp.MustCompile(`Basic [A-Za-z0-9+/]+=*`)
