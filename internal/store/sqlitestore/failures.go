package sqlitestore

import (
	"context"
	"crypto/rand"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
)

// requeueStep is how many failures one transaction of Requeue looks at.
const requeueStep = 500

// failure is a failure with the request that retries it. For an item, only request.Payload is set.
type failure struct {
	store.Failure
	request store.Request
}

const failureColumns = `id, kind, task, reason, message, permanent`

func scanFailure(r *row) store.Failure {
	return store.Failure{
		ID: formatID(r.int64()), Kind: store.FailureKind(r.text()), Task: r.text(),
		Reason: r.text(), Message: r.text(), Permanent: r.bool(),
	}
}

func (t *tx) addFailure(f failure) {
	t.exec(`INSERT INTO failures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		t.newID(), string(f.Kind), f.Task, f.Reason, f.Message, f.Permanent,
		f.request.Host, f.request.Priority, f.request.Parser, f.Detail, f.request.Payload)
	t.tallies[tally{string(f.Kind), f.Reason}]++
	if k := t.task(f.Task); k != nil {
		if k.failures++; k.failures == 1 {
			k.firstError = f.Message
		}
		if f.Permanent {
			k.permanent++
		}
	}
}

func (t *tx) removeFailure(f store.Failure) {
	t.exec(`DELETE FROM failures WHERE id = ?`, parseID(f.ID))
	t.tallies[tally{string(f.Kind), f.Reason}]--
}

func (t *tx) failuresOf(taskName string) (failures []store.Failure) {
	for r := range t.query(`SELECT `+failureColumns+` FROM failures WHERE task = ? AND task != '' ORDER BY id`, taskName) {
		failures = append(failures, scanFailure(r))
	}
	return failures
}

func (s *sqliteStore) Failures(ctx context.Context, after string, limit int) ([]store.Failure, error) {
	return s.failures(ctx, "id", parseID(after), limit)
}

func (s *sqliteStore) RecentFailures(ctx context.Context, limit int) ([]store.Failure, error) {
	return s.failures(ctx, "id DESC", 0, limit)
}

func (s *sqliteStore) failures(ctx context.Context, order string, after int64, limit int) ([]store.Failure, error) {
	var failures []store.Failure
	err := s.read(ctx, func(t *tx) {
		for r := range t.query(`SELECT `+failureColumns+`, detail FROM failures WHERE id > ? ORDER BY `+order+` LIMIT ?`, after, max(limit, 0)) {
			f := scanFailure(r)
			f.Detail = r.blob()
			failures = append(failures, f)
		}
	})
	return failures, err
}

func (l *leader) Requeue(ctx context.Context, permanent bool) (moved int, err error) {
	// Stopping at the last id so far leaves alone the failures that come back meanwhile.
	var after, last int64
	if err := l.store.read(ctx, l.leading(func(t *tx) { last = t.serial })); err != nil {
		return 0, err
	}
	for after < last {
		var n int
		if err := l.store.write(ctx, l.leading(func(t *tx) { after, n = t.requeue(after, last, permanent) })); err != nil {
			return moved, err
		}
		moved += n
	}
	return moved, l.store.sync()
}

// requeue takes one step through the failures, and returns the id that it reached.
func (t *tx) requeue(after, last int64, permanent bool) (reached int64, moved int) {
	var step []store.Failure
	for r := range t.query(`SELECT `+failureColumns+` FROM failures WHERE id > ? AND id <= ? ORDER BY id LIMIT ?`, after, last, requeueStep) {
		step = append(step, scanFailure(r))
	}
	if len(step) == 0 {
		return last, 0
	}
	movable := func(f store.Failure) bool { return f.Kind != store.FailedRow && (permanent || !f.Permanent) }
	reopened := map[*task]bool{}
	for _, f := range step {
		if !movable(f) {
			continue
		}
		if k := t.task(f.Task); k == nil {
			t.requeueOne(f, nil)
			moved++
		} else if !reopened[k] {
			reopened[k] = true
			moved += t.reopen(k, movable)
		}
	}
	return parseID(step[len(step)-1].ID), moved
}

// reopen requeues a task's failures. Its end is taken out of the outbox, to be added again after their results.
func (t *tx) reopen(k *task, movable func(store.Failure) bool) (moved int) {
	if k.ending != 0 {
		t.removeEntries(k.ending, k.ending)
		k.ending = 0
	}
	left := 0
	for _, f := range t.failuresOf(k.name) {
		if !movable(f) {
			if left++; left == 1 {
				k.firstError = f.Message
			}
			continue
		}
		t.requeueOne(f, k)
		moved++
		k.failures--
		if f.Permanent {
			k.permanent--
		}
	}
	if k.failures == 0 {
		k.firstError = ""
	}
	t.endIfDone(k)
	return moved
}

func (t *tx) requeueOne(f store.Failure, k *task) {
	var request store.Request
	for r := range t.query(`SELECT host, priority, parser, payload FROM failures WHERE id = ?`, parseID(f.ID)) {
		request = store.Request{Host: r.text(), Priority: r.int(), Parser: r.text(), Payload: r.blob()}
	}
	t.removeFailure(f)
	if f.Kind == store.FailedRequest {
		t.enqueue(&request, k)
		return
	}
	var id dedup.Key
	rand.Read(id[:])
	t.addOutput(&store.Output{ID: id, Items: []store.Item{{Payload: request.Payload}}}, f.Task)
}
