package e2e

import (
	"bytes"
	"cmp"
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"crawlrun/internal/cli"
	"crawlrun/internal/testserver"
)

// asCrawlrun makes the test binary act as crawlrun, which spares a build.
const asCrawlrun = "E2E_AS_CRAWLRUN"

// patience bounds every wait. It is long, so that a busy machine fails no test.
var patience = flag.Duration("patience", 2*time.Minute, "how long a test waits for anything")

var binary = flag.String("crawlrun", "", "test the built binary at this absolute `path`")

func TestMain(m *testing.M) {
	if os.Getenv(asCrawlrun) != "" {
		os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	// These tests mostly wait, so more of them than there are cores run at once.
	_ = flag.Set("test.parallel", "6")
	os.Exit(m.Run())
}

// A proc is one crawlrun process.
type proc struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	done           chan struct{}
}

type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

// start runs crawlrun in the project's folder, until it exits or the test ends.
func (p *project) start(args ...string) *proc {
	p.t.Helper()
	self, err := os.Executable()
	must(p.t, err)
	argv := append(append(slices.Clone(p.wrapper), cmp.Or(*binary, self)), args...)
	c := &proc{t: p.t, cmd: exec.Command(argv[0], argv[1:]...), done: make(chan struct{})}
	c.cmd.Dir, c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = p.dir, p.stdin, &c.stdout, &c.stderr
	c.cmd.Env = append([]string{asCrawlrun + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + p.dir}, p.env...)
	testserver.DieWithParent(c.cmd)
	must(p.t, c.cmd.Start())
	go func() {
		_ = c.cmd.Wait() // the exit code is read from its state
		close(c.done)
	}()
	p.t.Cleanup(func() {
		if !c.exited() && p.t.Failed() {
			p.t.Logf("%v was still running:\n%s", args, &c.stderr)
		}
		c.kill()
	})
	return c
}

// run runs crawlrun to its end, which must be with this exit code.
func (p *project) run(code int, args ...string) *proc {
	p.t.Helper()
	return p.start(args...).exits(code)
}

func (c *proc) exits(code int) *proc {
	c.t.Helper()
	select {
	case <-c.done:
	case <-time.After(*patience):
		c.t.Fatalf("%v did not exit:\n%s", c.cmd.Args[1:], &c.stderr)
	}
	if got := c.cmd.ProcessState.ExitCode(); got != code {
		c.t.Fatalf("%v exited with %d, want %d:\n%s", c.cmd.Args[1:], got, code, &c.stderr)
	}
	return c
}

func (c *proc) exited() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *proc) signal(sig os.Signal) { _ = c.cmd.Process.Signal(sig) } // it may have exited

// kill is kill -9.
func (c *proc) kill() {
	c.signal(os.Kill)
	<-c.done
}

// says checks that standard error holds each text.
func (c *proc) says(texts ...string) *proc {
	c.t.Helper()
	holds(c.t, c.stderr.String(), texts...)
	return c
}

// prints checks that standard output holds each text.
func (c *proc) prints(texts ...string) *proc {
	c.t.Helper()
	holds(c.t, c.stdout.String(), texts...)
	return c
}

// awaitLog waits until standard error holds the text.
func (c *proc) awaitLog(text string) *proc {
	c.t.Helper()
	c.await(text, func() bool { return strings.Contains(c.stderr.String(), text) })
	return c
}

// await waits for something that the process must bring about before it exits.
func (c *proc) await(what string, happened func() bool) {
	c.t.Helper()
	eventually(c.t, what, func() bool {
		gone := c.exited()
		ok := happened()
		if gone && !ok {
			c.t.Fatalf("%v exited before %s:\n%s", c.cmd.Args[1:], what, &c.stderr)
		}
		return ok
	})
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for began := time.Now(); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > *patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func holds(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Errorf("%q is not in:\n%s", text, got)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
