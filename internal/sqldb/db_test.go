package sqldb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, url string, opts Options) *DB {
	t.Helper()
	db, err := Open(t.Context(), url, "", opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func run(t *testing.T, q Querier, statement string, args ...any) {
	t.Helper()
	if _, err := q.ExecContext(t.Context(), statement, args...); err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
}

func query(t *testing.T, db *DB, statement string, args ...any) (all []map[string]any) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), statement, args...)
	if err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
	defer rows.Close()
	for scanner := must(db.Scanner(rows)); rows.Next(); {
		all = append(all, must(scanner.Row()))
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return all
}

func TestURLs(t *testing.T) {
	for url, want := range map[string]address{
		"mysql://u:p@ss/w?o#rd@db.test/shop":     {user: "u", passwords: []string{"p@ss/w?o#rd"}, host: "db.test:3306", database: "shop"},
		"mysql://u:100%sure@[::1]:3307/shop":     {user: "u", passwords: []string{"100%sure"}, host: "[::1]:3307", database: "shop"},
		"MySQL+pymysql://u:a%40b@h/shop/\r\n":    {user: "u", passwords: []string{"a@b", "a%40b"}, host: "h:3306", database: "shop"}, //nolint:gocritic // as read from a file
		"mariadb://u@/shop?socket=/run/s":        {user: "u", passwords: []string{""}, host: "localhost:3306", database: "shop", socket: "/run/s"},
		"mysql://u@h/s?ssl_mode=VERIFY_CA":       {user: "u", passwords: []string{""}, host: "h:3306", database: "s", sslMode: "verify-ca"},
		"mysql://u@h/s?tls=true&charset=utf8mb4": {user: "u", passwords: []string{""}, host: "h:3306", database: "s", sslMode: "verify-identity"},
	} {
		want.dialect = MySQL
		if got, err := parseURL(url); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", url, got, err)
		}
	}
	for url, want := range map[string]string{
		"oracle://u:hunter2@h/shop":           "not one that",
		"u:hunter2@tcp(h:3306)/shop":          "not one that",
		"mysql://u:hunter2@tcp(h:3306)/shop":  "host and port",
		"mysql://u:hunter2/shop":              "host and port",
		"mysql://u:hunter2@h":                 "no database",
		"mysql://h/shop":                      "no user",
		"mysql://u@h/shop?hunter2":            "option 1",
		"mysql://u:hunter2@h/shop?ssl-mode=x": "must be",
		"mysql://u:hunter2@h/shop?ssl-cert=x": "both",
		"sqlite:":                             "no file",
	} {
		if err := CheckURL(url); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q", url, err, want)
		}
	}
}

func TestConnecting(t *testing.T) {
	server := testserver.MySQL(t)
	url := server.NewDatabase(t)
	root, database := open(t, url, Options{}), filepath.Base(url)
	const password = "p@:/?#%41 word"
	for _, host := range []string{"localhost", "127.0.0.1"} {
		run(t, root, "CREATE USER ?@? IDENTIFIED BY ?", database, host, password)
		run(t, root, "GRANT ALL ON "+database+".* TO ?@?", database, host)
	}
	login := "mysql://" + database + ":" + password + "@"
	run(t, open(t, login+server.Addr()+"/"+database, Options{}), "DO 1")
	run(t, open(t, login+"/"+database+"?socket="+server.Socket, Options{}), "DO 1")

	text := filepath.Join(t.TempDir(), "notes.db")
	if err := os.WriteFile(text, []byte(strings.Repeat("plain text\n", 50)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		url, want string
		transient bool
	}{
		{"mysql://" + database + ":wrong word@" + server.Addr() + "/" + database, "check the user and password", false},
		{"mysql://root@" + server.Addr() + "/absent", `no database "absent"`, false},
		{login + server.Addr() + "/absent", "does not exist, or", false},
		{login + server.Addr() + "/" + database + "?ssl-mode=verify-identity", "cannot connect", false},
		{login + fmt.Sprintf("127.0.0.1:%d/shop", testserver.FreePort(t)), "check that the server is running", true},
		{"sqlite:" + text, "not a database", false},
	} {
		_, err := Open(t.Context(), c.url, "", Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), " word") || Transient(err) != c.transient {
			t.Errorf("%s gave %v (transient: %v), want %q", c.url, err, Transient(err), c.want)
		}
	}
}

func TestValuesAreExactBothWays(t *testing.T) {
	testserver.EachDatabase(t, func(t *testing.T, url string) {
		db := open(t, url, Options{})
		at := time.Date(2031, 5, 6, 7, 8, 9, 123456000, time.FixedZone("", -3*3600))
		values := []any{9007199254740993, must(value.ParseDecimal("12345678901234567.89")), 0.1, "it's \\ ?\x01 茶😀", value.DateOf(at), at, nil}
		if db.Dialect != Postgres {
			values[3] = "NUL: \x00" + values[3].(string)
		}
		var columns []value.Column
		for i, kind := range []string{"int", "decimal", "float", "string", "date", "datetime", ""} {
			columns = append(columns, value.Column{Name: fmt.Sprintf("c`\"? %d", i), Type: kind})
		}
		if err := db.Create(t.Context(), "select", columns, nil); err != nil {
			t.Fatal(err)
		}
		run(t, db, "INSERT INTO "+db.Quote("select")+" VALUES ("+Placeholders(len(values))+")", db.Args(values)...)
		row := query(t, db, "SELECT * FROM "+db.Quote("select"))[0]
		for i, want := range values {
			got, same := row[columns[i].Name], false
			switch want := want.(type) {
			case time.Time:
				same = want.Equal(got.(time.Time))
			case value.Decimal:
				same = strings.TrimRight(value.Text(got), "0") == want.String()
			default:
				same = got == want
			}
			if !same {
				t.Errorf("%s came back as %#v, want %#v", columns[i].Type, got, want)
			}
		}
	})
}

func TestMySQLTypesAreRead(t *testing.T) {
	db := open(t, testserver.MySQL(t).NewDatabase(t), Options{})
	run(t, db, "CREATE TABLE t (big BIGINT UNSIGNED, small TINYINT(1), f FLOAT, price DECIMAL(8,2), b BIT(1), y YEAR)")
	run(t, db, "INSERT INTO t VALUES (18446744073709551615, 2, 1.1, 1299, 1, 2031)")
	const want = `{"b":1,"big":18446744073709551615,"f":1.1,"price":1299.00,"small":2,"y":2031}`
	if got := value.Text(query(t, db, "SELECT * FROM t")[0]); got != want {
		t.Errorf("got %s", got)
	}
}

// The server's zone has summer time and no name that Go could look up, and its mode is lax.
func TestServerSettingsAndOutage(t *testing.T) {
	t.Setenv("TZ", "AAA-8BBB,M3.5.0,M10.5.0")
	server := testserver.OwnMySQL(t, "--sql-mode=", "--max-allowed-packet=1M")
	db := open(t, server.NewDatabase(t), Options{})
	run(t, db, "CREATE TABLE t (wall DATETIME, stamp TIMESTAMP NULL, short VARCHAR(3))")
	shift := time.Date(2031, 3, 29, 18, 0, 0, 0, time.UTC)
	for at, wall := range map[time.Time]string{shift.Add(-time.Second): "2031-03-30 01:59:59", shift: "2031-03-30 03:00:00"} {
		run(t, db, "INSERT INTO t (wall, stamp) VALUES (?, ?)", db.Arg(at), db.Arg(at))
		rows := query(t, db, "SELECT wall, CAST(wall AS CHAR) AS shown FROM t WHERE UNIX_TIMESTAMP(stamp) = ?", at.Unix())
		if len(rows) != 1 || rows[0]["shown"] != wall || !at.Equal(rows[0]["wall"].(time.Time)) {
			t.Errorf("%s was stored as %v, want %s", at, rows, wall)
		}
	}
	if now := query(t, db, "SELECT NOW(6) AS now")[0]["now"].(time.Time); must(db.Now(t.Context())).Sub(now).Abs() > 10*time.Minute {
		t.Errorf("NOW() was read as %s", now)
	}
	if db.MaxBytes != 1<<20-packetSlack {
		t.Errorf("MaxBytes is %d", db.MaxBytes)
	}
	if _, err := db.Exec("INSERT INTO t (short) VALUES ('abcdef')"); Refused(err) == nil || Transient(err) {
		t.Errorf("a long value gave %v", err)
	}
	if _, err := db.Exec("INSERT INTO absent VALUES (1)"); err == nil || Refused(err) != nil || Transient(err) {
		t.Errorf("a missing table gave %v", err)
	}

	server.Kill()
	if _, err := db.Exec("DO 1"); !Transient(err) {
		t.Errorf("an outage gave %v", err)
	}
	server.Start()
	run(t, db, "DO 1")
}

func TestTable(t *testing.T) {
	testserver.EachDatabase(t, func(t *testing.T, url string) {
		db := open(t, url, Options{})
		id := map[Dialect]string{SQLite: "INTEGER PRIMARY KEY", MySQL: "INT PRIMARY KEY AUTO_INCREMENT", Postgres: "SERIAL PRIMARY KEY"}[db.Dialect]
		run(t, db, "CREATE TABLE t (id "+id+", a INT NOT NULL, b INT NOT NULL DEFAULT 0, c INT, d INT GENERATED ALWAYS AS (a + 1) STORED, UNIQUE (a, b))")
		run(t, db, "CREATE INDEX plain ON t (c)")
		table := must(db.Table(t.Context(), "t"))
		if !table.Transactional || !table.IsUnique("ID") || !table.IsUnique("b", "a") || table.IsUnique("a") || table.IsUnique("c") {
			t.Errorf("got %+v", table)
		}
		var got []string
		for _, c := range table.Columns {
			got = append(got, fmt.Sprint(c.Name, " ", c.NotNull && !c.Filled, c.Generated))
		}
		if want := "id false false,a true false,b false false,c false false,d false true"; strings.Join(got, ",") != want {
			t.Errorf("columns are %q", got)
		}
		if _, err := db.Table(t.Context(), "absent"); !errors.Is(err, ErrNoTable) {
			t.Errorf("a missing table gave %v", err)
		}
	})
}
