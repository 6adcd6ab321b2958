package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/lasting"
	"crawlrun/internal/report"
	"crawlrun/internal/runstate"
	"crawlrun/internal/store"
	"crawlrun/internal/store/sqlitestore"
	"crawlrun/schema"
)

// ErrNotRun says that an embedded store has yet to be made.
var ErrNotRun = errors.New("this spec has not been run here yet (if it was run with --redis or --state-dir, pass the same)")

// Store is a spec's store, and where it is.
type Store struct {
	store.Store
	Embedded bool
	// Name is the file or the Redis key, for messages.
	Name string
	// StateDir holds what stays on this machine: the embedded store, and the
	// checkpoints of files.
	StateDir string
	Shared   *Shared

	// alone says that no other store uses Shared, so Close ends it.
	alone bool
	// scratch is the folder of a trial's store.
	scratch string
	url     string
}

// OpenStore is Shared.OpenStore for a process that has only this spec.
func (p *Plan) OpenStore(ctx context.Context, stateDir string, create bool) (*Store, error) {
	shared := newLoneShared()
	s, err := shared.OpenStore(ctx, p, stateDir, create)
	if err != nil {
		shared.Close()
		return nil, err
	}
	s.alone = true
	return s, nil
}

// OpenStore opens a spec's store. An empty stateDir is the default one. An
// embedded store that is missing is made only with create.
func (sh *Shared) OpenStore(ctx context.Context, p *Plan, stateDir string, create bool) (_ *Store, err error) {
	if err := schema.CheckLocal(stateDir); err != nil {
		return nil, fmt.Errorf("--state-dir: %w", err)
	}
	spec := p.Spec
	s := &Store{Shared: sh, StateDir: cmp.Or(stateDir, filepath.Join(spec.Dir, ".crawlrun")), Embedded: !spec.Queue.Redis.IsSet()}
	if p.Trial {
		return s, s.openScratch(ctx, spec, stateDir == "")
	}
	if !s.Embedded {
		if s.url, err = spec.Queue.Redis.Get(); err != nil {
			return nil, err
		}
		s.Name = spec.Queue.Key
		s.Store, err = sh.redis.Open(ctx, s.url, spec.Queue.Key)
		return s, err
	}
	if create {
		if err := s.makeStateDir(stateDir == ""); err != nil {
			return nil, err
		}
	}
	s.Name = filepath.Join(s.StateDir, spec.Name+".db")
	s.Store, err = sqlitestore.Open(ctx, s.Name, sqlitestore.Options{Create: create, Memory: sh.Memory})
	if !create && errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotRun
	}
	return s, err
}

// openScratch makes the store of a trial, which Close deletes. Checkpoints still go
// to the state folder, so that it is known whose output a trial replaces.
func (s *Store) openScratch(ctx context.Context, spec *schema.Spec, isDefault bool) (err error) {
	s.url, _ = spec.Queue.Redis.Get() // only start.redis needs it, and says so if it is missing
	if err := s.makeStateDir(isDefault); err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp(s.StateDir, "trial-"); err != nil {
		return err
	}
	s.Embedded, s.Name = true, filepath.Join(s.scratch, spec.Name+".db")
	if s.Store, err = sqlitestore.Open(ctx, s.Name, sqlitestore.Options{Create: true}); err != nil {
		return errors.Join(err, os.RemoveAll(s.scratch))
	}
	return nil
}

// makeStateDir keeps a new folder private and out of git, since queued requests
// carry cookies. A run on Redis may have made the default one for its
// checkpoints, and that is kept out of git too. One that the user made is left as it is.
func (s *Store) makeStateDir(isDefault bool) error {
	ignore, proof := filepath.Join(s.StateDir, ".gitignore"), s.StateDir
	if isDefault {
		proof = ignore
	}
	if _, err := os.Stat(proof); err == nil {
		return nil
	}
	mkdir := os.MkdirAll
	if isDefault {
		// The spec's own folder may have been moved away for a moment, with the real store in it.
		mkdir = os.Mkdir
	}
	switch err := mkdir(s.StateDir, 0o700); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the folder %s is gone", filepath.Dir(s.StateDir))
	case err != nil && !errors.Is(err, fs.ErrExist):
		return err
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o600)
}

// Redis is a plain connection to the store's Redis, for keys that others write. The caller must not close it.
func (s *Store) Redis(ctx context.Context) (redis.UniversalClient, error) {
	if s.url == "" {
		return nil, errors.New("`start.redis` needs a Redis: set queue.redis, pass --redis, or set CRAWLRUN_REDIS")
	}
	return s.Shared.redis.Dial(ctx, s.url)
}

// HostBoard is where processes on the store's Redis share host limits. It is nil for an embedded store.
func (s *Store) HostBoard() store.HostBoard {
	if s.Embedded {
		return nil
	}
	return s.Shared.redis.HostBoard(s.url)
}

// Close leaves open what other stores share.
func (s *Store) Close() error {
	err := s.Store.Close()
	if s.scratch != "" {
		err = errors.Join(err, os.RemoveAll(s.scratch))
	}
	if s.alone {
		s.Shared.Close()
	}
	return err
}

// Note returns a note's value, or nil if there is none.
func (s *Store) Note(ctx context.Context, name string) ([]byte, error) {
	list, err := s.Notes(ctx, name)
	if err != nil || len(list) == 0 || list[0].Name != name {
		return nil, err
	}
	return list[0].Value, nil
}

// Lead is store.Store's, with a leader that settles the lasting marks of a run before it drops that run.
func (s *Store) Lead(ctx context.Context, lease time.Duration) (store.Leader, error) {
	leader, err := s.Store.Lead(ctx, lease)
	if err != nil {
		return nil, err
	}
	return lasting.Settling(leader), nil
}

// Reset deletes parts of the store once confirm agrees. It refuses while any
// process of the crawl is alive, and holds the lead so that none can start.
func (s *Store) Reset(ctx context.Context, parts store.Parts, confirm func(store.Snapshot) error) error {
	snap, err := s.unused(ctx)
	if err == nil {
		err = confirm(snap)
	}
	if err == nil {
		_, err = s.unused(ctx) // the answer may have taken a while
	}
	if err != nil {
		return err
	}
	leader, err := s.Lead(ctx, 30*time.Second)
	if err != nil {
		return err
	}
	if parts.Failed && !parts.Queue {
		err = s.noteDeleted(ctx, leader)
	}
	if err == nil {
		err = leader.Reset(ctx, parts)
	}
	if resigned := leader.Resign(ctx); !errors.Is(resigned, store.ErrNotLeader) {
		err = errors.Join(err, resigned)
	}
	return err
}

// noteDeleted keeps a run from passing merely because its failures are about to be deleted.
func (s *Store) noteDeleted(ctx context.Context, leader store.Leader) error {
	snap, err := s.Snapshot(ctx)
	if err != nil {
		return err
	}
	record, err := runstate.RecordOf(snap.Run)
	if err != nil || record.ID == "" || !snap.Run.Open && record.Verdict != runstate.NotPassed {
		return err
	}
	for failure, err := range report.Failures(ctx, s) {
		if err != nil {
			return err
		}
		if !failure.Permanent {
			record.Deleted++
		}
	}
	snap.Run.Data = record.Run(snap.Run.Spec).Data
	return leader.SetRun(ctx, snap.Run)
}

func (s *Store) unused(ctx context.Context) (store.Snapshot, error) {
	const advice = "stop it first, or, if it has just died, try again when its lease has run out"
	snap, err := s.Snapshot(ctx)
	if err == nil && snap.HasLeader {
		return snap, errors.New("this crawl is running: " + advice)
	}
	if err != nil || s.Embedded {
		return snap, err
	}
	processes, err := runstate.Processes(ctx, s)
	processes = slices.DeleteFunc(processes, func(p runstate.Process) bool { return p.Rest != nil })
	if err == nil && len(processes) > 0 {
		err = fmt.Errorf("a process of this crawl is running on %s (pid %d): %s", processes[0].Host, processes[0].PID, advice)
	}
	return snap, err
}
