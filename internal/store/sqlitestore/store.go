// Package sqlitestore is the embedded store: one SQLite file in WAL mode.
//
// Invariants:
//   - Each call is one transaction, and nothing is remembered between calls, so
//     any process that opens the file sees the current state.
//   - A worker's turn is not synced to disk. The coordinator's writes, and its reads of the
//     outbox, are. So after a power cut, the sinks never hold a page that the store has forgotten.
//   - A turn reaches requests and hosts by index, a bounded number at a time.
package sqlitestore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"crawlrun/internal/memory"
	"crawlrun/internal/store"
)

const applicationID = 0x6372776c // "crwl"

// Options says how to open a store.
type Options struct {
	// Create makes the store, and its folder, if it is missing.
	Create bool
	// Memory, if set, shrinks the store's cache while other crawls are running.
	Memory *memory.Budget
}

type sqliteStore struct {
	path   string
	clock  func() time.Time
	leader atomic.Pointer[leader]

	mu     sync.Mutex
	conn   *conn // nil once closed
	memory *memory.Budget
	// cacheKB is the size that the connection's cache has been given.
	cacheKB int
}

// Open opens the store at path, in a folder that exists. Without Create, a missing one wraps fs.ErrNotExist.
func Open(ctx context.Context, path string, options Options) (store.Store, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	s := &sqliteStore{path: path, clock: time.Now, memory: options.Memory}
	if options.Create {
		err = create(path)
	} else {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	if s.conn, err = connect(path); err != nil {
		return nil, s.explain(err)
	}
	if err := prepare(s.conn, options.Create); err != nil {
		return nil, errors.Join(s.explain(err), s.conn.close())
	}
	return s, nil
}

// create makes the file private, since it will hold cookies and logins.
func create(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

// sizeCache is called between transactions.
func (s *sqliteStore) sizeCache() {
	// The driver's allocator rounds each cached page up to twice its size, so this takes 48 MB.
	const wholeKB = 24000
	if size := s.memory.Portion(wholeKB); size != s.cacheKB {
		s.cacheKB = size
		s.conn.exec(fmt.Sprintf("PRAGMA cache_size = -%d", size))
	}
}

func prepare(c *conn, create bool) error {
	// Each new mark changes a random page of its index. A long log, of 120 MB, lets one
	// checkpoint write many changes to a page, which keeps a large crawl as quick as a small one.
	c.exec(`PRAGMA busy_timeout = 10000; PRAGMA synchronous = NORMAL;
		PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 30000; PRAGMA journal_size_limit = 134217728`)
	if isEmpty(c) {
		if !create {
			return fs.ErrNotExist
		}
		useWAL(c)
		c.exec(`BEGIN IMMEDIATE`)
		if isEmpty(c) {
			c.exec(fmt.Sprintf("PRAGMA application_id = %d", applicationID))
			migrate(c)
		}
		c.exec(`COMMIT`)
	}
	application, version := c.number(`PRAGMA application_id`), c.number(`PRAGMA user_version`)
	switch {
	case c.err != nil:
		return c.err
	case application != applicationID:
		return errors.New("this database is not a crawlrun store; move it, or choose another --state-dir")
	case version < 1 || version > format:
		return fmt.Errorf("it has format %d, and this crawlrun reads format %d; use the newer crawlrun that wrote it", version, format)
	}
	return nil
}

// useWAL switches to WAL mode, and retries while another process is creating the store,
// because SQLite does not apply busy_timeout to this change.
func useWAL(c *conn) {
	for deadline := time.Now().Add(10 * time.Second); c.err == nil; time.Sleep(time.Millisecond) {
		c.exec(`PRAGMA journal_mode = WAL`)
		if fault, ok := errors.AsType[*sqlite.Error](c.err); !ok || fault.Code()&0xff != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return
		}
		c.err = nil
	}
}

func isEmpty(c *conn) bool {
	return c.number(`SELECT count(*) FROM sqlite_schema`) == 0 && c.err == nil
}

func (s *sqliteStore) Close() error {
	var err error
	if l := s.leader.Load(); l != nil {
		err = l.release()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		err = errors.Join(err, s.explain(s.conn.close()))
		s.conn = nil
	}
	return err
}

// sync makes every commit so far durable, without blocking the next. Closing a descriptor drops
// the process's POSIX locks on that file, but SQLite holds none on the log, so this is safe.
func (s *sqliteStore) sync() error {
	log, err := os.OpenFile(s.path+"-wal", os.O_WRONLY, 0)
	if err != nil {
		return s.explain(err)
	}
	defer log.Close()
	return s.explain(log.Sync())
}

// explain names the file, and says what a fault of SQLite's means for the user.
func (s *sqliteStore) explain(err error) error {
	if err == nil || errors.Is(err, store.ErrNotLeader) {
		return err
	}
	if fault, ok := errors.AsType[*sqlite.Error](err); ok {
		switch fault.Code() & 0xff {
		case sqlite3.SQLITE_BUSY:
			return fmt.Errorf("%w: another program has locked %s", store.ErrUnavailable, s.path)
		case sqlite3.SQLITE_TOOBIG:
			return fmt.Errorf("%w: SQLite takes 950 MB at once", store.ErrTooLarge)
		case sqlite3.SQLITE_FULL:
			return fmt.Errorf("store %s: the disk is full; free some space and run again to resume", s.path)
		case sqlite3.SQLITE_IOERR:
			return fmt.Errorf("store %s: %w; check that the disk is not full, and that no quota or file size limit is reached", s.path, err)
		case sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT:
			return fmt.Errorf("store %s: the file is damaged, or is not a crawlrun store; move it away to start afresh", s.path)
		}
	}
	return fmt.Errorf("store %s: %w", s.path, err)
}
