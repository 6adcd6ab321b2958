package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"html"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"crawlrun/internal/testserver"
)

const loginSpec = `
login:
  steps:
    - url: BASE/login
    - url: BASE/login
      form: '${{ merge(form_of("form"), {"password": env.PASSWORD}) }}'
  ok: exists(".welcome")
rules:
  - {when: 'exists("form")', then: login}
retry: {retries: 0}
` + headingSpec

// membersOnly has one session at a time, which expires once, at the 40th page.
type membersOnly struct {
	mu                      sync.Mutex
	session                 string
	logins, refusals, pages int
}

func (m *membersOnly) serve(w http.ResponseWriter, r *http.Request, _ int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	cookie, _ := r.Cookie("sid")
	switch {
	case r.Method == http.MethodPost && r.FormValue("csrf") == "c1" && r.FormValue("password") == "open sesame":
		m.logins++
		m.session = fmt.Sprint("s", m.logins)
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: m.session})
		fmt.Fprint(w, `<p class="welcome">Hello</p>`)
	case r.URL.Path != "/login" && cookie != nil && cookie.Value == m.session:
		if m.pages++; m.pages == 40 {
			m.session = "expired"
		}
		heading(w, r.URL.Path)
	default:
		if r.Method == http.MethodPost {
			m.refusals++
		}
		fmt.Fprint(w, `<form method="post"><input type="hidden" name="csrf" value="c1"><input name="password"></form>`)
	}
}

func TestExpiredLoginIsRenewedOnceForAllWorkers(t *testing.T) {
	t.Parallel()
	members := &membersOnly{}
	p := newProject(t, pages(t, members.serve).base, loginSpec+"http: {per_host: 24, concurrency: 8}\n").setenv("PASSWORD", "open sesame")
	p.edit("1..3", "1..200")
	equal(t, "rows", len(p.runThree()), 200)
	equal(t, "logins", members.logins, 2)
}

func TestWrongPasswordStopsTheRunAfterOneTry(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		members := &membersOnly{}
		p := use(newProject(t, pages(t, members.serve).base, loginSpec)).setenv("PASSWORD", "a guess")
		p.run(1, "run", "spec.yaml", "-o", "out.csv").says("login")
		equal(t, "tries", members.refusals, 1)
		p.setenv("PASSWORD", "open sesame").run(0, "run", "spec.yaml", "-o", "out.csv")
		equal(t, "rows", len(p.firstColumn("out.csv")), 3)
	})
}

func TestLoginThatIsDownIsWaitedFor(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		members := &membersOnly{}
		site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
			// The first login fails once, and its renewal twice.
			if r.URL.Path == "/login" && (visit == 1 || visit == 4 || visit == 5) {
				w.WriteHeader(http.StatusInternalServerError)
				return
			}
			members.serve(w, r, visit)
		})
		p := use(newProject(t, site.base, loginSpec)).setenv("PASSWORD", "open sesame")
		p.edit("1..3", "1..60")
		equal(t, "rows", len(lines(p.run(0, "run", "spec.yaml").says("status 500").stdout.String())), 60)
		equal(t, "logins", members.logins, 2)
	})
}

func TestSignatureIsFreshAtEachAttempt(t *testing.T) {
	t.Parallel()
	var stamps sync.Map
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		query := r.URL.Query()
		mac := hmac.New(sha256.New, []byte("signing key"))
		mac.Write([]byte(query.Get("at")))
		first, again := stamps.LoadOrStore(r.URL.Path, query.Get("at"))
		if !again {
			w.WriteHeader(http.StatusInternalServerError)
		}
		heading(w, fmt.Sprint(query.Get("sign") == fmt.Sprintf("%x", mac.Sum(nil)) && first != query.Get("at")))
	})
	p := newProject(t, site.base, headingSpec).setenv("KEY", "signing key")
	p.edit("for: {n: 1..3}", "for: {n: 1..3}\n    query:\n      at: ${{ now().UnixMilli() }}\n      sign: ${{ hmac_sha256(env.KEY, string(request.query.at)) }}")
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	sameRows(t, p.firstColumn("out.csv"), []string{"true", "true", "true"})
}

func TestSavedFilesAreWhole(t *testing.T) {
	onBothStores(t, func(t *testing.T, use func(*project) *project) {
		content := strings.Repeat("\x00\xff binary ", 50_000)
		site := pages(t, func(w http.ResponseWriter, _ *http.Request, visit int) {
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			fmt.Fprint(w, content[:len(content)*min(visit, 2)/2])
		})
		p := use(newProject(t, site.base, `
start:
  - url: BASE/${{ task.name }}
    for: {name: [a, b]}
parsers:
  file:
    save: files/${{ task.name }}.bin
`))
		p.run(0, "run", "spec.yaml")
		files, err := os.ReadDir(p.path("files"))
		must(t, err)
		equal(t, "files", len(files), 2)
		equal(t, "the files are whole", p.read("files/a.bin") == content && p.read("files/b.bin") == content, true)
	})
}

func TestTwoPagesCannotBeSavedAsOneFile(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		time.Sleep(20 * time.Millisecond) // file times are coarser than the clock
		fmt.Fprint(w, path.Dir(r.URL.Path), visit)
	})
	p := newProject(t, site.base, `
start: [{url: [BASE/a/1, BASE/a/2]}]
parsers: {file: {save: files/logo.png}}
`)
	p.run(0, "run", "spec.yaml") // their content is the same
	p.run(0, "run", "spec.yaml")
	equal(t, "the file after a second run", p.read("files/logo.png"), "/a2")
	p.edit("/a/2", "/b/2")
	p.run(3, "run", "spec.yaml").says("1 request: cannot save", "already holds another page")
}

func TestPageBuiltByJavaScript(t *testing.T) {
	t.Parallel()
	testserver.Chromium(t)
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/more" {
			fmt.Fprintf(w, "<li>row %s</li>", r.URL.RawQuery)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<ul></ul><button onclick="more()">Load more</button><script>
let n = 0
async function more() {
  document.querySelector("ul").innerHTML += await (await fetch("/more?" + ++n)).text()
  if (n == 4) document.querySelector("button").remove()
}
more()</script>`)
	})
	p := newProject(t, site.base, `
start:
  - url: BASE/
    timeout: 90s
    render: {wait_for: li, steps: [{click: button, times: 20}]}
parsers: {list: {items: {row: {each: li, fields: {text: .}}}}}
`)
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	sameRows(t, p.firstColumn("out.csv"), []string{"row 1", "row 2", "row 3", "row 4"})
	p.setenv("PATH", p.dir).run(1, "run", "spec.yaml").says("Chromium", "install")
}

func TestLinksAreSentAsABrowserSendsThem(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		switch r.URL.Path {
		case "/":
			http.Redirect(w, r, "/x/y", http.StatusFound)
		case "/x/y":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, "<meta charset=gbk><base href='../lib/'><a href=p></a><a href='/t\ne\ta'></a><a href='/\xb2\xe8?k=\xb2\xe8'></a>",
				"<a href='/v?z=1&bare&a=%252F#one'></a><a href='/v?z=1&bare&a=%252F#two'></a>")
		default:
			heading(w, html.EscapeString(r.RequestURI))
		}
	})
	p := newProject(t, site.base, `
start: BASE/
parsers:
  index: {follow: [{select: a, parse: page}]}
  page: {items: {page: {fields: {target: h1}}}}
`)
	p.run(0, "run", "spec.yaml", "-o", "out.csv")
	sameRows(t, p.firstColumn("out.csv"), []string{"/lib/p", "/tea", "/%E8%8C%B6?k=%B2%E8", "/v?z=1&bare&a=%252F"})
	equal(t, "fetches of the page with two fragments", site.hits("/v"), 1)
}
