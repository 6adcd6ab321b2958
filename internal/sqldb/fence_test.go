package sqldb

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"crawlrun/internal/testserver"
)

func TestTakeoverFencesOutTheEarlierCoordinator(t *testing.T) {
	testserver.EachDatabase(t, func(t *testing.T, url string) {
		db := open(t, url, Options{})
		run(t, db, "CREATE TABLE t (who TEXT)")
		write := func(f *Fence, who string) error {
			return f.Tx(t.Context(), func(tx *sql.Tx) error {
				_, err := tx.Exec("INSERT INTO t VALUES (?)", who)
				return err
			})
		}
		old, other := must(db.Fence(t.Context(), "shop")), must(db.Fence(t.Context(), "news"))
		next := must(open(t, url, Options{}).Fence(t.Context(), "shop"))
		if err := write(old, "old"); !errors.Is(err, ErrFenced) || Transient(err) {
			t.Errorf("the earlier coordinator got %v", err)
		}
		if err := errors.Join(write(next, "next"), write(other, "other")); err != nil {
			t.Fatal(err)
		}
		if rows := query(t, db, "SELECT who FROM t"); len(rows) != 2 {
			t.Errorf("stored %v", rows)
		}
	})
}

func TestPausedTransactionEndsWithItsLease(t *testing.T) {
	testserver.EachSQLServer(t, func(t *testing.T, kind testserver.SQLKind) { pauseTransaction(t, kind.Shared(t).NewDatabase(t)) })
}

func pauseTransaction(t *testing.T, url string) {
	t.Parallel()
	db, standby := open(t, url, Options{Lease: time.Second}), open(t, url, Options{})
	run(t, db, "CREATE TABLE t (n INT)")
	var takenOver bool
	pause := func(tx *sql.Tx) error {
		if _, err := tx.Exec("INSERT INTO t VALUES (1)"); err != nil {
			return err
		}
		// This waits for the epoch's row, so it returns only once the server has ended tx.
		_, err := standby.Fence(t.Context(), "shop")
		takenOver = err == nil
		return err
	}
	err := must(db.Fence(t.Context(), "shop")).Tx(t.Context(), pause)
	if !takenOver || !Transient(err) {
		t.Errorf("taken over: %v; the paused commit gave %v", takenOver, err)
	}
	if rows := query(t, standby, "SELECT n FROM t"); len(rows) != 0 {
		t.Errorf("stored %v", rows)
	}
}

func TestLockWaitIsTransient(t *testing.T) {
	testserver.EachDatabase(t, func(t *testing.T, url string) {
		db := open(t, url, Options{})
		run(t, db, "CREATE TABLE t (n INT PRIMARY KEY)")
		holder := must(db.Begin())
		run(t, holder, "INSERT INTO t VALUES (1)")
		waiter := must(db.Conn(t.Context()))
		defer waiter.Close()
		run(t, waiter, map[Dialect]string{SQLite: "PRAGMA busy_timeout = 0", MySQL: "SET innodb_lock_wait_timeout = 1", Postgres: "SET lock_timeout = 1"}[db.Dialect])
		if _, err := waiter.ExecContext(t.Context(), "INSERT INTO t VALUES (1)"); !Transient(err) || Refused(err) != nil {
			t.Errorf("got %v", err)
		}
		if err := holder.Rollback(); err != nil {
			t.Fatal(err)
		}
	})
}
