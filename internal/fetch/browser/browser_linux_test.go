package browser

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"crawlrun/internal/panics"
	"crawlrun/internal/testserver"
	"crawlrun/internal/web"
)

func newBrowser(t *testing.T) *Browser {
	path := testserver.Chromium(t)
	pool := NewPool()
	t.Cleanup(pool.Close)
	return pool.New(1, func() (string, error) { return path, nil })
}

// scripted is a page that calls onScript when it asks for its script.
func scripted(onScript func()) Job {
	return Job{
		Document: &web.Response{URL: "http://shop.test/", Status: 200, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte("<script src=a.js></script>")},
		Render:   &web.Render{WaitFor: "hr"}, Timeout: time.Minute, MaxSize: 1 << 20,
		Fetch: func(context.Context, Request) (*web.Response, error) {
			onScript()
			return &web.Response{Status: 200, Body: []byte(`document.write("<hr>")`)}, nil
		},
	}
}

func (b *Browser) osProcess() *os.Process {
	return chromedp.FromContext(b.running().ctx).Browser.Process()
}

func (b *Browser) running() *process {
	path, _ := b.find()
	b.pool.mu.Lock()
	defer b.pool.mu.Unlock()
	return b.pool.running[path]
}

func TestRestartsAfterACrash(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	if b.running() != nil {
		t.Fatal("Chromium started before it was needed")
	}
	if _, err := b.Render(t.Context(), scripted(func() { _ = b.osProcess().Kill() })); !errors.Is(err, ErrCrashed) {
		t.Fatalf("a crash gave %v", err)
	}
	resp, err := b.Render(t.Context(), scripted(func() {
		waiting, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := b.Render(waiting, scripted(func() { t.Error("a second tab opened") })); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a page beyond the limit of tabs gave %v", err)
		}
	}))
	if err != nil || !strings.Contains(string(resp.Body), "<hr>") {
		t.Fatalf("after the crash: %v, %v", resp, err)
	}
}

// This asks Chromium for the setting, since provoking a probe could send it.
func TestDNSProbesAreOff(t *testing.T) {
	t.Parallel()
	p, err := newBrowser(t).process(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if err := chromedp.Do(p.ctx, chromedp.Navigate("chrome://prefs-internals")); err != nil {
		t.Fatal(err)
	}
	on, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool]("JSON.parse(document.body.innerText).alternate_error_pages.enabled.value"))
	if on || err != nil {
		t.Errorf("alternate_error_pages is %v, %v", on, err)
	}
}

func TestEndsWithAKilledProcess(t *testing.T) {
	t.Parallel()
	const asChild = "CRAWLRUN_TEST_BROWSER_OWNER"
	b := newBrowser(t)
	if os.Getenv(asChild) != "" {
		if _, err := b.process(t.Context()); err != nil {
			t.Fatal(err)
		}
		fmt.Println(b.osProcess().Pid)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	// Chromium makes a socket beneath this folder, whose path must be short.
	temp, err := os.MkdirTemp("", "owner")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(temp)
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), asChild+"=1", "TMPDIR="+temp)
	_, _ = owner.StdinPipe()
	out, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	pid, _ := bufio.NewReader(out).ReadString('\n')
	alive := func() bool {
		command, _ := os.ReadFile("/proc/" + strings.TrimSpace(pid) + "/cmdline")
		return strings.Contains(string(command), temp)
	}
	wasAlive := alive()
	_ = owner.Process.Kill()
	_ = owner.Wait()
	if !wasAlive {
		t.Fatalf("Chromium did not start: %s", pid)
	}
	for deadline := time.Now().Add(time.Minute); alive(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("Chromium outlived its owner")
		}
	}
}

func TestAPanicEndsOnlyItsPage(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	if _, err := b.Render(t.Context(), scripted(func() { panic("oops") })); !errors.Is(err, panics.ErrBug) {
		t.Fatalf("a panic gave %v", err)
	}
	if _, err := b.Render(t.Context(), scripted(func() {})); err != nil {
		t.Fatalf("the next page gave %v", err)
	}
}
