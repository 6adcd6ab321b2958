package worker

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"crawlrun/extract"
	"crawlrun/internal/download"
	"crawlrun/internal/fetch"
	"crawlrun/internal/hostgate"
	"crawlrun/internal/memory"
	"crawlrun/internal/pace"
	"crawlrun/internal/request"
	"crawlrun/internal/runstate"
	"crawlrun/internal/secret"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/schema"
)

// A request whose lease has run out suspectLapses times may be what kills
// workers. A worker runs one such at a time, so that the requests beside it can
// finish, and fails it at maxLapses.
const suspectLapses, maxLapses = 3, 12

// A processor takes leases to their outcomes, many at once.
type processor struct {
	plan     *crawl.Plan
	client   *download.Downloader
	login    *login
	hosts    *hosts
	outcomes *outcomes
	wake     loop.Wakeup
	memory   *memory.Budget
	// parseSlots keeps as many trees in memory as there are cores to build them,
	// however many fetches are open.
	fetchSlots, parseSlots chan struct{}
	suspect                sync.Mutex
	// replaying says that the last page came from http.cache.
	replaying atomic.Bool
	listed    listedLinks
}

func newProcessor(d *loop.Deps, c *Client) *processor {
	spec := d.Plan.Spec.HTTP
	o := &outcomes{plan: d.Plan, client: c.http.Client, log: d.Log, failures: d.Failures, keepAlive: d.Options.KeepAlive}
	p := &processor{
		plan: d.Plan, client: c.http, login: c.login, outcomes: o, wake: d.WakeWorker, memory: d.Store.Shared.Memory,
		hosts:      &hosts{plan: d.Plan, client: c.http.Client, log: d.Log, outcomes: o, limits: d.Plan.Limits(), pace: pace.New(spec.MaxOutage, time.Now), gate: joinGate(d, d.WakeWorker.Send)},
		fetchSlots: make(chan struct{}, d.Options.Concurrency), parseSlots: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	p.replaying.Store(spec.Cache != nil)
	return p
}

// A claim is what the leases of one turn share.
type claim struct {
	record runstate.Record
	at     time.Time
	// cacheOnly leases were claimed with no gap between them, so must not reach the host.
	cacheOnly bool
	repeats   knownRepeats
}

// An attempt is what is known so far of one try at one request.
type attempt struct {
	claim    claim
	run      value.Run
	lease    store.Lease
	envelope crawl.Envelope
	req      *request.Request
	session  *session
	visit    visit
	memory   *memory.Share
	pass     *hostgate.Pass
	download.Result
	began time.Time
	// retryAfter is the wait that the response asked for.
	retryAfter time.Duration
}

// secrets lists what was computed from env for this attempt alone.
func (a *attempt) secrets() []string {
	if a.Sent == nil {
		return nil
	}
	return a.Sent.Secrets
}

// process takes one page from its lease to its outcome. ctx must end once that is committed.
func (p *processor) process(ctx context.Context, claim claim, lease store.Lease) outcome {
	a := &attempt{claim: claim, run: claim.record.Values(), lease: lease}
	var err error
	if a.req, a.envelope, err = p.plan.UnpackRequest(lease.Payload); err != nil {
		return a.abort(err)
	}
	if lease.Lapses >= maxLapses {
		return p.outcomes.fail(a, "kills workers", fmt.Sprintf("%d workers died or hung while they held this request", lease.Lapses), false)
	}
	if lease.Lapses >= suspectLapses {
		if !p.suspect.TryLock() {
			out := a.release("")
			out.Delay = rand.N(200 * time.Millisecond)
			return out
		}
		defer p.suspect.Unlock()
	}

	// Wait for the host's gap, and for a free slot.
	if cause, dead := p.hosts.pace.Dead(lease.Host, claim.record.Opened); dead {
		return p.outcomes.fail(a, hostIsDown, cause, false)
	}
	if !loop.Sleep(ctx, time.Until(claim.at.Add(lease.Delay))) || !p.hosts.enter(ctx, a) {
		return a.release("")
	}
	defer a.pass.Done()
	select {
	case p.fetchSlots <- struct{}{}:
		defer func() { <-p.fetchSlots }()
	case <-ctx.Done():
		return a.release("")
	}
	if p.memory.Fetching(ctx) != nil {
		return a.release("")
	}
	defer p.memory.Fetched()
	if p.hosts.paused(a) {
		return a.release("")
	}

	// Log in, build the request, ask robots.txt, and fetch.
	if a.session, err = p.login.current(ctx, a.run, claim.record.Opened); err != nil {
		return p.loginFailed(ctx, a, err)
	}
	if a.visit, err = a.session.begin(ctx); err != nil {
		return a.release("")
	}
	defer a.visit.end()
	a.memory = p.memory.NewShare(ctx)
	// The outcome may be as large as the body, so it keeps the body's room until it is committed.
	defer a.memory.ReleaseAtEnd()
	err = p.fetch(ctx, a)
	switch _, unset := errors.AsType[*secret.UnsetError](err); {
	case a.Sent == nil && unset:
		return a.abort(err)
	case a.Sent == nil:
		return p.outcomes.fail(a, "bad request", err.Error(), false)
	case errors.Is(err, errNotCached), errors.Is(err, errTooSoon):
		return a.release("")
	case err != nil:
		p.replaying.Store(a.Cached)
		return p.fetchFailed(ctx, a, err)
	}
	defer p.client.Release(a.Response)
	if a.Response.Status < http.StatusInternalServerError { // after a 5xx, the host may yet be probed
		a.pass.Done()
	}

	result := p.parse(a, lease.LastError)
	if a.Response.Status >= http.StatusInternalServerError {
		if out, down := p.hosts.serverError(ctx, a, result); down {
			return out
		}
	}
	if a.Response.Status == http.StatusTooManyRequests && result.Action == schema.ThenRetry {
		if out, down := p.hosts.tooManyRequests(a); down {
			return out
		}
	}
	if result.Action != schema.ThenLogin {
		p.login.keepRenewed(ctx, a)
	}
	return p.conclude(ctx, a, result)
}

var (
	errNotCached = errors.New("a cacheOnly request is not in the cache")
	errTooSoon   = errors.New("the request was let through before its host's Crawl-delay was known")
)

// fetch downloads the page, and tells the host's pace of its Crawl-delay and its answer.
func (p *processor) fetch(ctx context.Context, a *attempt) (err error) {
	a.Result, err = p.client.Get(ctx, a.req, download.Options{
		Run: a.run, Session: a.visit.Session, Spool: true, Memory: a.memory,
		Fresh: a.lease.LastError != "", NewSession: a.lease.LastError == loginExpired || a.visit.shared,
		Wait: func(r download.Result) error {
			p.replaying.Store(r.Cached)
			if p.hosts.pace.Admitted(a.lease.Host, r.CrawlDelay) {
				p.wake.Send()
			}
			if a.began = time.Now(); a.claim.cacheOnly && !r.Cached {
				return errNotCached
			}
			if !r.Cached && !a.pass.Send(r.CrawlDelay) {
				return errTooSoon
			}
			return nil
		},
	})
	if err != nil {
		return err
	}
	a.retryAfter = retryAfterOf(a.Response)
	a.pass.Pause(a.retryAfter)
	if a.Response.Status < http.StatusInternalServerError { // what a 5xx means depends on the rules
		p.hosts.answered(a, a.Response.Status)
	}
	return nil
}

// parse gives the parser the response, if any, and the error of this try or the last.
func (p *processor) parse(a *attempt, failure string) extract.Result {
	if a.Response != nil {
		defer p.memory.Parsing(len(a.Response.Body))()
	}
	p.parseSlots <- struct{}{}
	defer func() { <-p.parseSlots }()
	defer p.memory.Core()()
	return p.plan.Program.Parse(extract.Input{
		Request: a.req, Response: a.Response, Error: failure, Attempt: a.lease.Retries + 1,
		Run: a.run, Session: a.session.Values, Secrets: a.secrets(), Now: time.Now(),
	})
}

// conclude does what the parser's result says.
func (p *processor) conclude(ctx context.Context, a *attempt, r extract.Result) outcome {
	switch r.Action {
	case schema.ThenAccept:
		return p.accept(a, r)
	case schema.ThenSkip:
		if !r.ByRule {
			return p.outcomes.skip(a, runstate.LeftOut.Counter(r.Reason))
		}
		return p.outcomes.skip(a, runstate.Skipped.Counter(r.Reason))
	case schema.ThenFail:
		out := p.outcomes.fail(a, r.Reason, r.Message, r.Permanent)
		if r.Astray {
			return p.outcomes.landed(a, out)
		}
		return out
	case schema.ThenStop:
		out := a.release(p.outcomes.redactor(a)(r.Message))
		out.stopRun = out.Error
		return out
	case schema.ThenLogin:
		if a.session.refused(ctx, a.visit) {
			return a.release("")
		}
		// The request goes back at no cost, unless a new login did not help it last time.
		if _, err := p.login.renew(ctx, a.run, a.claim.record.Opened, a.session); err != nil {
			return p.loginFailed(ctx, a, err)
		}
		if a.lease.LastError == loginExpired {
			return p.outcomes.retry(a, "login", loginExpired, 0)
		}
		return a.release(p.plan.Redact(loginExpired))
	}
	return p.outcomes.retry(a, r.Reason, r.Message, r.Wait)
}

// fetchFailed ends an attempt that got no whole response.
func (p *processor) fetchFailed(ctx context.Context, a *attempt, err error) outcome {
	var failure *fetch.Error
	switch {
	case ctx.Err() != nil:
		return a.release("")
	case !errors.As(err, &failure) || failure.Kind == fetch.Fatal:
		return a.abort(err)
	case failure.Kind == fetch.Disallowed && a.req.Depth > 0:
		return p.outcomes.skip(a, runstate.LeftOut.Counter(failure.Reason))
	case failure.Kind == fetch.RobotsUnavailable:
		p.hosts.pause(a, failure.Wait)
		if out, ended := p.hosts.down(a, err.Error(), true); ended {
			return out
		}
	case failure.Kind == fetch.Unreachable:
		if out, ended := p.hosts.checkOutage(ctx, a, err.Error()); ended {
			return out
		}
	}
	if result := p.parse(a, err.Error()); result.ByRule {
		return p.conclude(ctx, a, result)
	}
	if failure.NotText && p.plan.Program.Roams(a.req) {
		return p.outcomes.skip(a, runstate.LeftOut.Counter(extract.NotText))
	}
	if failure.Kind == fetch.Refused || failure.Kind == fetch.Disallowed {
		return p.outcomes.fail(a, failure.Reason, err.Error(), false)
	}
	return p.outcomes.retry(a, failure.Reason, err.Error(), 0)
}

func (p *processor) loginFailed(ctx context.Context, a *attempt, err error) outcome {
	out := a.release("")
	if ctx.Err() != nil {
		return out
	}
	if stopped, ok := errors.AsType[*crawl.StoppedError](err); ok {
		out.stopRun = stopped.Reason
		return out
	}
	// Nothing can be fetched until the login answers, so the host is as good as down.
	if failure, ok := errors.AsType[*fetch.Error](err); ok {
		p.hosts.pause(a, failure.Wait)
		if out, ended := p.hosts.down(a, err.Error(), failure.Kind == fetch.Broken || failure.Kind == fetch.RobotsUnavailable); ended {
			return out
		}
		return p.outcomes.retry(a, "login unanswered", err.Error(), 0)
	}
	return a.abort(err)
}
