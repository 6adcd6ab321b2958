package runner

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/fetch"
	"crawlrun/internal/pace"
	"crawlrun/internal/store"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// evidenceWait is how long a failure waits for another page of its host to
// succeed, which saves a probe.
const evidenceWait = 50 * time.Millisecond

// gapMargin widens the spec's rate, so that requests which leave evenly spaced
// but arrive bunched still stay within it.
const gapMargin = 1.08

func limitsOf(spec schema.HTTP) store.Limits {
	limits := store.Limits{PerHost: spec.PerHost, Gap: spec.Delay.Min, Jitter: spec.Delay.Max - spec.Delay.Min}
	if spec.Rate.Count > 0 {
		limits.Gap = max(limits.Gap, time.Duration(gapMargin*float64(spec.Rate.Per)/spec.Rate.Count))
	}
	return limits
}

func retryAfterOf(resp *web.Response) time.Duration {
	if resp.Status < http.StatusBadRequest {
		return 0
	}
	wait, _ := fetch.RetryAfter(resp.Header, time.Now())
	return wait
}

// mayPass reports whether a request that failed so is worth another try.
func mayPass(err error) bool {
	return failedAs(err, fetch.Unreachable, fetch.Broken, fetch.Proxy, fetch.RobotsUnavailable)
}

// answered tells the host's pace of the response, as if it had this status.
func (a *attempt) answered(status int) {
	answer := pace.Answer{Status: status, Began: a.began, Retried: a.lease.Retries > 0, RetryAfter: a.retryAfter}
	if a.wire.Method == http.MethodGet && !a.cached {
		answer.Repeatable = a.wire
	}
	a.pace.Answered(a.lease.Host, answer)
	if hops := a.resp.Redirects; hops > 0 {
		// The hops went out at once, so the next request waits for their gaps and its own.
		a.pace.Pause(a.lease.Host, time.Duration(hops+1)*max(a.crawlDelay, limitsOf(a.plan.Spec.HTTP).Gap))
	}
}

// serverError looks into a 5xx, and ends the attempt if its whole host is down.
func (a *attempt) serverError(ctx context.Context, result extract.Result) (out attempted, down bool) {
	if result.ByRule && result.Action != schema.ThenRetry {
		// The spec expects this status of the site, so it is no sign of overload.
		a.answered(http.StatusNotFound)
		return out, false
	}
	a.answered(a.resp.Status)
	return a.outage(ctx, "status "+strconv.Itoa(a.resp.Status))
}

// outage finds out whether a failure is the whole host's, and if so ends the
// attempt. Otherwise the failure is the page's own, and costs it a retry.
func (a *attempt) outage(ctx context.Context, cause string) (out attempted, down bool) {
	failed := time.Now()
	if a.lease.Retries == 0 {
		a.pace.Failed(a.lease.Host)
	}
	for time.Since(failed) < evidenceWait && sleep(ctx, evidenceWait/10) {
		if a.pace.AnsweredSince(a.lease.Host, failed) {
			return out, false
		}
	}
	if a.probe(ctx, failed) {
		return out, false
	}
	if ctx.Err() != nil {
		return a.release(0, ""), true
	}
	return a.waitForHost(cause, false)
}

func (a *attempt) probe(ctx context.Context, since time.Time) (up bool) {
	if page := a.pace.Witness(a.lease.Host); page != nil {
		return a.pace.Probed(a.lease.Host, true, a.client.ProbePage(ctx, page, since))
	}
	return a.pace.Probed(a.lease.Host, false, a.client.Probe(ctx, a.wire, since))
}

// waitForHost ends an attempt whose host is down, unless that host has never
// worked and so earns no free tries.
func (a *attempt) waitForHost(cause string, patient bool) (out attempted, decided bool) {
	cause = a.redact(cause)
	verdict, began := a.pace.Down(a.lease.Host, cause, patient)
	switch verdict {
	case pace.Wait:
		if began {
			a.log.Warn("the host is down; its requests wait, and use no retries", "host", a.lease.Host, "error", cause, "for_up_to", a.plan.Spec.HTTP.MaxOutage)
		}
		return a.release(0, cause), true
	case pace.GiveUp:
		return a.hostIsDown(cause), true
	default:
		return out, false
	}
}

func (a *attempt) hostIsDown(cause string) attempted {
	return a.fail("host is down", cause, false)
}
