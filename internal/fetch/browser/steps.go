package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/chromedp/chromedp"

	"crawlrun/internal/web"
)

const (
	pollEvery = 40 * time.Millisecond
	// quietFor is how long a page must do nothing to count as settled.
	quietFor = 250 * time.Millisecond
	// maxRestless is how long a clock or an animation is waited out.
	maxRestless = 3 * time.Second
	// maxSettle is how long requests that are not owed are waited for, since some pages never stop making them.
	maxSettle = 10 * time.Second
)

//go:embed page.js
var pageScript string

var (
	xpathStart    = regexp.MustCompile(`^(/|\./|\.\.|\(|@|[a-z-]+\(|(ancestor|descendant|child|following|preceding|self|parent)[a-z-]*::)`)
	notInBrowsers = regexp.MustCompile(`^(\$|json=|regex=|\.?$)|::(text|attr|html)\b|:(contains|containsOwn|matchesOwn)\(`)
)

// CheckSelector refuses the selectors that work on fields but not in a browser.
func CheckSelector(selector string) error {
	if notInBrowsers.MatchString(strings.TrimSpace(selector)) {
		return fmt.Errorf("%w %q; name an element in standard CSS or XPath, such as button.more or //button[contains(., 'More')]", ErrBadSelector, selector)
	}
	return nil
}

// target is a selector as page.js takes it.
func target(selector string) map[string]string {
	selector = strings.TrimSpace(selector)
	if rest, ok := strings.CutPrefix(selector, "xpath="); ok || xpathStart.MatchString(selector) {
		return map[string]string{"xpath": rest}
	}
	return map[string]string{"css": strings.TrimPrefix(selector, "css=")}
}

// call runs a function of page.js, trying again while the page is between documents.
func call[T any](ctx context.Context, name string, args ...any) (T, error) {
	encoded, _ := json.Marshal(append([]any{}, args...)) // strings and numbers always encode
	for {
		result, err := chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf("__crawlrun.%s(...%s)", name, encoded)))
		if thrown, ok := errors.AsType[*chromedp.ExceptionError](err); ok {
			if _, rest, bad := strings.Cut(thrown.Error(), "bad selector "); bad {
				selector, _, _ := strings.Cut(rest, "\n")
				return result, fmt.Errorf("%w %q; write standard CSS or XPath", ErrBadSelector, selector)
			}
		}
		if err == nil || pause(ctx) != nil {
			return result, err
		}
	}
}

// act is call for what a user would do.
func act[T any](ctx context.Context, t *tab, name string, args ...any) (T, error) {
	t.mu.Lock()
	t.acted = time.Now()
	t.mu.Unlock()
	return call[T](ctx, name, args...)
}

func pause(ctx context.Context) error {
	select {
	case <-time.After(pollEvery):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// until polls a condition.
func until(ctx context.Context, holds func() (bool, error)) error {
	for {
		if ok, err := holds(); ok || err != nil {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// settle waits until the page has loaded, has no request open and has stopped changing.
func (t *tab) settle(ctx context.Context) error {
	t.count(0)
	began := time.Now()
	deadline, _ := ctx.Deadline()
	patience := min(maxSettle, time.Until(deadline)*3/4)
	return until(ctx, func() (bool, error) {
		state, err := call[struct {
			Loaded bool    `json:"loaded"`
			Still  float64 `json:"still"`
			Idle   float64 `json:"idle"`
		}](ctx, "state")
		t.mu.Lock()
		defer t.mu.Unlock()
		idle := min(time.Since(t.lastActivity), time.Duration(state.Idle)*time.Millisecond)
		still := time.Duration(state.Still)*time.Millisecond >= quietFor
		settled := t.pending == 0 && idle >= quietFor && (still || idle >= maxRestless)
		return state.Loaded && (settled || t.owed == 0 && time.Since(began) >= patience), err
	})
}

// sawAwaited reports whether wait_for has matched at any time, since a step may
// well take its element away. It is true if there is no wait_for.
func (t *tab) sawAwaited(ctx context.Context) (bool, error) {
	if t.awaited == "" {
		return true, nil
	}
	seen, err := call[bool](ctx, "exists", target(t.awaited))
	if !seen {
		return false, err
	}
	t.awaited = ""
	return true, t.settle(ctx)
}

func (t *tab) waitFor(ctx context.Context) error {
	if t.awaited == "" {
		return nil
	}
	return t.within(ctx, fmt.Sprintf("waiting for %q", t.awaited), func(ctx context.Context) error {
		return until(ctx, func() (bool, error) { return t.sawAwaited(ctx) })
	})
}

func (t *tab) step(ctx context.Context, step web.RenderStep) error {
	switch {
	case step.Fill != "":
		return t.within(ctx, fmt.Sprintf("waiting to fill %q", step.Fill), func(ctx context.Context) error { return t.fill(ctx, step) })
	case step.Click != "":
		return t.repeat(ctx, max(step.Times, 1), fmt.Sprintf("clicking %q", step.Click), func(ctx context.Context) (bool, error) { return t.click(ctx, step.Click) })
	}
	return t.repeat(ctx, step.Scroll, "scrolling", t.scroll)
}

// repeat stops early when the action finds nothing more to do.
func (t *tab) repeat(ctx context.Context, times int, doing string, action func(context.Context) (bool, error)) error {
	for more := true; more && times > 0; times-- {
		err := t.within(ctx, doing, func(ctx context.Context) (err error) {
			more, err = action(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// click finds an absent button no fault, as a short list has none. But until
// wait_for has matched, the button may just be late.
func (t *tab) click(ctx context.Context, selector string) (clicked bool, err error) {
	err = until(ctx, func() (bool, error) {
		ready, err := t.sawAwaited(ctx)
		if err == nil {
			clicked, err = act[bool](ctx, t, "click", target(selector))
		}
		return clicked || ready, err
	})
	if err != nil || !clicked {
		return false, err
	}
	return true, t.settle(ctx)
}

func (t *tab) fill(ctx context.Context, step web.RenderStep) error {
	if _, err := t.sawAwaited(ctx); err != nil {
		return err
	}
	if err := until(ctx, func() (bool, error) { return act[bool](ctx, t, "fill", target(step.Fill), step.With) }); err != nil {
		return err
	}
	return t.settle(ctx)
}

// scroll goes to the foot of the page, and reports whether that made it longer.
func (t *tab) scroll(ctx context.Context) (bool, error) {
	ready, err := t.sawAwaited(ctx)
	if err != nil {
		return false, err
	}
	before, err := act[string](ctx, t, "scroll")
	if err == nil {
		err = t.settle(ctx)
	}
	if err != nil {
		return false, err
	}
	after, err := call[string](ctx, "extent")
	return after != before || !ready, err
}
