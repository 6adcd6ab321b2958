// Package browser renders pages in Chromium.
//
// The browser has no network access. Every request of a page is handed to the caller, so cookies,
// proxies and the address guard apply as to any other. Each page has a fresh profile. Chromium starts
// at the first page, restarts after a crash, and ends when it has been idle for a while. It also exits
// when its pipe to this process closes, even if this process is killed.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/chromedp"
)

const startTimeout = time.Minute

// The errors that Render wraps.
var (
	ErrCannotStart = errors.New("`render` needs Chromium")
	ErrCrashed     = errors.New("the browser crashed")
	ErrTimeout     = errors.New("timeout")
	ErrBadSelector = errors.New("the browser cannot use the selector")
	ErrTooLarge    = errors.New("the page is too large")
)

const installHint = "install it (apt install chromium, or brew install --cask google-chrome), or give its path in http.browser.path or CRAWLRUN_CHROMIUM"

// programs is the names that Chromium is looked for under, in order.
var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "chrome-headless-shell",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	`C:\Program Files\Google\Chrome\Application\chrome.exe`,
}

// Browser is one spec's use of Chromium. It is safe for concurrent use.
type Browser struct {
	pool *Pool
	path func() (string, error)
	tabs chan struct{}
}

// New makes a browser that renders at most tabs pages at once. path is called when Chromium is
// needed, and returns "" to search the usual places.
func (p *Pool) New(tabs int, path func() (string, error)) *Browser {
	return &Browser{pool: p, path: path, tabs: make(chan struct{}, max(tabs, 1))}
}

// awaitTab waits for one of the browser's own tabs, and then for room among those of its pool.
func (b *Browser) awaitTab(ctx context.Context) (done func(), err error) {
	select {
	case b.tabs <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	part := int64(allTabs / max(cap(b.tabs), sharedTabs))
	if err := b.pool.tabs.Acquire(ctx, part); err != nil {
		<-b.tabs
		return nil, err
	}
	return func() { b.pool.tabs.Release(part); <-b.tabs }, nil
}

// process gives a Chromium, which the caller must put back in the pool.
func (b *Browser) process(ctx context.Context) (*process, error) {
	path, err := b.find()
	if err != nil {
		return nil, fmt.Errorf("%w, but %w; %s", ErrCannotStart, err, installHint)
	}
	return b.pool.take(ctx, path)
}

func (b *Browser) find() (string, error) {
	given, err := b.path()
	if err != nil {
		return "", err
	}
	if given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", fmt.Errorf("there is no program %s", given)
		}
		return path, nil
	}
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("it is not on PATH")
}

// start leaves --no-sandbox to chromedp, which passes it only as root.
func start(ctx, lifetime context.Context, path string) (*process, error) {
	var profileErr error
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) { profileErr = writePreferences(cmd.Args) }),
		chromedp.DisableGPU,
		chromedp.WindowSize(1366, 900),
		// Connections that bypass interception, such as WebSockets, fail to resolve, even by IP address.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-popup-blocking", false),
		// Chromium's local network checks cannot see where an intercepted response came from. The caller checks that.
		chromedp.Flag("disable-features", "Translate,MediaRouter,HttpsUpgrades,LocalNetworkAccessChecks"),
	)
	allocator, free := chromedp.NewExecAllocator(lifetime, options...)
	quiet := func(string, ...any) {}
	root, cancel := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	p := &process{ctx: root, stop: sync.OnceFunc(func() { cancel(); free() })}

	ctx, done := context.WithTimeout(ctx, startTimeout)
	defer done()
	defer context.AfterFunc(ctx, p.stop)()
	err := chromedp.Do(root)
	if err = errors.Join(err, profileErr); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// preferences turns off a feature that has no flag: after a failed lookup, Chromium would probe the
// system's DNS and Google's, bypassing the resolver rules and any proxy.
const preferences = `{"alternate_error_pages": {"enabled": false}}`

// writePreferences fills the temporary profile that chromedp has named in args.
func writePreferences(args []string) error {
	for _, arg := range args {
		if dir, ok := strings.CutPrefix(arg, "--user-data-dir="); ok {
			dir = filepath.Join(dir, "Default")
			return errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "Preferences"), []byte(preferences), 0o600))
		}
	}
	return errors.New("it was given no profile folder")
}
