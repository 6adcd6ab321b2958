package runner

import (
	"cmp"
	"context"
	"time"

	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
)

const (
	// linger is how long a finished page waits for others to share its commit.
	linger = 10 * time.Millisecond
	// pollEvery is how often a worker with room looks for others' new work.
	pollEvery = 100 * time.Millisecond
	// After an interrupt, open fetches have fetchGrace to finish, and the last
	// commit must be in by commitGrace.
	fetchGrace  = 1500 * time.Millisecond
	commitGrace = 3 * time.Second
)

// A worker claims requests and commits their outcomes, one turn at a time.
// Only its loop touches its fields; attempts report back through finished.
type worker struct {
	*process
	crawler *crawler
	limits  store.Limits

	run      store.Run
	record   runstate.Record
	watch    watch
	seq      int64
	unpaced  bool
	renewed  time.Time
	held     map[store.Ticket]context.CancelFunc
	finished chan attempted
	// spare reaches the goroutines that have finished an attempt.
	spare chan func()

	outcomes []store.Outcome
	stop     string
	pages    int64
	// ending is why the worker claims no more, and exits once it holds nothing.
	ending error
}

func newWorker(p *process, c *crawler) *worker {
	return &worker{
		process: p, crawler: c, limits: limitsOf(p.plan.Spec.HTTP),
		held:     map[store.Ticket]context.CancelFunc{},
		finished: make(chan attempted, p.concurrency+p.plan.Spec.Queue.Prefetch),
		spare:    make(chan func()),
	}
}

// work runs until ctx ends, the limit is reached or, in a process that only
// works, the run ends. A parse cannot be cancelled, so one that outlasts
// commitGrace is left behind, and its lease runs out.
func (w *worker) work(ctx context.Context) error {
	storeCtx, cancelStore := withGrace(ctx, commitGrace)
	defer cancelStore()
	fetchCtx, cancelFetch := withGrace(ctx, fetchGrace)
	defer cancelFetch()
	defer close(w.spare)

	for {
		if w.ending == nil {
			w.ending = ctx.Err()
		}
		turn := w.nextTurn()
		var reply store.Reply
		err := patiently(storeCtx, w.log, func() (err error) {
			reply, err = w.store.Exchange(storeCtx, turn)
			return err
		})
		if err != nil {
			return err
		}
		w.take(fetchCtx, turn, reply)
		if w.ending != nil && (len(w.held) == 0 || storeCtx.Err() != nil) {
			return w.ending
		}
		if w.seq == 1 || reply.Revision != w.run.Revision {
			if err := w.follow(storeCtx); err != nil {
				return err
			}
			continue
		}
		w.await(ctx, turn.Claim > len(reply.Leases), reply.Wait)
	}
}

func (w *worker) nextTurn() store.Turn {
	queue := w.plan.Spec.Queue
	w.seq++
	turn := store.Turn{
		Worker: w.id, Seq: w.seq, Run: w.run.ID, Spec: w.plan.Spec.Hash,
		Outcomes: w.outcomes, Hosts: w.crawler.pace.Changes(), Stop: w.stop,
		Lease: queue.Lease, Limits: w.limits, OutboxLimit: runstate.OutboxLimit,
	}
	w.outcomes, w.stop = nil, ""
	if w.unpaced = w.crawler.replaying.Load(); w.unpaced {
		turn.Limits = store.Limits{PerHost: w.limits.PerHost}
	}
	if time.Since(w.renewed) >= queue.Lease/3 {
		w.renewed = time.Now()
		for ticket := range w.held {
			turn.Renew = append(turn.Renew, ticket)
		}
	}
	if w.ending == nil && turn.Stop == "" {
		turn.Claim = w.concurrency + queue.Prefetch - len(w.held)
		if w.opts.Limit > 0 {
			turn.Claim = min(turn.Claim, w.opts.Limit-int(w.pages)-len(w.held))
		}
		turn.Free = max(0, min(turn.Claim, w.concurrency-len(w.held)))
	}
	return turn
}

// take starts the leases of a reply, and drops those that were lost.
func (w *worker) take(ctx context.Context, turn store.Turn, reply store.Reply) {
	w.crawler.pace.Observe(reply.Hosts, reply.Now)
	if len(reply.Lost) > 0 {
		w.log.Warn("leases ran out before this worker came back; those pages will be fetched again", "count", len(reply.Lost))
	}
	for _, ticket := range reply.Lost {
		if cancel, ok := w.held[ticket]; ok {
			cancel()
		}
	}
	claim := claim{record: w.record, at: time.Now(), unpaced: w.unpaced}
	for _, lease := range reply.Leases {
		attemptCtx, cancel := context.WithCancel(ctx)
		w.held[lease.Ticket] = cancel
		w.start(func() { w.finished <- w.crawler.attempt(attemptCtx, claim, lease) })
	}
	if len(turn.Outcomes) > 0 && len(w.held) == 0 {
		w.coordinatorBell.ring()
	}
	w.presence.worker(func(s *runstate.Worker) { s.Busy, s.Pages = len(w.held), w.pages })
}

// start prefers a spare goroutine, since a new one would grow its stack again for each page.
func (w *worker) start(job func()) {
	select {
	case w.spare <- job:
	default:
		go func() {
			for ; job != nil; job = <-w.spare {
				job()
			}
		}()
	}
}

// follow reads the run after a change.
func (w *worker) follow(ctx context.Context) error {
	snap, err := w.snapshot(ctx)
	if err != nil {
		return err
	}
	if w.record, err = runstate.RecordOf(snap.Run); err != nil {
		return err
	}
	w.run = snap.Run
	differs := w.run.Open && w.run.Spec != w.plan.Spec.Hash
	if w.opts.Role == RoleWorker && !w.opts.KeepAlive && w.watch.ended(w.run) {
		w.ending = cmp.Or(w.ending, endOf(w.run))
		return nil
	}
	waiting := ""
	switch {
	case differs:
		waiting = "this worker's spec or vars differ from the coordinator's, so it gets no work: start it with the same file and --var flags"
		w.log.Warn(waiting)
	case w.opts.Role == RoleWorker && (!w.run.Open || w.run.Stop != ""):
		waiting = "waiting for a coordinator to open a run"
		w.log.Info(waiting)
	}
	w.presence.worker(func(s *runstate.Worker) { s.Waiting = waiting })
	return nil
}

// await gathers outcomes until the next turn is worth its round trip.
func (w *worker) await(ctx context.Context, hungry bool, storeWait time.Duration) {
	wait := w.plan.Spec.Queue.Lease/3 - time.Since(w.renewed)
	if hungry || w.ending != nil {
		wait = min(wait, pollEvery)
		if storeWait > 0 {
			wait = min(wait, max(storeWait, time.Millisecond))
		}
	}
	deadline := time.Now().Add(wait)
	timer := time.NewTimer(wait)
	defer timer.Stop()
	interrupted := ctx.Done()
	if w.ending != nil {
		interrupted = nil
	}
	for {
		select {
		case a := <-w.finished:
			w.collect(a)
			if len(w.outcomes) >= len(w.held) && len(w.finished) == 0 {
				return
			}
			if len(w.outcomes) == 1 && time.Until(deadline) > linger {
				timer.Reset(linger)
			}
		case <-timer.C:
			for range len(w.finished) {
				w.collect(<-w.finished)
			}
			return
		case <-w.workerBell:
			return
		case <-interrupted:
			return
		}
	}
}

func (w *worker) collect(a attempted) {
	w.held[a.Ticket]()
	delete(w.held, a.Ticket)
	w.outcomes = append(w.outcomes, a.Outcome)
	if a.Ending == store.Done || a.Ending == store.Fail {
		w.pages++
	}
	if a.stop != "" {
		w.stop = a.stop
	}
	switch {
	case w.ending != nil:
	case a.fatal != nil:
		w.ending = a.fatal
	case w.opts.Limit > 0 && w.pages >= int64(w.opts.Limit):
		w.ending = errLimit
	}
}
