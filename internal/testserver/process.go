// Package testserver starts real servers for tests and the benchmark, on free loopback ports.
//
// A server ends with its test, and on Linux also with a test process that is
// killed. A missing program skips the test, or fails it when CI is "true".
package testserver

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// startLimit is generous because tests share their machine.
const startLimit = 90 * time.Second

// Program returns the path of the first of names that is installed.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", names[0])
	}
	t.Skipf("%s is not installed", names[0])
	return ""
}

// serverProgram is Program, unless an environment variable names another.
func serverProgram(t testing.TB, variable string, names ...string) string {
	t.Helper()
	if name := os.Getenv(variable); name != "" {
		names = []string{name}
	}
	return Program(t, names...)
}

// FreePort returns a loopback port that nothing listens on. For about a minute,
// the system gives it only to a server that asks for it by number.
func FreePort(t testing.TB) int {
	t.Helper()
	port, err := LoopbackPort()
	if err != nil {
		t.Fatal(err)
	}
	return port
}

// LoopbackPort is FreePort for a program that is not a test.
func LoopbackPort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer l.Close()
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		return 0, err
	}
	defer client.Close()
	server, err := l.Accept()
	if err != nil {
		return 0, err
	}
	// The side that closes first stays in TIME_WAIT, which reserves its port.
	return l.Addr().(*net.TCPAddr).Port, server.Close()
}

// launch is how a server's program is run.
type launch struct {
	// kill ends it at once, with nothing saved.
	kill syscall.Signal
	// unprivileged runs it as another user if the tests run as root.
	unprivileged bool
	// litter has patterns, with no spaces, for the files that it leaves outside its folder.
	litter []string
}

var plainLaunch = launch{kill: syscall.SIGKILL}

// lifelines holds pipes open for the life of the test process.
var lifelines sync.Map

// untilExit runs a program under a shell that kills it and removes dir when this process
// ends, however that happens. So no package needs a TestMain. It returns once ready gives nil.
func (l launch) untilExit(t testing.TB, ready func() error, dir, program string, args []string) {
	t.Helper()
	const script = `dir=$1 signal=$2 litter=$3; shift 3; trap '' INT HUP TERM
"$@" >"$dir/output" 2>&1 </dev/null &
read -r _; kill -"$signal" $!; wait; rm -rf "$dir"; rm -f $litter`
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	lifelines.Store(w, nil)
	cmd := exec.Command("sh", append([]string{"-c", script, "sh", dir, strconv.Itoa(int(l.kill)), strings.Join(l.litter, " "), program}, args...)...)
	cmd.Stdin = r
	launch{unprivileged: l.unprivileged}.prepare(cmd) // the shell has to outlive this process
	if err = cmd.Start(); err == nil {
		err = Await(ready, nil)
	}
	if err != nil {
		output, _ := os.ReadFile(filepath.Join(dir, "output"))
		t.Fatalf("starting %s: %v\n%s", program, err, output)
	}
}

// Process is a server that can be killed and started again.
type Process struct {
	t      testing.TB
	path   string
	args   []string
	log    string
	ready  func() error
	launch launch

	cmd    *exec.Cmd
	exited chan struct{}
}

// start runs a program until the test ends, and returns once ready gives nil.
func (l launch) start(t testing.TB, ready func() error, path string, args ...string) *Process {
	t.Helper()
	p := &Process{launch: l, t: t, path: path, args: args, ready: ready, log: filepath.Join(t.TempDir(), "output")}
	t.Cleanup(p.Kill)
	p.Start()
	return p
}

// Start starts a killed process again, with the same arguments, and waits until it is ready.
func (p *Process) Start() {
	p.t.Helper()
	if err := p.spawn(); err != nil {
		p.t.Fatalf("starting %s: %v", p.path, err)
	}
	if err := Await(p.ready, p.exited); err != nil {
		output, _ := os.ReadFile(p.log)
		p.t.Fatalf("starting %s: %v\n%s", p.path, err, output)
	}
}

// Kill ends the process as kill -9 does, and waits until it is gone.
func (p *Process) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Signal(p.launch.kill) // it may have exited by itself
		<-p.exited
		p.cmd = nil
	}
}

func (p *Process) spawn() error {
	output, err := os.Create(p.log)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(p.path, p.args...)
	cmd.Stdout, cmd.Stderr = output, output
	p.launch.prepare(cmd)

	started, exited := make(chan error), make(chan struct{})
	go func() {
		// The parent whose death the kernel watches is the thread that forked.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // being killed is the usual end
		}
	}()
	if err := <-started; err != nil {
		return err
	}
	p.cmd, p.exited = cmd, exited
	return nil
}

// Await polls ready until it gives nil, exited is closed, or a server has had
// time enough to start.
func Await(ready func() error, exited <-chan struct{}) error {
	deadline := time.After(startLimit)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("it exited before it was ready: %w", err)
		case <-deadline:
			return fmt.Errorf("not ready after %s: %w", startLimit, err)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Chromium returns the path of the browser.
func Chromium(t testing.TB) string {
	t.Helper()
	return Program(t, "chromium", "chromium-browser", "google-chrome")
}
