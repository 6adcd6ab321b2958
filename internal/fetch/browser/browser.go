// Package browser builds pages in Chromium.
//
// The browser has no network of its own. Whatever a page asks for is handed to
// the caller, so cookies, proxies and guards hold for it as for any request.
// Each page has a fresh profile. Chromium starts at the first page, starts again
// after a crash, and ends when its pipe to this process closes, however that happens.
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

const startLimit = time.Minute

// The errors that Render wraps.
var (
	ErrCannotStart = errors.New("`render` needs Chromium")
	ErrCrashed     = errors.New("the browser crashed")
	ErrTimeout     = errors.New("timeout")
	ErrBadSelector = errors.New("the browser cannot use the selector")
	ErrTooLarge    = errors.New("the page is too large")
)

const howToGet = "install it (apt install chromium, or brew install --cask google-chrome), or give its path in http.browser.path or CRAWLRUN_CHROMIUM"

// programs is the names that Chromium is looked for under, in order.
var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "chrome-headless-shell",
	"/Applications/Chromium.app/Contents/MacOS/Chromium",
	"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	`C:\Program Files\Google\Chrome\Application\chrome.exe`,
}

// Browser is safe for concurrent use.
type Browser struct {
	path func() (string, error)
	tabs chan struct{}

	life context.Context
	end  context.CancelFunc

	mu      sync.Mutex
	running *process
}

// process is one run of Chromium. Its context ends when it does.
type process struct {
	ctx  context.Context
	stop func()
}

// New makes a browser of at most tabs pages at once. path is asked when
// Chromium is first needed, and gives "" to have it looked for.
func New(tabs int, path func() (string, error)) *Browser {
	b := &Browser{path: path, tabs: make(chan struct{}, max(tabs, 1))}
	b.life, b.end = context.WithCancel(context.Background())
	return b
}

// Close ends Chromium and removes its files.
func (b *Browser) Close() {
	b.end()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running != nil {
		b.running.stop()
	}
}

func (b *Browser) process(ctx context.Context) (*process, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running != nil {
		if b.running.ctx.Err() == nil {
			return b.running, nil
		}
		b.running.stop()
	}
	if err := errors.Join(ctx.Err(), b.life.Err()); err != nil {
		return nil, err
	}
	path, err := b.find()
	if err != nil {
		return nil, fmt.Errorf("%w, but %w; %s", ErrCannotStart, err, howToGet)
	}
	if b.running, err = b.start(ctx, path); err != nil {
		return nil, fmt.Errorf("%w, but %s did not start: %w", ErrCannotStart, path, err)
	}
	return b.running, nil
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
func (b *Browser) start(ctx context.Context, path string) (*process, error) {
	var unprepared error
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) { unprepared = writePreferences(cmd.Args) }),
		chromedp.DisableGPU,
		chromedp.WindowSize(1366, 900),
		// What slips past interception, such as a WebSocket or a popup, finds no host, not even an address.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-popup-blocking", false),
		// The browser cannot tell where a served response came from, and the caller guards addresses.
		chromedp.Flag("disable-features", "Translate,MediaRouter,HttpsUpgrades,LocalNetworkAccessChecks"),
	)
	allocator, free := chromedp.NewExecAllocator(b.life, options...)
	quiet := func(string, ...any) {}
	root, cancel := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	p := &process{ctx: root, stop: sync.OnceFunc(func() { cancel(); free() })}

	ctx, done := context.WithTimeout(ctx, startLimit)
	defer done()
	defer context.AfterFunc(ctx, p.stop)()
	err := chromedp.Do(root)
	if err = errors.Join(err, unprepared); err != nil {
		p.stop()
		return nil, err
	}
	return p, nil
}

// preferences has what no flag can set. Without it, a name that is not found makes
// Chromium test the system's DNS and Google's, past the resolver rules and any proxy.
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
