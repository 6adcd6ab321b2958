package worker

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/fetch"
	"crawlrun/internal/hostgate"
	"crawlrun/internal/pace"
	"crawlrun/internal/store"
	"crawlrun/internal/web"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/schema"
)

const (
	hostIsDown = "host is down"
	// evidenceWait is how long a failure waits for another page of its host to
	// succeed, which saves a probe.
	evidenceWait = 50 * time.Millisecond
)

// hosts sets the pace of each host by its answers, and tells a host that is
// down, whose requests wait, from a page that is broken, which uses a retry.
type hosts struct {
	plan     *crawl.Plan
	client   *fetch.Client
	log      *slog.Logger
	outcomes *outcomes
	limits   store.Limits
	pace     *pace.Governor
	// gate is nil unless the process runs other specs too.
	gate *hostgate.Visitor
}

func joinGate(d *loop.Deps, onPark func()) *hostgate.Visitor {
	return d.Store.Shared.Hosts.Join(hostgate.Spec{Name: d.Store.Name, Board: d.Store.HostBoard(), Log: d.Log, OnPark: onPark})
}

// enter waits until other specs leave room for the request at its host. If it reports false, the request goes back to the queue.
func (h *hosts) enter(ctx context.Context, a *attempt) bool {
	if h.gate == nil || a.claim.cacheOnly || web.IsSaved(a.req.URL()) {
		return true
	}
	host, limits := a.lease.Host, h.limits
	if h.pace.Paused(host) {
		return false
	}
	limits.Gap = max(limits.Gap, h.pace.Gap(host))
	var err error
	a.pass, err = h.gate.Enter(ctx, host, limits)
	if busy, ok := errors.AsType[*hostgate.BusyError](err); ok {
		h.pace.Pause(host, busy.Wait)
	}
	return err == nil
}

// paused reports whether the host has been paused since the request was leased. A parked request
// has waited out any pause that the host asked for, and the others are enter's own.
func (h *hosts) paused(a *attempt) bool {
	return (a.pass == nil || !a.pass.Parked) && h.pace.Paused(a.lease.Host)
}

// pause holds back the host for this spec, and for the others.
func (h *hosts) pause(a *attempt, d time.Duration) {
	h.pace.Pause(a.lease.Host, d)
	a.pass.Pause(d)
}

// answered tells the host's pace of the response, as if it had this status.
func (h *hosts) answered(a *attempt, status int) {
	answer := pace.Answer{Status: status, Began: a.began, Retried: a.lease.Retries > 0, RetryAfter: a.retryAfter}
	if a.Sent.Method == http.MethodGet && !a.Cached {
		answer.Repeatable = a.Sent
	}
	h.pace.Answered(a.lease.Host, answer)
	if hops := a.Response.Redirects; hops > 0 {
		// The hops went out at once, so the next request waits for their gaps and its own.
		h.pause(a, time.Duration(hops+1)*max(a.CrawlDelay, h.limits.Gap, a.pass.Gap()))
	}
}

// serverError looks into a 5xx, and ends the attempt if its whole host is down.
func (h *hosts) serverError(ctx context.Context, a *attempt, result extract.Result) (out outcome, ended bool) {
	if result.ByRule && result.Action != schema.ThenRetry {
		// The spec expects this status of the site, so it is no sign of overload.
		h.answered(a, http.StatusNotFound)
		return out, false
	}
	h.answered(a, a.Response.Status)
	return h.checkOutage(ctx, a, "status "+strconv.Itoa(a.Response.Status))
}

// tooManyRequests ends an attempt that got a 429, if every request to its host does.
func (h *hosts) tooManyRequests(a *attempt) (out outcome, ended bool) {
	verdict, began := h.pace.Limited(a.lease.Host, a.claim.record.Opened)
	out, ended = h.end(a, pace.LimitedCause, verdict, began)
	if verdict == pace.Wait {
		out.Payload = h.outcomes.withCookies(a)
	}
	return out, ended
}

// checkOutage ends the attempt if its failure is the whole host's.
func (h *hosts) checkOutage(ctx context.Context, a *attempt, cause string) (out outcome, ended bool) {
	host, failed := a.lease.Host, time.Now()
	if a.lease.Retries == 0 {
		h.pace.Failed(host)
	}
	for time.Since(failed) < evidenceWait && loop.Sleep(ctx, evidenceWait/10) {
		if h.pace.AnsweredSince(host, failed) {
			return out, false
		}
	}
	if h.probe(ctx, a, failed) {
		return out, false
	}
	if ctx.Err() != nil {
		return a.release(""), true
	}
	return h.down(a, cause, false)
}

// probe asks again for a page that the host has served, if there is one.
func (h *hosts) probe(ctx context.Context, a *attempt, since time.Time) (up bool) {
	if page := h.pace.ProbePage(a.lease.Host); page != nil {
		return h.pace.Probed(a.lease.Host, true, h.client.ProbePage(ctx, page, since))
	}
	return h.pace.Probed(a.lease.Host, false, h.client.Probe(ctx, a.Sent, since))
}

// down ends an attempt whose host is down. A host that has never answered may
// not exist, so it is waited for only if alwaysWait.
func (h *hosts) down(a *attempt, cause string, alwaysWait bool) (out outcome, ended bool) {
	cause = h.plan.Redact(cause)
	verdict, began := h.pace.Down(a.lease.Host, cause, alwaysWait)
	return h.end(a, cause, verdict, began)
}

// end acts on the verdict for a host that is down.
func (h *hosts) end(a *attempt, cause string, verdict pace.Outage, began bool) (out outcome, ended bool) {
	switch verdict {
	case pace.Wait:
		if began {
			h.log.Warn("the host is down; its requests wait, and use no retries", "host", a.lease.Host, "error", cause, "for_up_to", h.plan.Spec.HTTP.MaxOutage)
		}
		return a.release(cause), true
	case pace.GiveUp:
		return h.outcomes.fail(a, hostIsDown, cause, false), true
	}
	return out, false
}
