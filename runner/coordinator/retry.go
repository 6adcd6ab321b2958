package coordinator

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/store"
	"crawlrun/internal/tasktable"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// retryNote carries `crawlrun retry`, or `run --tasks`, to the leader of a live crawl, which puts its
// answer in its place: the number of failures or tasks queued, or why it refuses.
const (
	retryNote            = "retry"
	retryUsual, retryAll = "usual", "all"
	// retryTasks is followed by the ids of `run --tasks`, with a NUL before each.
	retryTasks   = "tasks"
	retryNoteTTL = time.Minute
)

// readRetryNote gives the request or the answer that the note holds, if any.
func readRetryNote(ctx context.Context, st *crawl.Store) (request *crawl.Retry, answer string, err error) {
	note, err := st.Note(ctx, retryNote)
	if text := string(note); text == retryUsual || text == retryAll {
		return &crawl.Retry{Permanent: text == retryAll}, "", err
	}
	if parts := strings.Split(string(note), "\x00"); len(parts) > 1 && parts[0] == retryTasks {
		return &crawl.Retry{Tasks: parts[1:]}, "", err
	}
	return nil, string(note), err
}

// askLeaderToRetry waits for the leader's answer. It returns nil if the leader
// turns out to be dead, so that this process takes the lead and does the retry.
func askLeaderToRetry(ctx context.Context, st *crawl.Store, w *waiter, retry crawl.Retry) error {
	question := retryUsual
	if len(retry.Tasks) > 0 {
		question = retryTasks + "\x00" + strings.Join(retry.Tasks, "\x00")
	} else if retry.Permanent {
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
			if len(retry.Tasks) > 0 {
				w.log.Info("the running crawl has taken the tasks back into the queue; `crawlrun status` shows how they go", "count", moved)
			} else {
				logRequeued(w.log, "the running crawl has taken its failures back into the queue", moved)
			}
			return loop.ErrIdle
		case request == nil || !slices.Equal(request.Tasks, retry.Tasks):
			return err // it has lapsed, or another has taken its place, so it is asked again
		case !snap.HasLeader:
			return st.PutNote(ctx, retryNote, nil, 0)
		}
	}
}

// serveRetry carries out a retry that another process has asked of an open run.
func (t *tasks) serveRetry(ctx context.Context, st *crawl.Store) error {
	s := t.seeder
	request, _, err := readRetryNote(ctx, st)
	if request == nil {
		return err
	}
	var moved int
	switch {
	case len(request.Tasks) == 0:
		moved, err = s.requeue(ctx, *request)
	case t.table == nil:
		return answerRetry(ctx, s.log, st, "--tasks: the crawl that is running has no task table")
	default:
		moved, err = t.redo(ctx, request.Tasks)
	}
	if errors.As(err, new(*tasktable.NamedError)) || errors.As(err, new(*repeatError)) {
		return answerRetry(ctx, s.log, st, err.Error())
	} else if err != nil {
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
