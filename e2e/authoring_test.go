package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"crawlrun/internal/testserver"
)

// everything gives the names and contents of all the project's files under a folder.
func (p *project) everything(folder string) string {
	var all strings.Builder
	must(p.t, fs.WalkDir(os.DirFS(p.dir), folder, func(name string, entry fs.DirEntry, err error) error {
		if all.WriteString(name + "\n"); err == nil && !entry.IsDir() {
			all.WriteString(p.read(name))
		}
		return err
	}))
	return all.String()
}

func TestInitWorksAtOnceAndReplacesNothing(t *testing.T) {
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	p.run(0, "init", "crawls/书店.yaml")
	const spec = "crawls/书店.yaml"
	holds(t, p.read(spec), "# yaml-language-server: $schema=spec.schema.json")
	equal(t, "schema", p.read("crawls/spec.schema.json"), p.run(0, "schema").stdout.String())
	before := p.everything(".")
	equal(t, "validate", p.run(0, "validate", spec).stderr.String(), spec+": ok\n")
	p.run(0, "try", spec).prints("0 items, 3 links")
	p.run(0, "test", spec).says("1 passed, 0 failed")
	p.run(1, "init", spec).says("already there")
	p.run(2, "init", "a: b").says("letters, digits")
	equal(t, "the folder", p.everything("."), before)
	equal(t, "items", len(lines(p.run(0, "run", spec).stdout.String())), 3)

	p.write("crawls/spec.schema.json", "mine")
	p.run(0, "init", "crawls/second")
	equal(t, "schema", p.read("crawls/spec.schema.json"), "mine")
}

const signedSpec = `
login:
  steps:
    - url: ${{ env.SITE }}/login
      form: {password: "${{ env.PASSWORD }}"}
      page: {token: .token}
start:
  - url: ${{ env.SITE }}/search
    file: words.csv
    query:
      sign: ${{ hmac_sha256(env.KEY, string(now().Unix())) }}
    form: {q: "${{ task.word }}", key: "${{ env.KEY }}"}
rules:
  - {when: status == 404, then: accept}
parsers:
  found:
    items:
      hit:
        fields:
          name: h1
          echo: .echo
          status: {expr: status}
          total: {expr: 'headers["x-total"]', type: int}
          seen: {expr: now()}
    follow:
      - select: a
        json: {key: "${{ env.KEY }}", n: 9007199254740993}
        with: {from: h1}
tests:
  - {name: Green tea, task: {word: tea}}
`

func TestRecordingsReplayOfflineWithNoSecrets(t *testing.T) {
	t.Parallel()
	secrets := []string{"pass word&1", "key-51c2", "token-90ab77", "cookie-17fe03", "fresh-6620aa"}
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/login" && r.FormValue("password") == secrets[0] {
			w.Header().Set("Set-Cookie", "sid="+secrets[3])
			fmt.Fprintf(w, `<p class=token>%s</p>`, secrets[2])
			return
		}
		if r.Header.Get("Cookie") != "sid="+secrets[3] || r.PostFormValue("q") != "tea" || len(r.FormValue("sign")) != 64 {
			http.Error(w, "no", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=gbk")
		w.Header().Set("Set-Cookie", "more="+secrets[4])
		w.Header().Set("X-Total", "41")
		w.Header().Set("X-Trace", "unread-header")
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprintf(w, "<h1>\xb2\xe8</h1><p class=echo>%s</p><a href='http://%s/more'>more</a>", strings.Join(secrets, " "), r.Host)
	})
	p := newProject(t, "", signedSpec)
	p.write("words.csv", "Word\ntea\n")
	p.run(3, "test", "spec.yaml").says("tests/spec/green-tea.html is not there", "--record")
	p.setenv("SITE", site.base).setenv("PASSWORD", secrets[0]).setenv("KEY", secrets[1])
	recorded := p.run(0, "test", "spec.yaml", "--record").says("status 404", "secrets hidden")
	tried := p.run(0, "try", "spec.yaml").prints(`"茶"`, "matches: accept", `{"word":"tea"}`)
	asJSON := p.run(0, "try", "spec.yaml", "--json").prints(`"selector": "h1"`)
	lacks(t, p.everything("tests")+recorded.stderr.String()+tried.stdout.String()+asJSON.stdout.String(), append(secrets, site.base, "unread-header")...)
	holds(t, p.read("tests/spec/green-tea.expect.json"), `"name": "茶"`, `"status": 404`, `"total": 41`, `"seen": "2025-01-15T12:00:00Z"`,
		`"rule": "status == 404"`, `"url": "[env.SITE]/more"`, `"method": "POST"`, "9007199254740993", `"from": "茶"`)

	hits := site.hits("/")
	p.run(0, "test", "spec.yaml").says("1 passed")
	p.env = []string{"TZ=Asia/Tokyo"}
	p.run(0, "test", "spec.yaml").says("1 passed")
	equal(t, "requests", site.hits("/"), hits)
}

const savedSpec = `
start: [{url: ./site/index.html}]
parsers:
  page:
    items:
      row:
        each: li
        fields:
          n: {select: ., type: int}
          at: {expr: url}
    follow: a
tests:
  - {name: rows, file: site/index.html}
`

func TestFailedTestsPointAtTheField(t *testing.T) {
	t.Parallel()
	p := newProject(t, "", savedSpec)
	p.write("site/index.html", "<li>1<li>9007199254740993<li>3</li><a href=b.html>b</a>")
	p.run(3, "test", "spec.yaml").says("tests/spec/rows.expect.json is not there", "--update")
	p.write("site/index.html.meta.json", `{"version": 1, "status": 203}`)
	p.run(0, "test", "spec.yaml", "--update", "--record").says("kept site/index.html")
	const expect = "tests/spec/rows.expect.json"
	holds(t, p.read(expect), "file:///site/b.html")
	lacks(t, p.read(expect), p.dir)
	p.write(expect, "\ufeff"+strings.NewReplacer("\n", "\r\n", `"n": 3`, `"n": 3.0`).Replace(p.read(expect)))
	p.run(0, "test", "spec.yaml")

	for page, said := range map[string]string{
		"<li>1<li>9007199254740992<li>3</li><a href=b.html>b</a>":      "items.row[1].n: expected 9007199254740993, got 9007199254740992\n         if the new",
		"<li>0<li>1<li>9007199254740993<li>3</li><a href=b.html>b</a>": `items.row[0]: not expected; got {"at":"file:///site/index.html","n":0}` + "\n         if the new",
		"<li>1<li>9007199254740993<li>3":                               "links[0]: missing",
		"<p>Blocked":                                                   `verdict: expected "accept", got "retry"`,
	} {
		p.write("site/index.html", page)
		p.run(3, "test", "spec.yaml").says(said, "0 passed, 1 failed")
	}
	p.run(2, "test", "spec.yaml", "--only", "other").says(`no test has "other"`)
	p.edit("tests:", "x-tests:")
	p.run(2, "test", "spec.yaml").says("there are no tests")
}

func TestTestsWriteOnlyTheirOwnFiles(t *testing.T) {
	t.Parallel()
	p := &project{t: t, dir: t.TempDir()}
	p.write("in/site/index.html", "<li>1")
	p.write("in/data.json", `{"mine": true}`)
	p.write("out/keep", "")
	must(t, os.Symlink("../out", p.path("in/link")))
	for _, c := range []struct {
		keys, said string
		code       int
	}{
		{"expect: ../out/x.json", "outside the spec's folder", 3},
		{"expect: link/x.json", "cannot write link/x.json", 3},
		{"expect: data.json", "no expectation of this crawlrun", 3},
		{"expect: " + p.path("out/x.json"), "relative to the spec", 2},
		{"expect: site/index.html", "the same file", 2},
		{"parser: pag", `did you mean "page"`, 2},
		{"name: rows}\n  - {name: ROWS", "would share", 2},
	} {
		p.write("in/spec.yaml", strings.Replace(savedSpec, "name: rows, file: site/index.html", "file: site/index.html, "+c.keys, 1))
		p.run(c.code, "test", "in/spec.yaml", "--update").says(c.said)
	}
	equal(t, "outside", p.everything("out"), "out\nout/keep\n")
	equal(t, "data.json", p.read("in/data.json"), `{"mine": true}`)
}

func TestInheritedTestsLeaveTheBaseAlone(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) { fmt.Fprintf(w, "<h1>%s</h1>", r.URL.Path) })
	p := newProject(t, site.base, "vars: {lang: en}\nstart: BASE/${{ vars.lang }}\nparsers: {p: {items: {i: {fields: {path: h1}}}}}\ntests: [{name: home}]")
	p.run(0, "test", "spec.yaml", "--record")
	before := p.everything("tests")
	p.write("shops/de.yaml", "extends: ../spec.yaml\nvars: {lang: de}")
	p.run(0, "test", "shops/de.yaml")
	p.run(3, "test", "shops/de.yaml", "--record").says("recorded shops/tests/de/home.", `expected "/en", got "/de"`)
	p.run(0, "test", "shops/de.yaml", "--update").says("see shops/tests/de/home.expect.json")
	p.run(0, "test", "spec.yaml", "shops/de.yaml").says("2 passed")
	equal(t, "the base's files", p.everything("tests"), before)
}

func TestRecordingFollowsRedirectsAndSurvivesAnOutage(t *testing.T) {
	t.Parallel()
	site := pages(t, func(w http.ResponseWriter, r *http.Request, visit int) {
		switch {
		case visit > 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.URL.Path == "/old":
			http.Redirect(w, r, "/v2/list", http.StatusFound)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"next": "more"}`)
		}
	})
	p := newProject(t, site.base, "start: [{url: BASE/old}]\nparsers: {list: {next: $.next}}\ntests: [{name: list}]")
	p.run(0, "test", "spec.yaml", "--record").says("recorded tests/spec/list.json")
	holds(t, p.read("tests/spec/list.expect.json"), site.base+"/v2/more")
	p.run(3, "test", "spec.yaml", "--record").says("status 503", "was kept")
	p.run(0, "test", "spec.yaml")
}

const tableSpec = `
tasks:
  table: job
  where: id > 1
  batch: {every: 1d}
http:
  headers: {X-Key: in-the-spec}
  cache: cache
start: [{url: "BASE/job/${{ task.id }}"}]
sinks: [{file: out.jsonl}]
parsers:
  job:
    update: [{when: exists("h1"), set: {note: '${{ text("h1") }}'}}]
    follow: [{select: a, parse: file, with: {title: h1}}]
  file:
    save: files/${{ task.id }}.txt
    items: {file: {fields: {title: {expr: parent.title}, size: .size}}}
`

func TestTryOnlyReads(t *testing.T) {
	t.Parallel()
	page := func(w http.ResponseWriter, r *http.Request, _ int) {
		_, _ = io.WriteString(w, "<h1>"+r.URL.Path+"\x1b[2J\u202e</h1><a href=/file>key:"+r.Header.Get("X-Key")+".</a>")
	}
	site, other := pages(t, page), pages(t, page)
	p := newProject(t, site.base, tableSpec)
	p.run(1, "try", "spec.yaml", "--database", "sqlite:none.db").says("none.db", "--task")
	db := openDatabase(t, testserver.MySQL(t).NewDatabase(t))
	p.setenv("CRAWLRUN_DATABASE", db.url)
	db.exec("create table job (id int primary key, state int, note text)", "insert into job values (1, 0, ''), (2, 0, ''), (3, 1, '')")
	before := p.everything(".")

	first := p.run(0, "try", "spec.yaml").prints(site.base+"/job/2", "Updates to the task row", "key:in-the-spec.")
	asJSON := p.run(0, "try", "spec.yaml", "--task", "3", "--json").prints("/job/3", `"state": 1`)
	lacks(t, first.stdout.String()+asJSON.stdout.String(), "\x1b", "\u202e")
	p.run(0, "try", "spec.yaml", "--task", "id=9", "--parser", "file").prints("Via", `{"title":"/job/9`, `".size" matched nothing`, "files/9.txt")
	p.run(0, "try", "spec.yaml", site.base+"/file", "--parser", "file", "--task", `{"id": 4}`).prints("--parent title=VALUE")
	p.run(0, "try", "spec.yaml", other.base+"/job/1", "--parser", "job").prints("key:.", "--task id=VALUE")
	p.run(1, "try", "spec.yaml", "--task", "3x").says(`no row whose id is "3x"`)
	p.run(2, "try", "spec.yaml", "--parser", "jbo").says(`did you mean "job"`)
	p.run(2, "try", "spec.yaml", "lost.html").says("there is no file lost.html")

	equal(t, "the folder", p.everything("."), before)
	lacks(t, before, "none.db")
	sameRows(t, db.rows("select * from job"), []string{"1|0|", "2|0|", "3|1|"})
	equal(t, "tables", len(db.rows("show tables")), 1)
}
