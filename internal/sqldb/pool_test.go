package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

func newPools(t *testing.T, size int) *Pools {
	pools := &Pools{size: size}
	t.Cleanup(pools.Close)
	return pools
}

func (p *pool) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lent + len(p.idle)
}

// With one connection, any step that held it and asked for another would hang.
func TestManyUsersCreateAndWriteThroughFewConnections(t *testing.T) {
	testserver.EachDatabase(t, func(t *testing.T, url string) {
		for _, size := range []int{poolSize, 1} {
			const users = 30
			pools, table := newPools(t, size), fmt.Sprint("rows", size)
			var all sync.WaitGroup
			for i := range users {
				all.Go(func() {
					db := must(Open(t.Context(), url, "", Options{Pools: pools, Lease: time.Duration(20+i%3) * time.Second}))
					defer db.Close()
					err := db.Create(t.Context(), table, []value.Column{{Name: "id", Type: "int"}}, []string{"id"})
					var fence *Fence
					if err == nil {
						fence, err = db.Fence(t.Context(), fmt.Sprint("spec", i))
					}
					if err == nil {
						err = fence.Tx(UserSQL(t.Context()), func(tx *sql.Tx) error {
							_, err := tx.ExecContext(t.Context(), "INSERT INTO "+table+" VALUES (?)", i)
							return err
						})
					}
					if err != nil {
						t.Error(err)
					}
				})
			}
			all.Wait()
			db := open(t, url, Options{Pools: pools})
			if rows := query(t, db, "SELECT id FROM "+table); len(rows) != users || db.pool.count() > size {
				t.Errorf("%d rows were written, and %d connections are open", len(rows), db.pool.count())
			}
		}
	})
}

func sessionID(ctx context.Context, db *DB) (id int) {
	ask := map[Dialect]string{MySQL: "SELECT CONNECTION_ID()", Postgres: "SELECT pg_backend_pid()"}[db.Dialect]
	if err := db.QueryRowContext(ctx, ask).Scan(&id); err != nil {
		panic(err)
	}
	return id
}

func TestOnlySessionsThatRanNoUserSQLAreShared(t *testing.T) {
	testserver.EachSQLServer(t, func(t *testing.T, kind testserver.SQLKind) {
		url, opts, ctx := kind.Shared(t).NewDatabase(t), Options{Pools: newPools(t, 0)}, t.Context()
		closed := open(t, url, opts)
		first := sessionID(ctx, closed)
		closed.Close()
		a, b := open(t, url, opts), open(t, url, opts)
		if sessionID(ctx, a) != first || sessionID(ctx, b) != first {
			t.Fatal("a connection that was idle was not used again")
		}
		must(a.ExecContext(UserSQL(ctx), "CREATE TEMPORARY TABLE private (id int)"))
		if _, err := b.ExecContext(ctx, "DELETE FROM private"); err == nil {
			t.Error("another DB sees the temporary table")
		}
		run(t, a, "DELETE FROM private")
		if a.Close(); b.pool.count() != 1 {
			t.Errorf("%d connections are left, and only b's should be", b.pool.count())
		}
	})
}

func TestSlowUserSQLLeavesConnectionsForTheRest(t *testing.T) {
	testserver.EachDatabase(t, func(t *testing.T, url string) {
		db := open(t, url, Options{Pools: newPools(t, 2)})
		rows := must(db.QueryContext(UserSQL(t.Context()), "SELECT 1"))
		defer rows.Close()
		impatient, cancel := context.WithTimeout(UserSQL(t.Context()), 20*time.Millisecond)
		defer cancel()
		if _, err := db.ExecContext(impatient, "SELECT 1"); !Crowded(err) || rows.Err() != nil {
			t.Errorf("a second user's query gave %v", err)
		}
		run(t, db, "SELECT 1")
	})
}

func TestIdleConnectionsAreClosed(t *testing.T) {
	db := open(t, testserver.MySQL(t).NewDatabase(t), Options{Lease: 100 * time.Millisecond})
	if err := db.Transact(t.Context(), func(*sql.Tx) error { return nil }); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(20 * time.Second); db.pool.count() > 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the connection is still open")
		}
	}
}
