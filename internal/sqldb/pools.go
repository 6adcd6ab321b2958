package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"
)

// settingsLast is how long what a server said of itself, such as its zone, serves those who open it again.
const settingsLast = time.Minute

// Pools holds the connections of a process: one pool for each server, whatever the
// users and databases on it. The zero value is ready, and it is safe for concurrent use.
//
// Whoever holds a connection, in a transaction or in rows that are still open,
// must not ask for another: all the others may be doing the same.
type Pools struct {
	// size, if not zero, replaces poolSize.
	size int

	mu      sync.Mutex
	pools   map[string]*pool
	targets map[string]*target
}

// A target is one way into a server: a user, a database and their options.
type target struct {
	key     string
	pool    *pool
	primary primary

	// opening admits one at a time, so that many who open at once ask the server for its settings once.
	opening chan struct{}
	// known has no connections. It was read at asked.
	known *DB
	asked time.Time
	// failure is the error of the last try, which ended at failed.
	failure error
	failed  time.Time
}

// Close ends the connections that no DB is using.
func (p *Pools) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pool := range p.pools {
		pool.closeIdle(anyConn)
	}
}

func (p *Pools) target(at address, baseDir string, onlyReads bool) *target {
	server := cmp.Or(at.socket, at.host)
	if at.path != "" {
		server, _ = filepath.Abs(resolve(baseDir, at.path)) // open reports the error
	}
	files := []string{at.socket, at.ca, at.cert, at.key}
	for i, file := range files {
		if file != "" {
			files[i] = resolve(baseDir, file)
		}
	}
	key := fmt.Sprintf("%#v %q %q %t", at, server, files, onlyReads)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pools == nil {
		p.pools, p.targets = map[string]*pool{}, map[string]*target{}
	}
	if p.pools[server] == nil {
		p.pools[server] = newPool(cmp.Or(p.size, poolSize))
	}
	if p.targets[key] == nil {
		p.targets[key] = &target{key: key, pool: p.pools[server], primary: primary{replicaWillDo: onlyReads}, opening: make(chan struct{}, 1)}
	}
	return p.targets[key]
}

// open makes no new connection if the settings are known, and one of this kind is idle.
func (t *target) open(ctx context.Context, at address, baseDir string, opts Options) (*DB, error) {
	db, fresh, err := t.settings(ctx, at, baseDir, opts)
	if err != nil {
		return nil, err
	}
	plain, fenced, err := db.sessions(opts.Lease)
	if err != nil {
		return nil, err
	}
	plain.key, fenced.key = t.key, t.key+opts.Lease.String()
	db.pool, db.DB, db.fenced = t.pool, t.pool.open(plain), t.pool.open(fenced)
	if !fresh {
		ctx, cancel := context.WithTimeout(ctx, connectLimit)
		defer cancel()
		if err := db.PingContext(ctx); err != nil {
			return nil, errors.Join(explainOutage(db, err), db.Close())
		}
	}
	return db, nil
}

// settings gives a DB that has no connections yet. fresh says that the server has just answered.
func (t *target) settings(ctx context.Context, at address, baseDir string, opts Options) (_ *DB, fresh bool, err error) {
	began := time.Now()
	select {
	case t.opening <- struct{}{}:
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	defer func() { <-t.opening }()
	isFile := at.path != "" // it may have been created or deleted since
	if !isFile && t.failed.After(began) {
		return nil, false, t.failure // or each in the line would wait out a timeout in turn
	}
	if fresh = isFile || time.Since(t.asked) > settingsLast; fresh {
		known, err := at.dialect.open(ctx, t, at, baseDir, opts)
		if err != nil {
			if ctx.Err() == nil {
				t.failure, t.failed = err, time.Now()
			}
			return nil, false, err
		}
		t.known, t.asked = known, time.Now()
	}
	return new(*t.known), fresh, nil
}
