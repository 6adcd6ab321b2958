package runner

import (
	"bytes"
	"context"
	"sync"

	"crawlrun/internal/seed"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// A sourceSet is the open start sources of one run. They outlast a term, since
// standard input cannot be read twice, and so have their own connection.
type sourceSet struct {
	*process
	run string
	// step is the last seeding step that is known to have been stored.
	step    int64
	readers map[int]*reader

	mu sync.Mutex
	db *sqldb.DB
}

// keep closes the readers that do not stand where the store says. After a
// rollback that is all of them: a repeating query has no position to tell by.
func (s *sourceSet) keep(run string, step int64, places []place) {
	for entry, r := range s.readers {
		if run != s.run || step < s.step || r.unqueued || !bytes.Equal(r.position, places[entry].Position) {
			r.close()
			delete(s.readers, entry)
		}
	}
	s.run, s.step = run, step
}

func (s *sourceSet) close() {
	s.keep("", 0, nil)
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

func (s *sourceSet) reader(ctx context.Context, entry int, position []byte, run value.Run) (*reader, error) {
	if r := s.readers[entry]; r != nil {
		return r, nil
	}
	r := &reader{position: position}
	r.ctx, r.cancel = context.WithCancel(context.WithoutCancel(ctx))
	var err error
	if r.source, err = s.plan.Sources.Open(r.ctx, entry, position, s.options(entry, run)); err != nil {
		r.cancel()
		return nil, err
	}
	s.readers[entry] = r
	return r, nil
}

func (s *sourceSet) options(entry int, run value.Run) seed.Options {
	return seed.Options{
		Run: run, Stdin: s.opts.Stdin, SpoolDir: s.store.StateDir, Columns: s.plan.columnsOf(entry),
		DB: s.database, Redis: s.store.client,
		Fetch: func(ctx context.Context, url string) (*web.Response, error) {
			return s.fetchSitemap(ctx, entry, url, run)
		},
	}
}

func (s *sourceSet) database(ctx context.Context) (_ *sqldb.DB, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		s.db, err = s.plan.openDatabase(ctx)
	}
	return s.db, err
}
