package runner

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
	"crawlrun/internal/fetch"
	"crawlrun/internal/pace"
	"crawlrun/internal/request"
	"crawlrun/internal/runstate"
	"crawlrun/internal/secret"
	"crawlrun/internal/store"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

const (
	// A request whose lease has run out suspectLapses times may be what kills
	// workers. A worker runs one such at a time, so that its innocent
	// neighbours finish, and gives up on it at maxLapses.
	suspectLapses = 3
	maxLapses     = 12
)

// A crawler is what the attempts of one worker share.
type crawler struct {
	*process
	pace    *pace.Governor
	fetches chan struct{}
	// parses keeps as many trees in memory as there are cores to build them,
	// however many fetches are open.
	parses  chan struct{}
	suspect sync.Mutex
	// replaying says that pages are coming from http.cache, so that claims need no gap.
	replaying atomic.Bool
}

func newCrawler(p *process) *crawler {
	c := &crawler{
		process: p,
		pace:    pace.New(p.plan.Spec.HTTP.MaxOutage, time.Now),
		fetches: make(chan struct{}, p.concurrency),
		parses:  make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
	c.replaying.Store(p.plan.Spec.HTTP.Cache.IsSet())
	return c
}

// attempted is the end of one attempt.
type attempted struct {
	store.Outcome
	// stop ends the run for all workers, and fatal ends this process.
	stop  string
	fatal error
}

// A claim is what the leases of one turn share.
type claim struct {
	record runstate.Record
	at     time.Time
	// unpaced leases were claimed with no gap, and may only be served from the cache.
	unpaced bool
}

// An attempt is one try at one request.
type attempt struct {
	*crawler
	claim
	run     value.Run
	lease   store.Lease
	final   store.LastingMark
	req     *request.Request
	session *session
	wire    *web.Request
	cached  bool
	began   time.Time
	resp    *web.Response
	// retryAfter is the wait that the response asked for.
	retryAfter time.Duration
	crawlDelay time.Duration
}

func (c *crawler) attempt(ctx context.Context, claim claim, lease store.Lease) attempted {
	a := &attempt{crawler: c, claim: claim, run: claim.record.Values(), lease: lease}
	if err := a.decode(); err != nil {
		return a.abort(err)
	}
	if lease.Lapses >= maxLapses {
		return a.fail("kills workers", fmt.Sprintf("%d workers died or hung while they held this request", lease.Lapses), false)
	}
	if lease.Lapses >= suspectLapses {
		if !c.suspect.TryLock() {
			return a.release(rand.N(200*time.Millisecond), "")
		}
		defer c.suspect.Unlock()
	}
	if cause, dead := c.pace.Dead(lease.Host, claim.record.Opened); dead {
		return a.hostIsDown(cause)
	}
	if !sleep(ctx, time.Until(claim.at.Add(lease.Delay))) {
		return a.release(0, "")
	}
	select {
	case c.fetches <- struct{}{}:
		defer func() { <-c.fetches }()
	case <-ctx.Done():
		return a.release(0, "")
	}
	if c.pace.Paused(lease.Host) {
		return a.release(0, "")
	}
	return a.crawl(ctx)
}

func (a *attempt) decode() error {
	e, payload, err := openEnvelope(a.lease.Payload)
	if err != nil {
		return err
	}
	a.final = e.final
	a.req, err = a.plan.Requests.Decode(payload)
	return err
}

func (a *attempt) crawl(ctx context.Context) attempted {
	var err error
	if a.session, err = a.login.current(ctx, a.run, a.record.Opened); err != nil {
		return a.loginFailed(ctx, err)
	}
	if err := a.prepare(); err != nil {
		if _, unset := errors.AsType[*secret.UnsetError](err); unset {
			return a.abort(err)
		}
		return a.fail("bad request", err.Error(), false)
	}
	if err := a.admit(ctx); err != nil {
		return a.unanswered(ctx, err)
	}
	if a.unpaced && !a.cached {
		return a.release(0, "")
	}
	if err := a.fetch(ctx); err != nil {
		return a.unanswered(ctx, err)
	}
	defer a.client.Release(a.resp)
	result := a.parse("")
	if a.resp.Status >= http.StatusInternalServerError {
		if out, down := a.serverError(ctx, result); down {
			return out
		}
	}
	return a.conclude(ctx, result)
}

func (a *attempt) prepare() (err error) {
	if a.wire, err = a.plan.Requests.Prepare(a.req, time.Now(), a.run, a.session.Values); err != nil {
		return err
	}
	a.wire.Fresh = a.lease.LastError != ""
	a.wire.SpoolDir, _ = a.plan.Program.SaveDir(a.req.Parser)
	if a.lease.LastError == loginExpired {
		a.wire.Jar = a.wire.Jar.With(a.session.Jar)
	} else {
		a.wire.Jar = a.session.Jar.With(a.wire.Jar)
	}
	return nil
}

// admit asks robots.txt, and tells the other workers of its Crawl-delay.
func (a *attempt) admit(ctx context.Context) (err error) {
	a.cached = a.client.Cached(a.wire)
	a.replaying.Store(a.cached)
	if !a.cached {
		if a.crawlDelay, err = a.client.Admit(ctx, a.wire); err != nil {
			return err
		}
	}
	if a.pace.Admitted(a.lease.Host, a.crawlDelay) {
		a.workerBell.ring()
	}
	return nil
}

func (a *attempt) fetch(ctx context.Context) (err error) {
	a.began = time.Now()
	if a.resp, err = a.client.Do(ctx, a.wire); err != nil {
		return err
	}
	a.retryAfter = retryAfterOf(a.resp)
	if a.resp.Status < http.StatusInternalServerError { // what a 5xx means depends on the rules
		a.answered(a.resp.Status)
	}
	// Children get the login's cookies afresh, so that a new login reaches them.
	a.resp.Jar = a.resp.Jar.Without(a.session.Jar)
	if _, needsBody := a.plan.Program.SaveDir(a.req.Parser); needsBody && a.resp.Spooled != "" {
		if err := fetch.ReadSpooled(a.resp, int64(a.plan.Spec.HTTP.MaxBody)); err != nil {
			a.client.Release(a.resp)
			a.resp = nil
			return err
		}
	}
	return nil
}

// parse puts the response, or the failure to get one, before the parser.
func (a *attempt) parse(failure string) extract.Result {
	if failure == "" {
		failure = a.lease.LastError
	}
	a.parses <- struct{}{}
	defer func() { <-a.parses }()
	return a.plan.Program.Parse(extract.Input{
		Request: a.req, Response: a.resp, Error: failure, Attempt: a.lease.Retries + 1,
		Run: a.run, Session: a.session.Values, Now: time.Now(),
	})
}

// unanswered ends an attempt that got no whole response.
func (a *attempt) unanswered(ctx context.Context, err error) attempted {
	var failure *fetch.Error
	switch {
	case ctx.Err() != nil:
		return a.release(0, "")
	case !errors.As(err, &failure) || failure.Kind == fetch.Fatal:
		return a.abort(err)
	case failure.Kind == fetch.Disallowed && a.req.Depth > 0:
		return a.dropped(runstate.LeftOut.Counter(failure.Reason))
	case failure.Kind == fetch.RobotsUnavailable:
		a.pace.Pause(a.lease.Host, failure.Wait)
		if out, decided := a.waitForHost(err.Error(), true); decided {
			return out
		}
	case failure.Kind == fetch.Unreachable:
		if out, down := a.outage(ctx, err.Error()); down {
			return out
		}
	}
	result := a.parse(err.Error())
	if !result.ByRule {
		result = extract.Result{Action: schema.ThenRetry, Reason: failure.Reason, Message: err.Error()}
		if failure.Kind == fetch.Refused || failure.Kind == fetch.Disallowed {
			result.Action = schema.ThenFail
		}
	}
	return a.conclude(ctx, result)
}
