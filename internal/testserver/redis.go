package testserver

import (
	"bufio"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// RedisServer is a Redis of one test's own.
type RedisServer struct {
	*Process
	Port int
}

// Redis starts a server that keeps nothing on disk. args are further options:
// with "--appendonly", "yes" its data outlives Kill and Start.
// CRAWLRUN_TEST_REDIS_SERVER names another program, such as valkey-server.
func Redis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	return startRedis(t, "save \"\"\n", args)
}

// Sentinel starts a Sentinel that watches master under name.
func Sentinel(t testing.TB, name string, master *RedisServer, config ...string) *RedisServer {
	t.Helper()
	monitor := "sentinel monitor " + name + " 127.0.0.1 " + strconv.Itoa(master.Port) + " 1\n"
	return startRedis(t, monitor+strings.Join(config, "\n")+"\n", []string{"--sentinel"})
}

func startRedis(t testing.TB, config string, args []string) *RedisServer {
	t.Helper()
	program, dir := serverProgram(t, "CRAWLRUN_TEST_REDIS_SERVER", "redis-server", "valkey-server"), t.TempDir()
	file := filepath.Join(dir, "redis.conf")
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	s := &RedisServer{Port: FreePort(t)}
	args = append([]string{file, "--bind", "127.0.0.1", "--port", strconv.Itoa(s.Port), "--dir", dir}, args...)
	s.Process = plainLaunch.start(t, s.ping, program, args...)
	return s
}

// Addr is the server's host and port.
func (s *RedisServer) Addr() string { return "127.0.0.1:" + strconv.Itoa(s.Port) }

// URL is the server's address as a spec gives it.
func (s *RedisServer) URL() string { return "redis://" + s.Addr() }

// ping takes any answer but LOADING, since the server may want a password.
func (s *RedisServer) ping() error {
	conn, err := net.DialTimeout("tcp", s.Addr(), time.Second)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(time.Second)); err != nil {
		return err
	}
	if _, err := conn.Write([]byte("PING\r\n")); err != nil {
		return err
	}
	answer, err := bufio.NewReader(conn).ReadString('\n')
	if strings.HasPrefix(answer, "-LOADING") {
		return errors.New("the server is loading its data")
	}
	return err
}
