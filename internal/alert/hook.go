package alert

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"crawlrun/schema"
)

const (
	maxAnswer = 64 << 10
	// minToken is the length from which a part of a URL is taken for a credential.
	// Shorter parts are words such as "services", which logs must still show.
	minToken = 16
)

// Alerts are too rare for an idle connection to be worth keeping. Redirects are
// not followed: they turn a POST into a GET, whose success would mean nothing.
var client = &http.Client{
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// hook is a channel that takes JSON by POST.
type hook struct {
	service service
	address string
	url     *url.URL
	secret  string
}

// post is one request to a hook.
type post struct {
	body   []byte
	query  url.Values
	header map[string]string
}

func (r *reader) hook(svc service, address, secret schema.Setting) *hook {
	h := &hook{service: svc}
	h.secret, _ = r.value("secret", secret)
	var ok bool
	if h.address, ok = r.value(svc.key, address); !ok {
		return h
	}
	var err error
	if h.url, err = url.Parse(h.address); err != nil || h.url.Hostname() == "" || h.url.Scheme != "https" && h.url.Scheme != "http" {
		r.diags.Errorf(address.Pos, "%q is not a web address; give the whole webhook URL, from https://", svc.key)
	}
	return h
}

func (h *hook) secrets() []string {
	password, _ := h.url.User.Password()
	list := []string{h.address, h.secret, password}
	for _, part := range strings.FieldsFunc(h.url.RequestURI(), func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if len(part) >= minToken {
			list = append(list, part)
		}
	}
	return list
}

func (h *hook) prepare(a Alert) delivery {
	return func(ctx context.Context) error {
		req, err := h.request(ctx, h.service.compose(a, h.secret, time.Now()))
		if err != nil {
			return permanentError{err}
		}
		resp, err := client.Do(req)
		if err != nil {
			return connectionError(errors.Unwrap(err)) // without the URL, which url.Error adds
		}
		defer resp.Body.Close()
		return h.judge(resp)
	}
}

func (h *hook) request(ctx context.Context, p post) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.address, bytes.NewReader(p.body))
	if err != nil {
		return nil, err
	}
	if p.query != nil {
		query := req.URL.Query()
		maps.Copy(query, p.query)
		req.URL.RawQuery = query.Encode()
	}
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	req.Header.Set("User-Agent", "crawlrun")
	for name, value := range p.header {
		req.Header.Set(name, value)
	}
	return req, nil
}

func (h *hook) judge(resp *http.Response) error {
	// A read error can be ignored: the status decides most answers, and checkBody rejects a truncated body.
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if resp.StatusCode/100 == 2 {
		if h.service.checkBody == nil {
			return nil
		}
		return h.service.checkBody(body)
	}
	if resp.StatusCode/100 == 3 {
		return permanentError{fmt.Errorf("status %d, a redirect; check the URL", resp.StatusCode)}
	}
	err := fmt.Errorf("status %d: %s", resp.StatusCode, h.excerpt(resp.StatusCode, body))
	throttled := resp.StatusCode == http.StatusTooManyRequests || h.service.throttles != nil && h.service.throttles(body)
	if resp.StatusCode < 500 && resp.StatusCode != http.StatusRequestTimeout && !throttled {
		return permanentError{err}
	}
	seconds, _ := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 32)
	return retryAfterError{err, time.Duration(seconds) * time.Second}
}

// excerpt is what the receiver said, without the path and query that error pages like to repeat.
func (h *hook) excerpt(status int, body []byte) string {
	text := strings.TrimSpace(string(body))
	for _, part := range []string{h.url.RawQuery, h.url.EscapedPath()} {
		if len(part) > 1 {
			text = strings.ReplaceAll(text, part, ellipsis)
		}
	}
	if text == "" {
		return http.StatusText(status)
	}
	return text
}

func connectionError(err error) error {
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return permanentError{err}
	}
	return err
}

// encode writes JSON in which no character of a clean alert takes over twice its bytes.
func encode(body object) []byte {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(body) // strings, numbers and booleans cannot fail
	return b.Bytes()
}

// object is a JSON object.
type object map[string]any
