package trial

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"crawlrun/internal/request"
	"crawlrun/internal/textfile"
	"crawlrun/internal/web"
)

// MetaSuffix is added to the name of a saved body, to name the file with its status and headers.
const MetaSuffix = ".meta.json"

const metaVersion = 1

// meta is what a response has besides its body.
type meta struct {
	Version int `json:"version"`
	// Recorded tells a recording, which may be replaced, from what a person wrote.
	Recorded bool `json:"recorded"`
	Status   int  `json:"status"`
	// URL is where redirects led, relative to the request's.
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers"`
	Rendered bool              `json:"rendered,omitempty"`
}

// contentTypes replaces the system's MIME table, so that a saved page reads the same on every machine.
var contentTypes = map[string]string{".html": "text/html", ".htm": "text/html", ".json": "application/json", ".xml": "application/xml"}

// Recording returns the content of the two files that save a response. They hold no secret, and only
// the headers that the spec reads.
func (t *Trial) Recording(req *request.Request, resp *web.Response) (body, metadata []byte) {
	redact := t.Spec.Secrets().Redact
	m := meta{Version: metaVersion, Recorded: true, Status: resp.Status, Headers: map[string]string{}, Rendered: resp.Rendered}
	asked := web.WithoutFragment(req.Target())
	// A ~ in the request's URL is a late value, so a query that differs from it does not show a redirect.
	if resp.URL != asked && (withoutQuery(resp.URL) != withoutQuery(asked) || !strings.Contains(asked, "~")) {
		to := web.Split(resp.URL)
		if m.URL = to.Target; web.Origin(resp.URL) != web.Origin(asked) || strings.HasPrefix(to.Target, "//") {
			m.URL = web.Origin(resp.URL) + to.Target
		}
		m.URL = redact(m.URL)
	}
	for _, name := range append(t.Spec.Globals.Headers(), "Content-Type") {
		if values := resp.Header.Values(name); len(values) > 0 && name != "Set-Cookie" {
			m.Headers[name] = redact(strings.Join(values, ", "))
		}
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	_ = enc.Encode(m) // it holds only text and numbers
	return []byte(redact(string(resp.Body))), out.Bytes()
}

// Saved is the content of a saved response's two files. Meta is nil if there is only the body.
type Saved struct {
	Path       string
	Body, Meta []byte
}

// ReadSaved reads a recording, or a page that was saved by hand.
func (t *Trial) ReadSaved(path string) (*Saved, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not an ordinary file; name the saved page itself", path)
	case info.Size() > int64(t.Spec.HTTP.MaxBody):
		return nil, fmt.Errorf("%s has %d bytes, more than http.max_body allows", path, info.Size())
	}
	body, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	metadata, err := os.ReadFile(path + MetaSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return &Saved{path, body, metadata}, err
}

// Response gives a saved page as the answer to req. restore is applied to all of its text.
func (t *Trial) Response(saved *Saved, req *request.Request, restore func(string) string) (*web.Response, error) {
	path, body := saved.Path, saved.Body
	m, err := saved.meta()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; mend it, or delete it with its page and record them again", path+MetaSuffix, err)
	}
	resp := &web.Response{
		URL: web.WithoutFragment(req.Target()), Status: cmp.Or(m.Status, http.StatusOK), Header: http.Header{},
		Body: []byte(restore(string(body))), Rendered: m.Rendered,
	}
	for name, value := range m.Headers {
		resp.Header.Set(name, restore(value))
	}
	if m.URL != "" {
		resp.URL, err = web.Resolve(resp.URL, restore(m.URL), "")
	}
	if target := resp.Refresh(req.Encoding); err == nil && target != "" {
		return nil, fmt.Errorf("%s only redirects to %s, which a run would read in its place; save or record that page instead", path, t.Spec.Secrets().Redact(target))
	}
	return resp, err
}

// IsRecording reports whether a saved response came from Recording.
func IsRecording(path string) bool {
	metadata, _ := os.ReadFile(path + MetaSuffix) // without it, the page was saved by hand
	m, err := (&Saved{Meta: metadata}).meta()
	return err == nil && m.Recorded
}

func (s *Saved) meta() (m meta, err error) {
	if s.Meta == nil {
		if kind := contentTypes[strings.ToLower(filepath.Ext(s.Path))]; kind != "" {
			m.Headers = map[string]string{"Content-Type": kind}
		}
		return m, nil
	}
	dec := json.NewDecoder(textfile.NewReader(bytes.NewReader(s.Meta)))
	dec.DisallowUnknownFields()
	if err = dec.Decode(&m); err == nil && m.Version != metaVersion {
		err = fmt.Errorf("its \"version\" is not %d", metaVersion)
	}
	return m, err
}
