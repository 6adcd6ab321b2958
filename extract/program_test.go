package extract

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/request"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

const (
	startURL = "https://shop.example/x/y"
	token    = "s3cret-token"
)

var now = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

// load adds a start as the last line, unless the spec has one.
func load(source string) (*Program, *schema.Diagnostics) {
	if !strings.Contains(source, "start:") {
		source += "\nstart: [{url: '" + startURL + "', for: {id: [7]}}]"
	}
	env := func(name string) (string, bool) { return token, name == "TOKEN" }
	spec, diags := schema.Parse("spec.yaml", []byte(source), schema.Options{LookupEnv: env})
	return Compile(spec, request.Compile(spec, diags), diags), diags
}

// crawl is a program, and the request that it is at.
type crawl struct {
	testing.TB
	*Program
	at *request.Request
}

func begin(t testing.TB, source string) *crawl {
	t.Helper()
	p, diags := load(source)
	if diags.Failed() {
		t.Fatalf("%s\n%v", source, diags.List)
	}
	c := &crawl{TB: t, Program: p}
	return c.visit(startURL)
}

func (c *crawl) visit(url string) *crawl {
	r, err := c.requests.Direct(url, c.spec.Parsers[0].Name.Value, map[string]any{"id": 7})
	if c.at = r; err != nil {
		c.Fatal(err)
	}
	return c
}

// goTo passes a request through its stored form, as the queue does.
func (c *crawl) goTo(r *request.Request) *crawl {
	r, err := c.requests.Decode(c.requests.Queued(r).Payload)
	if c.at = r; err != nil {
		c.Fatal(err)
	}
	return c
}

func (c *crawl) input(status int, body string) Input {
	resp := &web.Response{URL: c.at.Target(), Status: status, Header: http.Header{"X-Kind": {"tea"}}, Body: []byte(body)}
	return Input{Request: c.at, Response: resp, Attempt: 1, Now: now}
}

func (c *crawl) read(body string) Result { return c.Parse(c.input(http.StatusOK, body)) }

// describe writes all that a result holds on one line.
func describe(r Result) string {
	var parts []string
	if r.Action != schema.ThenAccept {
		parts = append(parts, fmt.Sprintf("%s [%s] %s", r.Action, r.Reason, r.Message))
	}
	for _, it := range r.Items {
		parts = append(parts, string(it.AppendJSON(nil)))
	}
	for _, f := range r.Follow {
		parts = append(parts, strings.TrimSpace(f.Parser+"<"+strings.TrimPrefix(f.URL(), "https://shop.example")+" "+f.Body())+">")
	}
	if len(r.Update) > 0 {
		parts = append(parts, "update "+value.Text(value.Object(r.Update)))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Counts)) {
		parts = append(parts, fmt.Sprintf("%s=%d", name, r.Counts[name]))
	}
	return strings.Join(parts, " ")
}

// expect lets "..." in want stand for any text.
func expect(t testing.TB, name, got, want string) {
	t.Helper()
	pieces := strings.Split(want, "...")
	rest, ok := strings.CutPrefix(got, pieces[0])
	for i := 1; ok && i < len(pieces); i++ {
		_, rest, ok = strings.Cut(rest, pieces[i])
	}
	if !ok || rest != "" && (len(pieces) == 1 || !strings.HasSuffix(got, pieces[len(pieces)-1])) {
		t.Errorf("%s\n got: %s\nwant: %s", name, got, want)
	}
}

type pageCase struct{ parser, body, want string }

// readPages gives each body to a spec with the parser p, and a parser q that ends there.
func readPages(t *testing.T, top string, cases []pageCase) {
	t.Helper()
	for _, c := range cases {
		source := "parsers: {p: {" + c.parser + "}, q: {items: {q: {fields: {h: h1}}}}}\n" + top
		expect(t, c.parser, describe(begin(t, source).read(c.body)), c.want)
	}
}
