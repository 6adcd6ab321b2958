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

	"crawlrun/internal/selector"
	"crawlrun/internal/web"
)

const (
	pollEvery = 40 * time.Millisecond
	// quietPeriod is how long a page must do nothing to count as settled.
	quietPeriod = 250 * time.Millisecond
	// maxAnimation is how long to wait for a page that keeps changing with no request open, as a clock does.
	maxAnimation = 3 * time.Second
	// maxSettle limits the wait for requests that are not required, since some pages never stop making them.
	maxSettle = 10 * time.Second
)

//go:embed page.js
var pageScript string

// fieldOnlySyntax matches the current row, and what fields add to CSS.
var fieldOnlySyntax = regexp.MustCompile(`^\.?$|::(text|attr|html)\b|:(contains|containsOwn|matchesOwn)\(`)

// CheckSelector refuses the selectors that work on fields but not in a browser.
func CheckSelector(source string) error {
	text := strings.TrimSpace(source)
	if kind, _ := selector.KindOf(text); kind != "css=" && kind != "xpath=" || fieldOnlySyntax.MatchString(text) {
		return fmt.Errorf("%w %q; name an element in standard CSS or XPath, such as button.more or //button[contains(., 'More')]", ErrBadSelector, source)
	}
	return nil
}

// target is a selector as page.js takes it: its text, under "css" or "xpath".
func target(source string) map[string]string {
	kind, text := selector.KindOf(strings.TrimSpace(source))
	return map[string]string{strings.TrimSuffix(kind, "="): text}
}

// call runs a function of page.js. It retries on errors, since the page may be navigating.
func call[T any](ctx context.Context, name string, args ...any) (T, error) {
	encoded, _ := json.Marshal(append([]any{}, args...)) // strings and numbers always encode
	for {
		result, err := chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf("__crawlrun.%s(...%s)", name, encoded)))
		if thrown, ok := errors.AsType[*chromedp.ExceptionError](err); ok {
			if _, rest, bad := strings.Cut(thrown.Error(), "bad selector "); bad {
				source, _, _ := strings.Cut(rest, "\n")
				return result, fmt.Errorf("%w %q; write standard CSS or XPath", ErrBadSelector, source)
			}
		}
		if err == nil || pause(ctx) != nil {
			return result, err
		}
	}
}

// act is call for a click, scroll or fill. It marks the data requests that follow as required.
func act[T any](ctx context.Context, t *tab, name string, args ...any) (T, error) {
	t.mu.Lock()
	t.lastAction = time.Now()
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

// poll repeats condition until it is true or fails.
func poll(ctx context.Context, condition func() (bool, error)) error {
	for {
		if ok, err := condition(); ok || err != nil {
			return err
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// settle waits until the page has loaded, has no request open and has stopped changing.
func (t *tab) settle(ctx context.Context) error {
	t.addPending(0)
	began := time.Now()
	deadline, _ := ctx.Deadline()
	limit := min(maxSettle, time.Until(deadline)*3/4)
	return poll(ctx, func() (bool, error) {
		state, err := call[struct {
			Loaded bool    `json:"loaded"`
			Still  float64 `json:"still"`
			Idle   float64 `json:"idle"`
		}](ctx, "state")
		t.mu.Lock()
		defer t.mu.Unlock()
		idle := min(time.Since(t.lastActivity), time.Duration(state.Idle)*time.Millisecond)
		still := time.Duration(state.Still)*time.Millisecond >= quietPeriod
		settled := t.pending == 0 && idle >= quietPeriod && (still || idle >= maxAnimation)
		return state.Loaded && (settled || t.required == 0 && time.Since(began) >= limit), err
	})
}

// waitForMatched reports whether wait_for has matched at any time, since a step may
// well take its element away. It is true if there is no wait_for.
func (t *tab) waitForMatched(ctx context.Context) (bool, error) {
	if t.waitSelector == "" {
		return true, nil
	}
	seen, err := call[bool](ctx, "exists", target(t.waitSelector))
	if !seen {
		return false, err
	}
	t.waitSelector = ""
	return true, t.settle(ctx)
}

func (t *tab) waitFor(ctx context.Context) error {
	if t.waitSelector == "" {
		return nil
	}
	return t.withTimeout(ctx, fmt.Sprintf("waiting for %q", t.waitSelector), func(ctx context.Context) error {
		return poll(ctx, func() (bool, error) { return t.waitForMatched(ctx) })
	})
}

func (t *tab) step(ctx context.Context, step web.RenderStep) error {
	switch {
	case step.Fill != "":
		return t.withTimeout(ctx, fmt.Sprintf("waiting to fill %q", step.Fill), func(ctx context.Context) error { return t.fill(ctx, step) })
	case step.Click != "":
		return t.repeat(ctx, max(step.Times, 1), fmt.Sprintf("clicking %q", step.Click), func(ctx context.Context) (bool, error) { return t.click(ctx, step.Click) })
	}
	return t.repeat(ctx, step.Scroll, "scrolling", t.scroll)
}

// repeat stops early when the action finds nothing more to do.
func (t *tab) repeat(ctx context.Context, times int, doing string, action func(context.Context) (bool, error)) error {
	for more := true; more && times > 0; times-- {
		err := t.withTimeout(ctx, doing, func(ctx context.Context) (err error) {
			more, err = action(ctx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// click does not fail if the button is absent, since a short list has no "more" button. Until wait_for
// has matched it keeps trying, as the button may appear late.
func (t *tab) click(ctx context.Context, button string) (clicked bool, err error) {
	err = poll(ctx, func() (bool, error) {
		ready, err := t.waitForMatched(ctx)
		if err == nil {
			clicked, err = act[bool](ctx, t, "click", target(button))
		}
		return clicked || ready, err
	})
	if err != nil || !clicked {
		return false, err
	}
	return true, t.settle(ctx)
}

func (t *tab) fill(ctx context.Context, step web.RenderStep) error {
	if _, err := t.waitForMatched(ctx); err != nil {
		return err
	}
	if err := poll(ctx, func() (bool, error) { return act[bool](ctx, t, "fill", target(step.Fill), step.With) }); err != nil {
		return err
	}
	return t.settle(ctx)
}

// scroll goes to the foot of the page, and reports whether that made it longer.
func (t *tab) scroll(ctx context.Context) (bool, error) {
	ready, err := t.waitForMatched(ctx)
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
