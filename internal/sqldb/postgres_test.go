package sqldb

import (
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

func TestPostgresURLs(t *testing.T) {
	for url, want := range map[string]address{
		"postgresql+psycopg://u@h/s?sslmode=verify-full&sslrootcert=ca.pem": {sslMode: "verify-identity", ca: "ca.pem"},
		"postgres://u@h/s?sslmode=require&channel_binding=require":          {sslMode: "required", channelBinding: "require"},
		"postgres://u@h/s?host=/run/postgresql&search_path=a,b":             {socket: "/run/postgresql", searchPath: "a,b"},
	} {
		want.dialect, want.user, want.passwords, want.host, want.database = Postgres, "u", []string{""}, "h:5432", "s"
		if got, err := parseURL(url); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", url, got, err)
		}
	}
	if CheckURL("mysql://u@h/s?search_path=a") == nil {
		t.Error("MySQL took a search_path")
	}
}

func TestConnectingToPostgres(t *testing.T) {
	server := testserver.Postgres(t)
	url := server.NewDatabase(t)
	root, name := open(t, url, Options{}), filepath.Base(url)
	const password = "p@:/?#%41 word"
	run(t, root, fmt.Sprintf("CREATE USER %[1]s PASSWORD '%[2]s'; CREATE USER %[1]s_crowd PASSWORD 'x' CONNECTION LIMIT 0", name, password))
	login, place := "postgres://"+name+":"+password+"@", server.Addr()+"/"+name
	if err := open(t, login+place, Options{}).Create(t.Context(), "t", []value.Column{{Name: "n"}}, nil); !Denied(err) {
		t.Errorf("a user with no rights got %v", err)
	}
	run(t, open(t, fmt.Sprintf("%s/%s?socket=%s/.s.PGSQL.%d", login, name, server.Folder, server.Port), Options{}), "SELECT 1")
	t.Setenv("PGPASSWORD", password)
	run(t, open(t, "postgres://"+name+"@"+place, Options{}), "SELECT 1")
	for _, c := range []struct {
		url, want string
		transient bool
	}{
		{"postgres://" + name + ":wrong word@" + place, "check the user and password", false},
		{login + server.Addr() + "/absent", `no database "absent"`, false},
		{login + place + "?sslmode=require", "cannot connect", false},
		{"postgres://" + name + "_crowd:x@" + place, "no connection to spare", true},
		{login + fmt.Sprintf("127.0.0.1:%d/shop", testserver.FreePort(t)), "check that the server is running", true},
		{login + testserver.NewRelay(t, fmt.Sprint("127.0.0.1:", testserver.FreePort(t))).Addr() + "/shop", "check that the server is running", true},
	} {
		_, err := Open(t.Context(), c.url, "", Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) || containsAny(err.Error(), " word", "\n") || Transient(err) != c.transient {
			t.Errorf("%s gave %v (transient: %v), want %q", c.url, err, Transient(err), c.want)
		}
	}
}

func TestPostgresTLSAndOutage(t *testing.T) {
	t.Parallel()
	// httptest's certificate is its own CA, and is for 127.0.0.1 but not localhost.
	web := httptest.NewTLSServer(nil)
	web.Close()
	pair, dir, server := web.TLS.Certificates[0], t.TempDir(), testserver.OwnPostgres(t)
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})
	if err := os.WriteFile(filepath.Join(dir, "ca.pem"), cert, 0o600); err != nil {
		t.Fatal(err)
	}
	byAddress := server.NewDatabase(t)
	db := open(t, byAddress, Options{})
	err := db.Transact(t.Context(), func(*sql.Tx) error { server.Kill(); return nil })
	if _, later := db.Exec("SELECT 1"); !Transient(err) || !Transient(later) {
		t.Errorf("an outage gave %v, then %v", err, later)
	}
	server.WriteFile(t, "server.crt", cert)
	server.WriteFile(t, "server.key", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))}))
	server.WriteFile(t, "postgresql.auto.conf", []byte("ssl = on\n"))
	server.WriteFile(t, "pg_hba.conf", []byte("local all all trust\nhostssl all all 127.0.0.1/32 trust\n"))
	server.Start()
	run(t, db, "SELECT 1")
	byName := strings.Replace(byAddress, "127.0.0.1", "localhost", 1)
	for url, connects := range map[string]bool{
		byAddress + "?sslmode=require":                   true,
		byAddress + "?sslrootcert=ca.pem":                true,
		byName + "?sslrootcert=ca.pem&sslmode=verify-ca": true,
		byName + "?sslrootcert=ca.pem":                   false,
		byAddress + "?sslmode=verify-full":               false,
		byAddress + "?sslmode=disable":                   false,
	} {
		db, err := Open(t.Context(), url, dir, Options{})
		if err == nil {
			db.Close()
		}
		if (err == nil) != connects || Transient(err) {
			t.Errorf("%s gave %v", url, err)
		}
	}
}

// inBerlin gives a database whose settings are all awkward.
func inBerlin(t *testing.T) *DB {
	url := testserver.Postgres(t).NewDatabase(t)
	root := open(t, url, Options{})
	for _, setting := range []string{
		"timezone = 'Europe/Berlin'", "DateStyle = 'German'", "standard_conforming_strings = off", "extra_float_digits = -9",
		"array_nulls = off", "bytea_output = escape", "quote_all_identifiers = on", "client_encoding = SJIS",
	} {
		run(t, root, "ALTER DATABASE "+filepath.Base(url)+" SET "+setting)
	}
	return open(t, url, Options{})
}

func TestPostgresRoundsNothingAway(t *testing.T) {
	db := inBerlin(t)
	run(t, db, "CREATE DOMAIN price AS NUMERIC(6,2); CREATE TYPE mood AS ENUM ('1')")
	back := time.Date(2025, 10, 26, 1, 0, 0, 0, time.UTC)
	checkFit(t, db, []fitCase{
		{"INT", number("1.5"), ""},
		{"INT", 1.5, ""},
		{"INT", "12 kg", ""},
		{"INT", number("12.00"), "12"},
		{"INT", true, "1"},
		{"INT", []any{1}, ""},
		{"SMALLINT", -40000, ""},
		{"BOOLEAN", 1, "true"},
		{"BOOLEAN", number("1.5"), ""},
		{"NUMERIC", number("-12345678901234567890.1234567890123456789010"), "-12345678901234567890.1234567890123456789010"},
		{"NUMERIC(6)", 0.5, ""},
		{"NUMERIC(6,2)", number("1.500"), "1.50"},
		{"price", number("1.005"), ""},
		{"MONEY", number("12.5"), "$12.50"},
		{"MONEY", number("12.505"), ""},
		{"mood", 1, "1"},
		{"FLOAT8", 9007199254740993, ""},
		{"FLOAT8", math.Pi, "3.141592653589793"},
		{"REAL", number("1299.99"), "1299.99"},
		{"REAL", 16777217, ""},
		{"VARCHAR(3)", "abc  ", ""},
		{"CHAR(5)", "茶茶茶", "茶茶茶"},
		{"TEXT", "NULL", "NULL"},
		{"TEXT", ` "a",{\'} `, ` "a",{\'} `},
		{"TEXT", "a\x00b", ""},
		{"TEXT", "a\xffb", ""},
		{"BYTEA", "\\x41\x00", "\\x41\x00"},
		{"DATE", "03/04/2025", ""},
		{"DATE", "today", ""},
		{"DATE", 20250304, ""},
		{"DATE", value.DateOf(back), "2025-10-26"},
		{"JSONB", []any{number("0.12345678901234567890123")}, "[0.12345678901234567890123]"},
		{"JSONB", "plain", `"plain"`},
		{"JSONB", []any{"\x00"}, ""},
		{"TIMESTAMPTZ PRIMARY KEY", back.Add(-time.Hour), "2025-10-26T02:00:00+02:00"},
		{"TIMESTAMPTZ PRIMARY KEY", back, "2025-10-26T02:00:00+01:00"},
		{"TIMESTAMPTZ", time.Date(2025, 7, 1, 23, 30, 0, 0, value.NoZone), "2025-07-01T23:30:00+02:00"},
		{"TIMESTAMPTZ", time.Date(2025, 3, 30, 2, 30, 0, 0, value.NoZone), ""},
		{"TIMESTAMPTZ(0)", time.Date(2025, 7, 1, 21, 59, 59, 6e8, time.UTC), "2025-07-01T23:59:59+02:00"},
		{"TIMESTAMP", time.Date(2025, 7, 1, 21, 30, 0, 0, time.UTC), "2025-07-01T23:30:00+02:00"},
		{"TIMESTAMP", "2025-07-01 21:30:00+09", ""},
		{"TIMESTAMP PRIMARY KEY", back, "2025-10-26T02:00:00.000001+01:00"},
		{"TIMESTAMP(0) PRIMARY KEY", back, ""},
	})
}

func TestPostgresValuesStayValues(t *testing.T) {
	db := inBerlin(t)
	parts := []string{"'", `\`, `"`, "?", "$$", "$1", "--", "/*", "*/", "\n", ";", "E'", "茶", ")"}
	before := []string{`'?'`, `'\'`, `E'\'?'`, "E'a'\n'\\'?\\''", `$$'?$$`, `$a$ $$ ? $a$`, `1 AS "?'"`, `1 AS a$b$`, "1 -- ?'\n", `1 /* /* ? */ '? */`, db.Verbatim(`'{}'::jsonb ? '?'`)}
	random := rand.New(rand.NewPCG(1, 5))
	for range 500 {
		var text string
		for range random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		statement := "SELECT " + before[random.IntN(len(before))] + ", ? AS text, 1-?::int AS n"
		if row := query(t, db, statement, text, -2)[0]; row["text"] != text || row["n"] != 3 {
			t.Fatalf("%s with %q gave %v", statement, text, row)
		}
	}
	if _, err := db.Exec("SELECT $$ ? $$", "x"); !errors.Is(err, errPlaceholders) {
		t.Errorf("a placeholder in quotes gave %v", err)
	}
}

func TestPostgresArraysKeepNullsAndExplainRefusals(t *testing.T) {
	db := inBerlin(t)
	run(t, db, "CREATE TABLE t (note TEXT, tags JSONB)")
	table := must(db.Table(t.Context(), "t"))
	if got := table.Columns[0].Type; got != "text" {
		t.Errorf("the type is %s", got)
	}
	var refusals []string
	upsert, rows := db.Upsert("t", []string{"note", "tags"}, nil, nil).Tune(table.Columns), [][]any{{nil, nil}, {"NULL", nil}, {"x", `["\u0000"]`}}
	if err := db.Transact(t.Context(), func(tx *sql.Tx) error {
		return upsert.Write(t.Context(), tx, rows, func(_ int, why *Refusal) { refusals = append(refusals, why.Error()) })
	}); err != nil || len(refusals) != 1 || !strings.Contains(refusals[0], `\u0000 cannot be`) {
		t.Errorf("got %q, %v", refusals, err)
	}
	if got := query(t, db, "SELECT note FROM t ORDER BY 1"); len(got) != 2 || got[0]["note"] != "NULL" || got[1]["note"] != nil {
		t.Errorf("the table holds %v", got)
	}
}

func TestManyCreateOnePostgresTable(t *testing.T) {
	db := open(t, testserver.Postgres(t).NewDatabase(t), Options{})
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if _, err := db.Fence(t.Context(), fmt.Sprint(i)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

// freezingRelay leads to a server. In each connection, it passes only the first megabyte either way.
func freezingRelay(t *testing.T, target string) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	pass := func(to, from net.Conn) {
		_, _ = io.CopyN(to, from, 1<<20)
		<-t.Context().Done()
		to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server := must(net.Dial("tcp", target))
			go pass(client, server)
			go pass(server, client)
		}
	}()
	return listener.Addr().String()
}

func TestAClientThatFreezesMidStatementLosesItsLocks(t *testing.T) {
	for way, arg := range map[string]string{"sending": strings.Repeat("x", 2<<20), "receiving": "x"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			server := testserver.Postgres(t)
			url := server.NewDatabase(t)
			db := open(t, strings.Replace(url, server.Addr(), freezingRelay(t, server.Addr()), 1), Options{Lease: time.Second})
			fence, locked := must(db.Fence(t.Context(), "shop")), make(chan struct{})
			go fence.Tx(t.Context(), func(tx *sql.Tx) error { //nolint:errcheck // it is frozen until the test ends
				close(locked)
				_, err := tx.ExecContext(t.Context(), "SELECT ?, repeat('y', 1000) FROM generate_series(1, 50000)", arg)
				return err
			})
			<-locked
			if _, err := open(t, url, Options{}).Fence(t.Context(), "shop"); err != nil {
				t.Fatal(err)
			}
		})
	}
}
