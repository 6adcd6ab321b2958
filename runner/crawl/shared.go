package crawl

import (
	"context"
	"errors"

	"crawlrun/internal/fetch"
	"crawlrun/internal/hostgate"
	"crawlrun/internal/memory"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/store/redisstore"
)

// Shared is what the crawls of one process have in common. A crawl gets it from
// the Store that OpenStore gave. It is safe for concurrent use.
type Shared struct {
	// Memory is the room for pages in flight, and for each crawl's own caches.
	Memory *memory.Budget
	// Hosts keeps all the crawls together within each host's limits. It is nil for a
	// lone crawl, whose store does that.
	Hosts *hostgate.Gate
	Fetch *fetch.Shared
	SQL   *sqldb.Pools

	redis redisstore.Clients
}

// NewShared connects to nothing, and starts nothing, until a crawl needs it.
func NewShared() *Shared {
	sh := newLoneShared()
	sh.Hosts = hostgate.New()
	sh.Memory.BoundFetches(fetch.MostOpen())
	return sh
}

func newLoneShared() *Shared {
	return &Shared{Memory: memory.NewBudget(memory.Limit()), Fetch: fetch.NewShared(), SQL: new(sqldb.Pools)}
}

// Close ends Chromium and the connections. Call it after closing the stores.
func (sh *Shared) Close() {
	sh.Hosts.Close()
	sh.Fetch.Close()
	sh.SQL.Close()
	sh.redis.Close()
}

// OpenDatabase connects to a spec's own database.
func (sh *Shared) OpenDatabase(ctx context.Context, p *Plan) (*sqldb.DB, error) {
	return sh.openDatabase(ctx, p, false)
}

// ReadDatabase is OpenDatabase for one who writes nothing, so that a replica will do.
func (sh *Shared) ReadDatabase(ctx context.Context, p *Plan) (*sqldb.DB, error) {
	return sh.openDatabase(ctx, p, true)
}

func (sh *Shared) openDatabase(ctx context.Context, p *Plan, onlyReads bool) (*sqldb.DB, error) {
	setting := p.Spec.Database
	if !setting.IsSet() {
		return nil, errors.New("this spec needs a database: set `database` in it, pass --database, or set CRAWLRUN_DATABASE (postgres://user:password@host/db, mysql://user:password@host/db or sqlite:FILE)")
	}
	url, err := setting.Get()
	if err != nil {
		return nil, err
	}
	return sqldb.Open(ctx, url, p.Spec.DirOf(setting.Pos), sqldb.Options{Lease: p.Spec.Queue.Lease, OnlyReads: onlyReads, Existing: p.Trial, Pools: sh.SQL})
}
