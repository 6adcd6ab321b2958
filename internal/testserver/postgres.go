package testserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// PostgresServer is a PostgreSQL whose superuser, postgres, needs no password. Other users do.
// CRAWLRUN_TEST_POSTGRES names another program than the installed postgres.
type PostgresServer struct {
	// Process is nil for the shared server, which no test may stop.
	*Process
	Port int
	// Folder holds the socket.
	Folder string

	databases atomic.Int64
}

var sharedPostgres struct {
	sync.Mutex
	server *PostgresServer
}

// postgresLaunch avoids root, as which PostgreSQL will not run. SIGQUIT is its crash: every
// process exits at once, and the next start replays the log. SIGKILL would reach only the first.
var postgresLaunch = launch{kill: syscall.SIGQUIT, unprivileged: true}

// Postgres returns the server that all of a package's tests share. It starts at
// the first call and ends with the test process.
func Postgres(t testing.TB) *PostgresServer {
	t.Helper()
	sharedPostgres.Lock()
	defer sharedPostgres.Unlock()
	if sharedPostgres.server == nil {
		program := postgresProgram(t)
		s, args := installPostgres(t, program)
		postgresLaunch.untilExit(t, s.ping, s.Folder, program, args)
		sharedPostgres.server = s
	}
	return sharedPostgres.server
}

// OwnPostgres starts a server for one test to Kill, Start or set up. args are further options, as in --timezone=UTC.
func OwnPostgres(t testing.TB, args ...string) *PostgresServer {
	t.Helper()
	program := postgresProgram(t)
	s, standard := installPostgres(t, program)
	t.Cleanup(func() { os.RemoveAll(s.Folder) })
	s.Process = postgresLaunch.start(t, s.ping, program, append(standard, args...)...)
	return s
}

// NewDatabase creates an empty database, and returns its URL.
func (s *PostgresServer) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	if err := s.exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return "postgres://postgres@" + s.Addr() + "/" + name
}

// Addr is the server's host and port.
func (s *PostgresServer) Addr() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

// WriteFile puts a file in the server's data folder, for only the server to read.
func (s *PostgresServer) WriteFile(t testing.TB, name string, content []byte) {
	t.Helper()
	path := filepath.Join(s.Folder, "data", name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	giveAway(t, path)
}

func (s *PostgresServer) ping() error { return s.exec("SELECT 1") }

func (s *PostgresServer) exec(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	conn, err := pgconn.Connect(ctx, fmt.Sprintf("host=%s port=%d user=postgres dbname=postgres", s.Folder, s.Port))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.Exec(ctx, statement).Close()
}

func postgresProgram(t testing.TB) string {
	t.Helper()
	// Debian keeps each version in a folder of its own, off the PATH.
	versions, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	slices.Reverse(versions)
	return serverProgram(t, "CRAWLRUN_TEST_POSTGRES", append([]string{"postgres"}, versions...)...)
}

// installPostgres makes a data folder, and returns the arguments with which program serves it on loopback.
func installPostgres(t testing.TB, program string) (*PostgresServer, []string) {
	t.Helper()
	// A socket's path must be short, and t.TempDir is closed to other users.
	dir, err := os.MkdirTemp("", "postgres")
	if err != nil {
		t.Fatal(err)
	}
	giveAway(t, dir)
	data := filepath.Join(dir, "data")
	install := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(program), "initdb"),
		"--pgdata="+data, "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	postgresLaunch.prepare(install)
	if output, err := install.CombinedOutput(); err != nil {
		os.RemoveAll(dir)
		t.Fatalf("%s: %v\n%s", install.Path, err, output)
	}
	s := &PostgresServer{Port: FreePort(t), Folder: dir}
	s.WriteFile(t, "pg_hba.conf", []byte("local all all trust\nhost all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"))
	// Without fsync, a commit still outlasts the server, if not the machine.
	return s, []string{"-D", data, "--listen-addresses=127.0.0.1", "--port=" + strconv.Itoa(s.Port), "--unix-socket-directories=" + dir,
		"--shared-buffers=64MB", "--fsync=off", "--password-encryption=scram-sha-256", "--log-min-error-statement=panic"}
}
