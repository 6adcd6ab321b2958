package testserver

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// MySQLServer is a MariaDB or MySQL whose root has no password.
// CRAWLRUN_TEST_MYSQLD names another program than the installed mariadbd.
type MySQLServer struct {
	// Process is nil for the shared server, which no test may stop.
	*Process
	Port   int
	Socket string
	// Is57 says that it is MySQL 5.7, which ignores CHECK, and trailing spaces in keys.
	Is57 bool

	databases atomic.Int64
}

var sharedMySQL struct {
	sync.Mutex
	server *MySQLServer
}

// MySQL returns the server that all of a package's tests share. It starts at
// the first call and ends with the test process.
func MySQL(t testing.TB) *MySQLServer {
	t.Helper()
	sharedMySQL.Lock()
	defer sharedMySQL.Unlock()
	if sharedMySQL.server != nil {
		return sharedMySQL.server
	}
	program := mysqlProgram(t)
	dir, err := os.MkdirTemp("", "mysql")
	if err != nil {
		t.Fatal(err)
	}
	s, args := installMySQL(t, program, dir)
	plainLaunch.untilExit(t, s.ping, dir, program, append(args, "--innodb-flush-log-at-trx-commit=2"))
	sharedMySQL.server = s
	return s
}

// OwnMySQL starts a server for one test to Kill, Start or set up. args are further options.
func OwnMySQL(t testing.TB, args ...string) *MySQLServer {
	t.Helper()
	program := mysqlProgram(t)
	// A socket's path must be short, and t.TempDir holds the test's name.
	dir, err := os.MkdirTemp("", "mysql")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s, standard := installMySQL(t, program, dir)
	s.Process = plainLaunch.start(t, s.ping, program, append(standard, args...)...)
	return s
}

// NewDatabase creates an empty database, and returns its URL.
func (s *MySQLServer) NewDatabase(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	if err := s.exec("CREATE DATABASE " + name + " CHARACTER SET utf8mb4"); err != nil {
		t.Fatal(err)
	}
	return "mysql://root@" + s.Addr() + "/" + name
}

// Addr is the server's host and port.
func (s *MySQLServer) Addr() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

func (s *MySQLServer) ping() error { return s.exec("DO 1") }

func (s *MySQLServer) exec(statement string) error {
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.Logger = "root", "unix", s.Socket, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	_, err = db.ExecContext(ctx, statement)
	return err
}

func mysqlProgram(t testing.TB) string {
	t.Helper()
	return serverProgram(t, "CRAWLRUN_TEST_MYSQLD", "mariadbd", "/usr/sbin/mariadbd", "mysqld")
}

// installMySQL is InstallMySQL for a small server.
func installMySQL(t testing.TB, program, dir string) (*MySQLServer, []string) {
	t.Helper()
	s, args, err := InstallMySQL(t.Context(), program, dir,
		"--innodb-buffer-pool-size=64M", "--loose-innodb-log-file-size=16M", "--loose-innodb-redo-log-capacity=16M", "--performance-schema=OFF", "--skip-log-bin")
	if errors.Is(err, exec.ErrNotFound) {
		Program(t, mariaDBInstaller)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s, args
}

const mariaDBInstaller = "mariadb-install-db"

// InstallMySQL makes a data folder in dir, and returns the arguments with which
// program serves it on loopback. The server is not started.
func InstallMySQL(ctx context.Context, program, dir string, options ...string) (*MySQLServer, []string, error) {
	version, err := exec.CommandContext(ctx, program, "--version").Output()
	if err != nil {
		return nil, nil, fmt.Errorf("%s --version: %w", program, err)
	}
	args := append([]string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir}, options...)
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	var install *exec.Cmd
	if strings.Contains(string(version), "MariaDB") {
		// Without --force, the installer asks DNS for this machine's name.
		install = exec.CommandContext(ctx, mariaDBInstaller, append(args, "--force", "--auth-root-authentication-method=normal", "--skip-test-db")...)
	} else {
		args = append(args, "--loose-mysqlx=OFF")
		// A build that was moved after it was made does not find its error messages.
		messages := filepath.Join(filepath.Dir(program), "..", "share", "mysql")
		if _, err := os.Stat(filepath.Join(messages, "english")); err == nil {
			args = append(args, "--lc-messages-dir="+messages)
		}
		install = exec.CommandContext(ctx, program, append(args, "--initialize-insecure")...)
	}
	if output, err := install.CombinedOutput(); err != nil {
		return nil, nil, fmt.Errorf("%s: %w\n%s", install.Path, err, output)
	}
	port, err := LoopbackPort()
	s := &MySQLServer{Port: port, Socket: filepath.Join(dir, "socket"), Is57: strings.Contains(string(version), "Ver 5.7.")}
	return s, append(args, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(port), "--socket="+s.Socket), err
}
