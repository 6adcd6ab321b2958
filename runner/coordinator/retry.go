package coordinator

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"time"

	"crawlrun/internal/store"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// retryNote carries `crawlrun retry` to the leader of a live crawl, which puts its
// answer in its place: the number of failures requeued, or why it refuses.
const (
	retryNote            = "retry"
	retryUsual, retryAll = "usual", "all"
	retryNoteTTL         = time.Minute
)

// readRetryNote gives the request or the answer that the note holds, if any.
func readRetryNote(ctx context.Context, st *crawl.Store) (request *crawl.Retry, answer string, err error) {
	note, err := st.Note(ctx, retryNote)
	if text := string(note); text == retryUsual || text == retryAll {
		return &crawl.Retry{Permanent: text == retryAll}, "", err
	}
	return nil, string(note), err
}

// askLeaderToRetry waits for the leader's answer. It returns nil if the leader
// turns out to be dead, so that this process takes the lead and does the retry.
func askLeaderToRetry(ctx context.Context, st *crawl.Store, w *waiter, retry crawl.Retry) error {
	question := retryUsual
	if retry.Permanent {
		question = retryAll
	}
	if err := st.PutNote(ctx, retryNote, []byte(question), retryNoteTTL); err != nil {
		return err
	}
	for {
		if err := w.pause(ctx, standbyEvery); err != nil {
			return err
		}
		snap, err := loop.Snapshot(ctx, w.log, st)
		if err != nil {
			return err
		}
		switch request, answer, err := readRetryNote(ctx, st); {
		case answer != "":
			moved, err := strconv.Atoi(answer)
			if err != nil {
				return errors.New(answer)
			}
			logRequeued(w.log, "the running crawl has taken its failures back into the queue", moved)
			return loop.ErrIdle
		case request == nil:
			return err
		case !snap.HasLeader:
			return st.PutNote(ctx, retryNote, nil, 0)
		}
	}
}

// serveRetry carries out a retry that another process has asked of an open run.
func serveRetry(ctx context.Context, st *crawl.Store, s *seeder) error {
	request, _, err := readRetryNote(ctx, st)
	if request == nil {
		return err
	}
	moved, err := s.requeue(ctx, *request)
	if err != nil {
		return err
	}
	return answerRetry(ctx, s.log, st, strconv.Itoa(moved))
}

func answerRetry(ctx context.Context, log *slog.Logger, notes store.Notes, answer string) error {
	return loop.Retry(ctx, log, func() error { return notes.PutNote(ctx, retryNote, []byte(answer), retryNoteTTL) })
}

func logRequeued(log *slog.Logger, what string, moved int) {
	if moved > 0 {
		log.Info(what, "count", moved)
	} else {
		log.Info("nothing to retry: there are no failures but unusable start rows and permanent ones (`retry --permanent` takes those too)")
	}
}
