package learn_test

import (
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/cli"
)

// A folder is the working directory of a test.
type folder struct{ *testing.T }

func newFolder(t *testing.T, files map[string]string) folder {
	t.Chdir(t.TempDir())
	f := folder{t}
	for name, content := range files {
		f.write(name, content)
	}
	return f
}

func (f folder) write(name, content string) {
	f.Helper()
	_ = os.MkdirAll(filepath.Dir(name), 0o777) // the write fails if this does
	if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
		f.Fatal(err)
	}
}

func (f folder) files() map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(".", func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path) // a folder has none
		all[filepath.ToSlash(path)] = string(data)
		return nil
	})
	return all
}

// run gives a command, and returns all that it printed.
func (f folder) run(code int, args ...string) string {
	f.Helper()
	var out strings.Builder
	if got := cli.Main(args, nil, &out, &out); got != code {
		f.Fatalf("%q exited with %d, not %d:\n%s\n%s", args, got, code, &out, f.files()["s.yaml"])
	}
	return out.String()
}

// learn also checks that a call which succeeds leaves tests that pass.
func (f folder) learn(code int, args ...string) string {
	f.Helper()
	out := f.run(code, append([]string{"learn", "s.yaml"}, args...)...)
	if code == 0 {
		f.run(0, "test", "s.yaml")
	}
	return out
}

func (f folder) holds(got string, texts ...string) {
	f.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			f.Fatalf("%q is not in\n%s", text, got)
		}
	}
}

func (f folder) specHolds(texts ...string) { f.Helper(); f.holds(f.files()["s.yaml"], texts...) }

// book has the price that is paid in .now. In a sale, .price has another.
func book(title, price, now, more string) string {
	return fmt.Sprintf(`<!doctype html><h1>%s</h1><p class="price">$%s</p><p class="now">$%s</p>%s`, title, price, now, more)
}

var books = map[string]string{
	"a/page.html": book("Knots", "12.50", "12.50", `<p class="stock">4</p>`),
	"b/page.html": book("Tides", "30.00", "19.90", `<p class="stock">ask us</p>`),
	"c.html":      book(`E = mc² &amp; "other"&nbsp;${{ tales }}`, "8.00", "7.00", ""),
}

func TestTheOrderOfCallsDoesNotCount(t *testing.T) {
	calls := [][]string{
		{"a/page.html", "title=Knots", "price=12.50", "stock=4"},
		{"b/page.html", "title=Tides"},
		{"c.html", "title= E = mc² &\t\"other\"\u00a0${{ tales }}\n", "price=7.00", "stock="},
	}
	var first string
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		f := newFolder(t, books)
		for _, i := range order {
			f.learn(0, calls[i]...)
		}
		// What .price gave on the second page, where no price was typed, has not kept .now out.
		f.specHolds("select: .now")
		_, spec, _ := strings.Cut(f.files()["s.yaml"], "parsers:")
		if spec, _, _ = strings.Cut(spec, "tests:"); first == "" {
			first = spec
		} else if spec != first {
			t.Errorf("the order %v gave%s\nand not%s", order, spec, first)
		}
		f.holds(f.run(0, "test", "s.yaml"), "3 passed")
		f.holds(f.run(0, "run", "s.yaml"), `"title"`)
	}
}

func TestAValueThatIsNotFoundBindsNothing(t *testing.T) {
	f := newFolder(t, books)
	f.holds(f.learn(3, "a/page.html", "title=Knost", "stock=4"), `title: "Knost" is nowhere on the page`, `nearest: "Knots"`)
	f.run(0, "test", "s.yaml")
	f.learn(0, "b/page.html", "title=Tides")
	f.holds(f.files()["tests/s/detail-page.expect.json"], `"title": "Knots"`)
}

func TestThePageAgainCorrectsItsExample(t *testing.T) {
	f := newFolder(t, books)
	f.write("twin.html", books["b/page.html"]+"\n")
	f.learn(0, "twin.html", "price=19.90")
	f.holds(f.learn(3, "b/page.html", "price=30.00"), "no selector is right on every example")
	f.run(3, "test", "s.yaml")
	f.learn(0, "b/page.html", "price=19.90")
	f.holds(f.run(0, "test", "s.yaml"), "2 passed")
	f.specHolds("price: {select: .now, type: decimal}")
}

const written = `# Books.
start: ./a/page.html
parsers:
    book:
        items:
            book:
                fields:
                    title: 'body > h1'   # mine
                    price: {select: ".price", type: decimal, default: 0}
tests:
- {name: mine, file: a/page.html}
`

func TestWhatAPersonWroteStaysWhileItIsRight(t *testing.T) {
	f := newFolder(t, books)
	f.write("s.yaml", written)
	f.run(0, "test", "s.yaml", "--update")
	f.holds(f.learn(0, "c.html", "price=7.00"), "price.select: .now")
	f.holds(f.learn(0, "b/page.html", "title=Tides"), "kept   title")
	f.specHolds(strings.Replace(written, ".price", ".now", 1))

	// The person's test binds: no selector gives 12.50 there and nothing on its twin.
	f.write("twin.html", books["a/page.html"]+"\n")
	f.learn(3, "twin.html", "price=")
	f.specHolds(`{select: ".now", type: decimal, default: 0}`)
}

func TestAnExpectedValueThatIsEditedBinds(t *testing.T) {
	f := newFolder(t, books)
	f.learn(0, "a/page.html", "price=12.50")
	f.learn(0, "b/page.html", "title=Tides")
	const expect = "tests/s/detail-page-2.expect.json"
	f.write(expect, strings.Replace(f.files()[expect], "30.00", "19.9", 1))
	f.learn(0, "a/page.html", "price=12.50")
	f.specHolds("select: .now")
}

func TestEachRowThatIsShownIsAnExample(t *testing.T) {
	f := newFolder(t, map[string]string{"ports.html": `<table><tr><th>Name<th>Depth
		<tr class=odd><td>Hull<td>4.5 m<tr class=even><td>Leith<td>n/a<tr class=odd><td>Oban<td>7 m</table>`})
	f.holds(f.learn(0, "ports.html", "--rows", "name=Hull", "depth=4.5"), "depth is in 2 of 3 rows")
	f.holds(f.learn(3, "ports.html", "name=Oban", "depth=4.5"), "is nowhere in the row")
	f.learn(0, "ports.html", "name=Leith", "depth=")
	f.holds(f.run(0, "run", "s.yaml"), `{"name":"Hull","depth":4.5}`, `{"name":"Leith","depth":null}`, `{"name":"Oban","depth":7}`)
}

func TestOneValueOfAListIsAListOfOne(t *testing.T) {
	f := newFolder(t, map[string]string{"1.html": "<h1>A</h1><i class=tag>sea</i><i class=tag>maps</i>", "2.html": "<h1>B</h1><i class=tag>soup</i>"})
	f.learn(0, "2.html", "tags=soup")
	f.learn(0, "1.html", "tags=sea", "tags=maps")
	f.specHolds("tags: {select: .tag, all: true}")
}

func TestAListMayBeTypedInAnyOrder(t *testing.T) {
	f := newFolder(t, map[string]string{"a.html": `<ul class="tags"><li>sea<li>maps<li>knots</ul>`})
	f.learn(0, "a.html", "tag=knots", "tag=maps", "tag=sea")
	f.holds(f.run(0, "run", "s.yaml"), `{"tag":["sea","maps","knots"]}`)
}

func TestAValueMayBeTypedWithPlainSigns(t *testing.T) {
	f := newFolder(t, map[string]string{"a.html": "<h1>It’s a “Cafe\u0301” – Ti\u00addes</h1>"})
	f.holds(f.learn(0, "a.html", `title=It's a "Café" - Tides`), "the page spells it", "title: h1")
}

func TestTheValueOfAnotherFieldIsNoLabel(t *testing.T) {
	page := func(cuisine, street string) string {
		return "<div><i>" + cuisine + "</i><br>" + street + "<br>Open late</div>"
	}
	f := newFolder(t, map[string]string{"a.html": page("Italian", "1 Quay St"), "b.html": page("Italian", "9 Pier Rd"), "c.html": page("Thai", "4 Dock Ln")})
	f.learn(0, "a.html", "cuisine=Italian", "street=1 Quay St")
	f.learn(0, "b.html", "cuisine=Italian", "street=9 Pier Rd")
	f.holds(f.run(0, "try", "s.yaml", "c.html"), `"4 Dock Ln"`)
}

func TestParentIsWrittenIntoATestThatIsThere(t *testing.T) {
	f := newFolder(t, map[string]string{"b.html": "<h1>Tides</h1>", "l.html": "<h2>Sea</h2><a href=b.html>x</a>", "s.yaml": `start: ./l.html
parsers:
  list: {follow: {select: a, parse: book, with: {shelf: h2}}}
  book: {items: {book: {fields: {shelf: {expr: parent.shelf}}}}}
`})
	f.learn(0, "b.html", "title=Tides")
	f.holds(f.learn(0, "b.html", "--parent", "shelf=Sea", "title=Tides"), `shelf gives "Sea"`)
}

func TestAListDoesNotReplaceAStartOfManyPages(t *testing.T) {
	f := newFolder(t, map[string]string{
		"b/1.html": "<h1>Tides</h1>", "b/2.html": "<h1>Knots</h1>", "l.html": "<ul><li><a href=b/1.html>Tides</a><li><a href=b/2.html>Knots</a></ul>",
		"s.yaml": "start:\n  - {url: 'https://books.example/${{ task.n }}', for: {n: [1, 2]}}\nparsers:\n  book: {items: {book: {fields: {title: h1}}}}\n",
	})
	f.holds(f.learn(0, "b/1.html", "--url", "https://books.example/b/1.html", "--from", "l.html", "--from-url", "https://books.example/"), "as well")
	f.specHolds("https://books.example/${{ task.n }}")
}

func TestRowsThatAreGoneAreNoExamples(t *testing.T) {
	list := func(row string, cells ...any) string {
		return fmt.Sprintf("<ul>"+strings.Repeat(row, 3)+"</ul>", cells...)
	}
	f := newFolder(t, map[string]string{"l.html": list("<li class=job><b>%s</b><u>%s</u><i>%s</i>", "Welder", "Acme", "Leeds", "Nurse", "Bolt", "York", "Cook", "Cog", "Bath")})
	f.learn(0, "l.html", "--rows", "role=Welder", "firm=Acme", "city=Leeds")
	if err := os.Remove("tests/s/learn.notes"); err != nil {
		t.Fatal(err)
	}
	f.write("l.html", list("<li class=post><h3>%s</h3><em>%s</em><p class=town>%s</p>", "Pilot", "Dyn", "Leeds", "Baker", "Eon", "Bath", "Clerk", "Fox", "York"))
	f.learn(0, "l.html", "--rows", "role=Pilot", "firm=Dyn", "city=Leeds")
	f.specHolds("city: .town")
	f.holds(f.run(0, "run", "s.yaml"), `"role":"Clerk","firm":"Fox","city":"York"`)
}

func TestAFailedCallWritesNothing(t *testing.T) {
	f := newFolder(t, books)
	try := func(code int, says string, args ...string) {
		t.Helper()
		before := f.files()
		if f.holds(f.learn(code, args...), says); !maps.Equal(before, f.files()) {
			t.Errorf("%q changed some file", args)
		}
	}
	try(3, "nothing was written", "c.html", "title=zzz")
	try(3, "no field yet", "c.html", "title=")
	try(3, "leave out --rows", "b/page.html", "title=Tides", "price=19.90", "--rows")
	try(2, "name the page before", "title=Knots")
	try(2, "in quotes", "c.html", "title=Two", "words")
	try(2, "at least one value", "c.html")
	f.write("tests/s/detail-page.expect.json.part/x", "in the way")
	try(1, "cannot write", "a/page.html", "title=Knots")
	f.write("s.yaml", strings.Replace(written, "tests:", "    other: {items: {other: {fields: {title: h1}}}}\ntests:", 1))
	try(2, "--parser book --item book or --parser other --item other", "b/page.html", "title=Tides")
	try(2, `did you mean "book"`, "b/page.html", "title=Tides", "--parser", "bok")
	f.write("base.yaml", written)
	f.write("s.yaml", "extends: base.yaml\n")
	try(1, "tests comes from base.yaml", "b/page.html", "title=Tides")
}

func TestAURLIsFetchedAsTheSpecSaysAndSecretsStayOut(t *testing.T) {
	page := books["a/page.html"]
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/7" || r.Header.Get("X-Key") != "open-sesame" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, page, "<i>open-sesame</i>")
	}))
	defer site.Close()
	t.Setenv("SHOP_KEY", "open-sesame")
	f := newFolder(t, map[string]string{"s.yaml": "start: " + site.URL + "\nhttp: {headers: {X-Key: '${{ env.SHOP_KEY }}'}}\nparsers: {p: {items: {b: {fields: {title: h1}}}}}\n"})
	f.holds(f.learn(1, site.URL+"/8", "price=12.50"), "status 404")
	url := site.URL + "/7?key=open-sesame"
	f.learn(0, url, "price=12.50")
	f.specHolds("/7?key=${{ env.SHOP_KEY }}")

	page = book("Knots", "13.00", "13.00", `<p class="stock">4</p>`)
	f.holds(f.learn(0, url, "stock=4"), `no longer has "12.50"`)
	f.holds(f.run(0, "test", "s.yaml"), "1 passed")
	for name, content := range f.files() {
		if strings.Contains(name+content, "sesame") {
			t.Errorf("%s has the secret", name)
		}
	}
}
