package spectest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"crawlrun/internal/trial"
	"crawlrun/internal/web"
	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

// Recorder fetches and saves the pages of a spec's tests.
type Recorder struct {
	*trial.Fetcher
	trial *trial.Trial
	cases []*testCase
}

// NewRecorder needs a plan that was loaded with the real environment.
func NewRecorder(plan *crawl.Plan, version string) *Recorder {
	t := trial.New(plan, "record", time.Now())
	return &Recorder{t.Fetcher(version), t, compile(plan.Spec, new(schema.Diagnostics))}
}

// Record saves the page of one test, and says what it did.
func (r *Recorder) Record(ctx context.Context, index int) (string, error) {
	c := r.cases[index]
	in, old, found := c.response()
	if found && !trial.IsRecording(in.path(old)) {
		return fmt.Sprintf("kept %s, which was saved by hand; delete it to record it", in.displayPath(old)), nil
	}
	to, err := c.target(r.trial.Spec)
	if err != nil {
		return "", err
	}
	req, err := r.trial.Request(ctx, to)
	if errors.Is(err, trial.ErrNoStart) {
		return "", fmt.Errorf("%w; give the test a `url`, or a `task` that starts at parser %s", err, to.Parser)
	} else if err != nil {
		return "", err
	}
	if !web.Split(req.Target()).IsHTTP() {
		return "", errors.New("the spec starts at saved pages, so there is nothing to fetch; name the page with `file`")
	}
	resp, err := r.Get(ctx, req)
	if err != nil {
		return "", fmt.Errorf("cannot fetch %s: %w", req.URL(), err)
	}
	if found && web.IsTemporary(resp.Status) {
		return "", fmt.Errorf("%s answered with status %d, so %s was kept; try again later", req.URL(), resp.Status, in.displayPath(old))
	}
	body, meta := r.trial.Recording(req, resp)
	name := filepath.Clean(cmp.Or(c.own.named, c.own.stem+ExtensionOf(resp)))
	if err := c.own.writeRecording(name, body, meta); err != nil {
		return "", err
	}
	if found && in == c.own && name != old {
		err = errors.Join(os.Remove(in.path(old)), os.Remove(in.path(old)+trial.MetaSuffix))
	}
	did := fmt.Sprintf("recorded %s from %s %s (status %d)", c.own.displayPath(name), req.Method(), req.URL(), resp.Status)
	if !bytes.Equal(body, resp.Body) {
		did += ", with its secrets hidden"
	}
	return did, err
}

// writeRecording writes the body last. A body with no metadata would be taken for one saved by hand,
// and never recorded again.
func (f *files) writeRecording(name string, body, meta []byte) error {
	if err := f.write(name+trial.MetaSuffix, meta); err != nil {
		return err
	}
	return f.write(name, body)
}

// ExtensionOf is the extension that a response is recorded under.
func ExtensionOf(resp *web.Response) string {
	for _, ext := range extensions {
		if strings.Contains(resp.Header.Get("Content-Type"), ext[1:]) {
			return ext
		}
	}
	return extensions[len(extensions)-1]
}
