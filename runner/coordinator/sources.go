package coordinator

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"crawlrun/internal/panics"
	"crawlrun/internal/seed"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/runner/crawl"
	"crawlrun/runner/internal/loop"
)

// A sourceSet is the open start sources of one run. They stay open when the lead
// is lost, since standard input cannot be read twice, and so have their own connection.
type sourceSet struct {
	plan         *crawl.Plan
	store        *crawl.Store
	stdin        io.Reader
	fetchSitemap FetchSitemap
	readers      map[int]*reader
	run          string
	// step is the last seeding step that is known to have been stored.
	step int64
	// queueChanges counts the times that this process has added to the queue.
	queueChanges int64
	stdinRead    bool

	mu sync.Mutex
	db *sqldb.DB
}

// closeStale closes the readers that do not stand where the store says. After a
// rollback that is all of them: a repeating query has no position to tell by.
func (s *sourceSet) closeStale(run string, step int64, cursors []cursor) {
	for entry, r := range s.readers {
		if run != s.run || step < s.step || r.unqueued || !bytes.Equal(r.position, cursors[entry].Position) {
			r.close()
			delete(s.readers, entry)
		}
	}
	s.run, s.step = run, step
}

func (s *sourceSet) close() {
	s.closeStale("", 0, nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		_ = s.db.Close() // it was only read
	}
}

// check finds what is wrong with a source before the last run is replaced.
func (s *sourceSet) check(ctx context.Context, run value.Run) error {
	for entry := range s.plan.Spec.Start {
		if !s.plan.Sources.FromTasks(entry) {
			if err := s.plan.Sources.Check(ctx, entry, s.options(entry, run)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sourceSet) reader(ctx context.Context, entry int, position []byte, run value.Run) (_ *reader, err error) {
	if r := s.readers[entry]; r != nil {
		return r, nil
	}
	if s.plan.Sources.FromStdin(entry) {
		if s.stdinRead {
			return nil, errors.New("the rows from standard input are needed again, as the store has lost them or a new run has begun, " +
				"and it cannot be read twice; run the command again with the same rows, or save them to a file and name that in `start`")
		}
		s.stdinRead = true
	}
	r := &reader{position: position}
	r.ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	if r.source, err = s.plan.Sources.Open(r.ctx, entry, position, s.options(entry, run)); err != nil {
		r.cancel()
		return nil, err
	}
	s.readers[entry] = r
	return r, nil
}

func (s *sourceSet) options(entry int, run value.Run) seed.Options {
	return seed.Options{
		Run: run, Stdin: s.stdin, SpoolDir: s.store.StateDir, Columns: s.plan.ColumnsOf(entry),
		DB: s.database, Redis: s.store.Redis, Peek: s.plan.Trial,
		Fetch: func(ctx context.Context, url string) (*web.Response, error) {
			return s.fetchSitemap(ctx, entry, url, run)
		},
	}
}

func (s *sourceSet) database(ctx context.Context) (_ *sqldb.DB, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		s.db, err = s.store.Shared.ReadDatabase(ctx, s.plan)
	}
	return s.db, err
}

// A reader reads one start source in a goroutine of its own, so that a source
// which blocks never holds up the outbox. Only the coordinator calls its methods.
type reader struct {
	source   seed.Source
	position []byte
	ctx      context.Context
	cancel   context.CancelFunc
	// reading is not nil while a read is under way. It gives the error, once batch is set.
	reading chan error
	batch   seed.Batch
	// unqueued says that a batch was handed out and is not known to be stored.
	unqueued bool

	// A pass is the batches up to one that says CaughtUp. changesAtPass is the count of
	// changes to the queue when the pass began, or -1 if the queue was not idle.
	inPass        bool
	changesAtPass int64
	caughtUpAt    time.Time
}

// isDue reports whether to read from the source now. One that had no more rows is asked
// again after idleEvery, or as soon as the queue is idle. If a pass that began on
// an idle queue added nothing, it is exhausted, and only --keep-alive asks again.
func (r *reader) isDue(idle bool, queueChanges int64, keepAlive bool) bool {
	if r.inPass {
		return true
	}
	recent := time.Since(r.caughtUpAt) < idleEvery
	exhausted := idle && !r.caughtUpAt.IsZero() && r.changesAtPass == queueChanges
	if exhausted && (recent || !keepAlive) || !idle && recent {
		return false
	}
	if r.inPass, r.changesAtPass = true, -1; idle {
		r.changesAtPass = queueChanges
	}
	return true
}

// poll gives the next batch if it has been read. Otherwise it sends done when it has.
func (r *reader) poll(limit int, done loop.Wakeup) (batch seed.Batch, ok bool, err error) {
	if r.reading == nil {
		r.reading = make(chan error, 1)
		go func() {
			r.reading <- panics.Catch(func() (err error) {
				r.batch, err = r.source.Next(r.ctx, limit)
				return err
			})
			done.Send()
		}()
	}
	select {
	case err = <-r.reading:
		batch, r.batch, r.reading, r.unqueued = r.batch, seed.Batch{}, nil, true
		if batch.State == seed.CaughtUp {
			r.inPass, r.caughtUpAt = false, time.Now()
		}
		return batch, true, err
	default:
		return batch, false, nil
	}
}

// queued says that the last batch is in the store, with its position.
func (r *reader) queued(ctx context.Context, position []byte) error {
	if err := r.source.Queued(ctx); err != nil {
		return err
	}
	r.position, r.unqueued = position, false
	return nil
}

// close gives a read a moment to notice. One of standard input never does, and is left.
func (r *reader) close() {
	r.cancel()
	if r.reading != nil {
		select {
		case <-r.reading:
		case <-time.After(pollEvery):
			return
		}
	}
	_ = r.source.Close() // it was only read
}
