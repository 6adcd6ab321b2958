package sqldb

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

func TestReadsFollowASwitchover(t *testing.T) {
	t.Parallel()
	testserver.EachSQLServer(t, switchOver)
}

func switchOver(t *testing.T, kind testserver.SQLKind) {
	old, promoted := kind.Own(t), kind.Own(t)
	admin := map[testserver.SQLServer]*DB{}
	var url string
	for _, s := range []testserver.SQLServer{old, promoted} {
		url = s.NewDatabase(t)
		admin[s] = open(t, url, Options{OnlyReads: true})
		must(admin[s].Fence(t.Context(), "crawl"))
		run(t, admin[s], "CREATE TABLE here AS SELECT ? AS addr", s.Addr())
	}
	relay := testserver.NewRelay(t, old.Addr())
	url = strings.Replace(url, promoted.Addr(), relay.Addr(), 1)
	db := open(t, url, Options{})
	readsFrom := func(s testserver.SQLServer) {
		t.Helper()
		if got := query(t, db, "SELECT addr FROM here")[0]["addr"]; got != s.Addr() {
			t.Fatalf("read from %v, want %s", got, s.Addr())
		}
	}
	readsFrom(old)

	// The old server stays writable, and only the connection that writes is new.
	relay.SwitchTo(promoted.Addr())
	fence := must(db.Fence(t.Context(), "crawl"))
	readsFrom(promoted)

	// The primary is demoted before the address moves. Root could still write there.
	if db.Dialect == Postgres {
		promoted.Kill()
		promoted.(*testserver.PostgresServer).WriteFile(t, "standby.signal", nil)
		promoted.Start()
	} else {
		run(t, admin[promoted], "SET GLOBAL read_only = 1")
	}
	_, opening := Open(t.Context(), url, "", Options{})
	_, reading := db.Now(t.Context())
	for _, err := range []error{opening, reading, fence.Tx(t.Context(), func(*sql.Tx) error { return nil })} {
		if !Transient(err) || !strings.Contains(err.Error(), "read-only") {
			t.Errorf("a read-only server gave %v", err)
		}
	}
	run(t, admin[promoted], "SELECT 1")
	relay.SwitchTo(old.Addr())
	readsFrom(old)
}

func TestATableWithNoKeyWhereTheServerRequiresOne(t *testing.T) {
	t.Parallel()
	db := open(t, testserver.OwnMySQL(t, "--loose-sql-require-primary-key=ON", "--loose-innodb-force-primary-key=ON").NewDatabase(t), Options{})
	if err := db.Create(t.Context(), "t", []value.Column{{Name: "n", Type: "int"}}, nil); err != nil {
		t.Fatal(err)
	}
	run(t, db, "INSERT INTO t VALUES (7), (7)")
	if rows := query(t, db, "SELECT * FROM t"); len(rows) != 2 || value.Text(rows[1]) != `{"n":7}` {
		t.Errorf("got %v", rows)
	}
	for _, c := range must(db.Table(t.Context(), "t")).Columns {
		if c.NotNull && !c.Filled {
			t.Errorf("a sink would have to fill %s", c.Name)
		}
	}
}

func TestTimesAsKeysInAZoneWithSummerTime(t *testing.T) {
	db := open(t, testserver.MySQL(t).NewDatabase(t), Options{})
	db.Zone = probed(must(time.LoadLocation("Europe/Berlin")))
	run(t, db, "CREATE TABLE t (fine DATETIME(6) PRIMARY KEY, text VARCHAR(40) UNIQUE, coarse DATETIME UNIQUE, plain DATETIME)")
	columns := must(db.Table(t.Context(), "t")).Columns
	back := time.Date(2025, 10, 26, 1, 0, 0, 0, time.UTC)
	for at, want := range map[time.Time]string{
		back.Add(-time.Hour):       "02:00:00 02:00:00 02:00:00 02:00:00",
		back.Add(-time.Second / 4): "02:59:59.75 02:59:59.75 02:59:59 02:59:59",
		back:                       "02:00:00.000001 02:00:00.000001 refused 02:00:00",
		back.Add(59 * time.Minute): "02:59:00.000001 02:59:00.000001 refused 02:59:00",
		back.Add(time.Hour):        "03:00:00 03:00:00 03:00:00 03:00:00",
		back.In(value.NoZone):      "01:00:00 01:00:00 01:00:00 01:00:00",
	} {
		var got []string
		for _, c := range columns {
			arg, err := db.Fit(c, at)
			if Refused(err) != nil {
				arg = "refused"
			}
			got = append(got, strings.TrimPrefix(value.Text(arg), "2025-10-26 "))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is written as %q, want %s", at, got, want)
		}
	}
}

func TestFractionsOfASecondAreCutNotRounded(t *testing.T) {
	db := open(t, testserver.MySQL(t).NewDatabase(t), Options{})
	db.Zone = ZoneOf(time.UTC)
	checkFit(t, db, []fitCase{
		{"DATETIME", time.Date(2031, 5, 6, 23, 59, 59, 6e8, time.UTC), "2031-05-06T23:59:59Z"},
		{"DATETIME(2)", "2031-05-06 23:59:59.999", "2031-05-06T23:59:59.99Z"},
	})
}
