// Package worker claims requests from the store, fetches and parses them, and
// commits their outcomes. Run is the loop, and processor.process is one page.
//
// A lease is a claimed request, an attempt is the work on one lease, and its
// outcome holds all that came of it: items, new requests, or a failure. A turn
// is one atomic call to the store, which commits outcomes and claims leases.
//
// A worker writes to no sink and no task table. An outcome counts only while its
// lease is good, so a worker may die at any time: the lease lapses, and another
// fetches the page.
package worker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"crawlrun/internal/panics"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
	"crawlrun/schema"
)

const (
	// linger is how long a finished page waits for others to share its commit.
	linger = 10 * time.Millisecond
	// pollEvery is how often a worker with room asks for new work.
	pollEvery = 100 * time.Millisecond
	// fetchGrace is how long open fetches have to finish after an interrupt.
	fetchGrace = 1500 * time.Millisecond
	// CommitGrace is how long the last commit has after an interrupt.
	CommitGrace = 3 * time.Second
)

// A worker is the state of the loop. Only the loop's goroutine touches it.
type worker struct {
	id        string
	spec      *schema.Spec
	opts      crawl.Options
	wake      loop.Wakeup
	processor *processor
	pool      pool

	run     store.Run
	record  runstate.Record
	watch   loop.EndWatch
	seq     int64
	renewed time.Time
	repeats knownRepeats
	// outcomes await a turn with room for them, and the reason to stop the run, if one gave any, the next.
	outcomes []outcome
	stopRun  string
	pages    int64
	// unannounced is the bytes committed since the coordinator was last woken. A quick
	// crawl would pile up many megabytes between two of its polls.
	unannounced int
	// exit is why the worker claims no more, and returns once it holds no lease.
	exit error
}

// Run works until ctx ends, the limit is reached or, in a process that only
// works, the run ends. A parse cannot be cancelled, so one that outlasts
// CommitGrace is left behind, and its lease runs out.
func Run(ctx context.Context, d *loop.Deps, client *Client) error {
	w := &worker{
		id: d.ID, spec: d.Plan.Spec, opts: d.Options, wake: d.WakeWorker,
		processor: newProcessor(d, client),
		repeats:   knownRepeats{memory: d.Store.Shared.Memory},
		pool:      pool{map[store.Ticket]context.CancelFunc{}, make(chan outcome, d.Options.Concurrency+d.Plan.Spec.Queue.Prefetch), make(chan func())},
	}
	defer close(w.pool.idle)
	gate := w.processor.hosts.gate
	defer gate.Leave()
	storeCtx, cancelStore := loop.WithGrace(ctx, CommitGrace)
	defer cancelStore()
	fetchCtx, cancelFetch := loop.WithGrace(ctx, fetchGrace)
	defer cancelFetch()

	for {
		if w.exit = cmp.Or(w.exit, ctx.Err()); w.exit != nil {
			gate.Leave()
		}
		// Commit the attempts that have ended, and claim as many as there is room for.
		turn, cacheOnly := w.nextTurn()
		reply, err := w.exchange(storeCtx, d.Store, turn)
		if err != nil {
			return err
		}
		// Fetch and parse each new lease, in a goroutine of its own.
		w.startAttempts(fetchCtx, reply, cacheOnly)
		if len(turn.Outcomes) > 0 && w.held() == 0 || w.unannounced >= store.TurnBytes {
			d.WakeCoordinator.Send()
			w.unannounced = 0
		}
		d.Presence.Worker(func(s *runstate.Worker) { s.Busy, s.Pages = w.held(), w.pages })

		switch {
		case w.exit != nil && (w.held() == 0 || storeCtx.Err() != nil):
			return w.exit
		case w.seq == 1 || reply.Revision != w.run.Revision:
			wasOpen := w.run.Open
			if err := w.readRun(storeCtx, d.Store, d.Presence); err != nil {
				return err
			}
			if wasOpen && !w.run.Open && w.outlivesRun() {
				SweepCache(ctx, d.Store, client)
			}
		case len(w.outcomes) == 0:
			// Collect the outcomes that the next turn commits.
			w.awaitOutcomes(ctx, turn.Claim > len(reply.Leases), reply.Wait)
		}
	}
}

// held counts the leases that the worker has not ended.
func (w *worker) held() int { return len(w.pool.leases) + len(w.outcomes) }

// nextTurn builds the next call to the store: the outcomes to commit, the leases to
// renew, and how many requests to claim. While pages are coming from http.cache it
// claims with no gap between a host's requests, and says so in cacheOnly.
func (w *worker) nextTurn() (turn store.Turn, cacheOnly bool) {
	queue, outcomes := w.spec.Queue, w.firstOutcomes()
	waiting := w.outcomes[len(outcomes):]
	// Requests that wait for other specs at one host leave room for the other hosts.
	held := len(w.pool.leases) + len(waiting) - w.processor.hosts.gate.Parked()
	w.seq++
	turn = store.Turn{
		Worker: w.id, Seq: w.seq, Run: w.run.ID, Spec: w.spec.Hash,
		Outcomes: outcomes, Hosts: w.processor.hosts.pace.Changes(), Stop: w.stopRun,
		Lease: queue.Lease, Limits: w.processor.hosts.limits, OutboxLimit: runstate.OutboxLimit,
	}
	w.stopRun = ""
	if cacheOnly = w.processor.replaying.Load(); cacheOnly {
		turn.Limits = store.Limits{PerHost: turn.Limits.PerHost}
	}
	// A turn that leaves outcomes waiting may itself wait long for a full store, and must not then expire their leases.
	if time.Since(w.renewed) >= queue.Lease/3 || len(waiting) > 0 {
		w.renewed, turn.Renew = time.Now(), slices.Collect(maps.Keys(w.pool.leases))
		for i := range waiting {
			turn.Renew = append(turn.Renew, waiting[i].Ticket)
		}
	}
	if w.exit == nil && turn.Stop == "" {
		turn.Claim = w.opts.Concurrency + queue.Prefetch - held
		if w.opts.Limit > 0 {
			turn.Claim = min(turn.Claim, w.opts.Limit-int(w.pages)-len(w.pool.leases))
		}
		turn.Free = max(0, min(turn.Claim, w.opts.Concurrency-held))
	}
	return turn, cacheOnly
}

// firstOutcomes gives as many of the oldest outcomes as fit in a turn, and at least one.
func (w *worker) firstOutcomes() []store.Outcome {
	outcomes, room := make([]store.Outcome, 0, len(w.outcomes)), store.TurnBytes
	for i := range w.outcomes {
		if room -= w.outcomes[i].size; room < 0 && i > 0 {
			break
		}
		outcomes = append(outcomes, w.outcomes[i].Outcome)
	}
	return outcomes
}

// exchange sends a turn until the store has it. A page that the store can never take is failed instead.
func (w *worker) exchange(ctx context.Context, queue store.Queue, turn store.Turn) (store.Reply, error) {
	send := func() (store.Reply, error) { return queue.Exchange(ctx, turn) }
	reply, err := loop.RetryValue(ctx, w.opts.Log, send)
	if errors.Is(err, store.ErrTooLarge) && len(turn.Outcomes) == 1 && w.outcomes[0].tooLarge != nil {
		turn.Outcomes[0] = w.outcomes[0].tooLarge(err).Outcome
		reply, err = loop.RetryValue(ctx, w.opts.Log, send)
	}
	for i := range turn.Outcomes {
		w.outcomes[i].committed()
		w.unannounced += w.outcomes[i].size
	}
	w.outcomes = slices.Delete(w.outcomes, 0, len(turn.Outcomes))
	return reply, err
}

// startAttempts starts an attempt for each new lease, and cancels those whose leases were lost.
func (w *worker) startAttempts(ctx context.Context, reply store.Reply, cacheOnly bool) {
	w.processor.hosts.pace.Observe(reply.Hosts, reply.Now)
	if len(reply.Lost) > 0 {
		w.opts.Log.Warn("leases ran out before this worker came back; those pages will be fetched again", "count", len(reply.Lost))
	}
	for _, ticket := range reply.Lost {
		if cancel, ok := w.pool.leases[ticket]; ok {
			cancel()
		}
	}
	w.repeats = w.repeats.after(w.seq, reply)
	claim := claim{record: w.record, at: time.Now(), cacheOnly: cacheOnly, repeats: w.repeats}
	for _, lease := range reply.Leases {
		w.pool.start(ctx, lease.Ticket, func(ctx context.Context) outcome { return w.processor.process(ctx, claim, lease) })
	}
}

// awaitOutcomes returns when the next turn is worth its round trip: enough
// attempts have ended, one has waited for linger, or it is time to renew or poll.
func (w *worker) awaitOutcomes(ctx context.Context, hasRoom bool, storeWait time.Duration) {
	wait := w.spec.Queue.Lease/3 - time.Since(w.renewed)
	if hasRoom || w.exit != nil {
		wait = min(wait, pollEvery, max(cmp.Or(storeWait, pollEvery), store.MinWait))
	}
	deadline, timer := time.Now().Add(wait), time.NewTimer(wait)
	interrupted := ctx.Done()
	if w.exit != nil {
		interrupted = nil
	}
	for {
		select {
		case out := <-w.pool.ended:
			w.collect(out)
			if w.enoughHaveEnded() && len(w.pool.ended) == 0 {
				return
			}
			if len(w.outcomes) == 1 && time.Until(deadline) > linger {
				timer.Reset(linger)
			}
		case <-timer.C:
			for range len(w.pool.ended) {
				w.collect(<-w.pool.ended)
			}
			return
		case <-w.wake:
			return
		case <-interrupted:
			return
		}
	}
}

// enoughHaveEnded waits for three quarters of the attempts, since much of a turn's cost is fixed.
// Half will do if fewer would be left than keep the cores busy during the turn.
func (w *worker) enoughHaveEnded() bool {
	const attemptsPerCore = 4
	ended, left := len(w.outcomes), len(w.pool.leases)
	return left <= ended/3 || left <= min(ended, attemptsPerCore*cap(w.processor.parseSlots))
}

// collect keeps an attempt's outcome for the next turn to commit.
func (w *worker) collect(out outcome) {
	out.committed = w.pool.leases[out.Ticket]
	delete(w.pool.leases, out.Ticket)
	out.size = out.Size()
	w.outcomes = append(w.outcomes, out)
	if out.Ending == store.Done || out.Ending == store.Fail {
		w.pages++
	}
	w.stopRun, w.exit = cmp.Or(out.stopRun, w.stopRun), cmp.Or(w.exit, out.fatal)
	if w.exit == nil && w.opts.Limit > 0 && w.pages >= int64(w.opts.Limit) {
		w.exit = loop.ErrLimit
	}
}

// readRun reads the run after a change. A process that only works exits once it has ended.
func (w *worker) readRun(ctx context.Context, st store.Inspector, presence *loop.Presence) error {
	snap, err := loop.Snapshot(ctx, w.opts.Log, st)
	if err != nil {
		return err
	}
	if w.record, err = runstate.RecordOf(snap.Run); err != nil {
		return err
	}
	w.run = snap.Run
	waiting, onlyWorks := "", w.opts.Role == crawl.RoleWorker
	switch {
	case onlyWorks && !w.opts.KeepAlive && w.watch.Ended(w.run):
		w.exit = cmp.Or(w.exit, loop.EndOf(w.run))
		return nil
	case w.run.Open && w.run.Spec != w.spec.Hash:
		waiting = "this worker's spec or vars differ from the coordinator's, so it gets no work: start it with the same file and --var flags"
		w.opts.Log.Warn(waiting)
	case onlyWorks && (!w.run.Open || w.run.Stop != ""):
		waiting = "waiting for a coordinator to open a run"
		w.opts.Log.Info(waiting)
	}
	presence.Worker(func(s *runstate.Worker) { s.Waiting = waiting })
	if rest := w.opts.Rest; rest != nil && onlyWorks && waiting != "" {
		rest.Wait, w.exit = crawl.Wait{Why: waiting}, cmp.Or(w.exit, loop.ErrIdle)
	}
	return nil
}

// A pool runs the attempts. It reuses goroutines, since a new one would grow
// its stack again for each page.
type pool struct {
	leases map[store.Ticket]context.CancelFunc
	ended  chan outcome
	idle   chan func()
}

func (p *pool) start(ctx context.Context, ticket store.Ticket, attempt func(context.Context) outcome) {
	ctx, p.leases[ticket] = context.WithCancel(ctx)
	job := func() {
		var out outcome
		if err := panics.Catch(func() error { out = attempt(ctx); return nil }); err != nil {
			out = outcome{Outcome: store.Outcome{Ticket: ticket, Ending: store.Release}, fatal: err}
		}
		p.ended <- out
	}
	select {
	case p.idle <- job:
	default:
		go func() {
			for ; job != nil; job = <-p.idle {
				job()
			}
		}()
	}
}
