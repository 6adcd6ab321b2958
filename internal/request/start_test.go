package request

import (
	"fmt"
	"strings"
	"testing"

	"crawlrun/internal/value"
)

func TestMistakesAtLoad(t *testing.T) {
	for entry, part := range map[string]string{
		`books.test/list`:        "1:9 cannot start at this URL: begin it with https://",
		`ftp://books.test/`:      "only http and https",
		`{parse: list}`:          "has no url",
		`{url: ./a, parse: lst}`: `did you mean "list"?`,
		`{url: './${{ task.n }}.html', for: {n: 1..2}}`:                   "a row cannot name a saved page",
		`{url: 'http://b.test/${{ task.pgae }}', for: {page: 1..2}}`:      `1:39 task has no "pgae"; did you mean "page"?`,
		`'http://b.test/${{ task.id }}'`:                                  "has no rows",
		`'http://b.test/${{ request.query }}'`:                            "a url cannot read request",
		`{url: ./a, method: 'G T'}`:                                       "not a method",
		`{url: ./a, encoding: klingon}`:                                   "klingon",
		`{url: ./a, headers: {'X A': b}}`:                                 "name of a header",
		`{url: ./a, query: {a: {b: c}}}`:                                  `"a[key]"`,
		`{url: ./a, form: {a: null, b: 'null', c: , d: []}}`:              "1:30 this is sent as the text null",
		`{url: ./a, query: {a: [b, ~]}}`:                                  "sent as the text ~",
		`{url: ./a, form: '${{ 1 }}&b=2'}`:                                "use body",
		`{url: [./a, ./b], query: {s: '${{ request.query.ts }}', ts: 1}}`: "only the entries above it",
	} {
		list := compile(t, "start: ["+entry+"]").diags.List
		if len(list) != 1 || !strings.Contains(fmt.Sprintf("%d:%d %s", list[0].Pos.Line, list[0].Pos.Col, list[0].Message), part) {
			t.Errorf("%s: got %v, want %q", entry, list, part)
		}
	}
}

func TestRows(t *testing.T) {
	p := load(t, "start: [{file: a.csv, when: task.kind == 1}]")
	want(t, "varied", p.starts.VariedHosts(), true)
	want(t, "columns", len(p.starts.NeedsColumns(0)), 2)
	want(t, "url", p.start(values{"kind": 1, "url": " HTTP://Books.test/1 "}).URL(), "http://books.test/1")

	if requests, err := p.starts.Requests(0, values{"kind": 2}, value.Run{}); requests != nil || err != nil {
		t.Errorf("a row that `when` leaves out gave %v, %v", requests, err)
	}
	_, err := p.starts.Requests(0, values{"kind": 1, "url": nil}, value.Run{})
	wantError(t, err, "`task.url`: the value is null")
	_, err = p.starts.Requests(0, values{"kind": "1"}, value.Run{})
	wantError(t, err, "cannot compare")

	fixed := load(t, "start: [{file: a.csv, url: '${{ env.BASE }}/${{ task.id }}'}]", "BASE=http://books.test:81")
	want(t, "varied", fixed.starts.VariedHosts(), false)
	want(t, "host", fixed.start(values{"id": 1}).Host(), "books.test:81")
}

func TestWithIsAddedToWhatWasInherited(t *testing.T) {
	p := load(t, "start: [http://books.test/]")
	child := p.follow(0, p.start(nil), "http://books.test/a", nil, value.Field{Name: "a", Value: 1}, value.Field{Name: "b", Value: 1})
	grandchild := p.stored(p.follow(0, child, "http://books.test/b", nil, value.Field{Name: "b", Value: 2}))
	want(t, "parent", value.Text(grandchild.Parent), `{"a":1,"b":2}`)
	want(t, "depth", grandchild.Depth, 2)
}
