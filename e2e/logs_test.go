package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crawlrun/internal/testserver"
)

func TestJSONLogIsAllJSON(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		if visit > 1 {
			heading(w, r.URL.Path)
			return
		}
		// Bytes after the end of a response make net/http print a line of its own.
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 503 Busy\r\nContent-Length: 1\r\n\r\n-stray")
	})
	p := newProject(t, site.base, headingSpec+"checks: [items.page > 3]\n")
	p.write("bad.yaml", "extends: [spec.yaml]\nbogus: 1\n")
	for _, c := range []struct {
		args string
		code int
		says []string
	}{
		{"run spec.yaml", 3, []string{"items.page is 3", `"items":3`, `"items:page":3`, `"failed_checks":1`}},
		{"run bad.yaml", 2, []string{`"at":"bad.yaml:2:1"`}},
		{"run spec.yaml --role worker", 2, []string{"--redis"}},
		{"retry spec.yaml --state-dir none", 1, []string{"has not been run"}},
	} {
		log := p.run(c.code, strings.Fields(c.args+" --log-format json")...).says(c.says...).stderr.String()
		for _, line := range lines(log) {
			var record struct{ Time, Level, Msg string }
			if json.Unmarshal([]byte(line), &record) != nil || record.Time == "" || record.Level == "" || record.Msg == "" {
				t.Errorf("%s logged %s", c.args, line)
			}
		}
	}
}

func TestKeptLogIsDatedAndHidesTheRedisPassword(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { heading(w, r.URL.Path) })
	url := strings.Replace(testserver.Redis(t, "--user", "me", "on", ">hush/hush", "~*", "+@all").URL(), "://", "://me:hush%2Fhush@", 1)
	p := newProject(t, site.base, headingSpec+"hooks: {end: [{run: [printenv, CRAWLRUN_REDIS]}]}\n").setenv("CRAWLRUN_REDIS", url)
	log := p.run(0, "run", "spec.yaml").says("redis://me:[secret]@").stderr.String()
	if !regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d INFO  ran a hook`).MatchString(log) {
		t.Errorf("no date in:\n%s", log)
	}
}

// The site echoes the secret in a link, in an error page and in text that does not convert.
func TestSecretsAreNeitherShownNorStored(t *testing.T) {
	const secret = "s3cr3t/t0ken"
	basic := base64.StdEncoding.EncodeToString([]byte("me:" + secret))
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
			key := r.URL.Query().Get("key")
			switch r.URL.Path {
			case "/1":
				fmt.Fprintf(w, `<h1>1</h1><a href="/waits?%s">x</a>`, r.URL.RawQuery)
			case "/2":
				http.Error(w, "bad key "+key+" in "+r.RequestURI+" with "+r.Header.Get("Authorization")+" or Basic "+basic, http.StatusForbidden)
			case "/3":
				heading(w, key)
			default:
				w.WriteHeader(http.StatusPaymentRequired)
			}
		})
		hook, alerts := webhook(t)
		p := use(newProject(t, site.base, `
http:
  per_host: 1
  headers:
    Authorization: Bearer ${{ env.TOKEN }}
start:
  - url: BASE/${{ task.n }}?key=${{ env.TOKEN }}
    for: {n: 1..3}
retry: {retries: 0}
rules:
  - when: status == 402
    then: stop
    reason: no credit at ${{ url }}
parsers:
  page:
    items: {page: {fields: {n: {select: h1, type: int}}}}
    follow: [a]
alerts: {to: [{webhook: '`+hook+`'}]}
`)).setenv("TOKEN", secret)
		seen := p.run(1, "run", "spec.yaml", "-o", "out.csv", "--log-level", "debug").says("no credit", "env.TOKEN").stderr.String() + alerts.String()
		equal(t, "requests that carried the secret", site.hits("/waits?key=s3cr3t%2Ft0ken"), 1)
		p.env = slices.DeleteFunc(p.env, func(v string) bool { return strings.HasPrefix(v, "TOKEN=") })
		seen += p.run(0, "failed", "spec.yaml", "--json").prints("bad key").stdout.String() + p.run(0, "status", "spec.yaml", "--json").stdout.String()
		must(t, filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				seen += p.read(strings.TrimPrefix(path, p.dir))
			}
			return err
		}))
		for _, form := range []string{"s3cr3t", basic} {
			if i := strings.Index(seen, form); i >= 0 {
				t.Errorf("the secret shows in %q", seen[max(0, i-200):i+6])
			}
		}
	})
}
