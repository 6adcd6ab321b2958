package extract

import (
	"fmt"
	"testing"
	"time"

	"crawlrun/internal/dedup"
)

func TestItems(t *testing.T) {
	const table = `<h1>T</h1><table><tr><th>n<tr id=a><td>1<td>x<tr id=b><td>2<td>3</table>`
	const blocked = "<h2>Are you a robot?</h2>"
	readPages(t, "", []pageCase{
		{"items: {i: {each: tr, key: n, fields: {n: td, u: {expr: task.id}}}}", table, `{"n":"1","u":7} {"n":"2","u":7}`},
		{"page: {t: h1, u: {expr: page.t + '!'}}, items: {i: {each: '#a', fields: {t: {expr: page.u + text('td')}}}}", table, `{"t":"T!1"}`},
		{"items: {i: {each: tr, when: item.n > 1, fields: {n: {select: td, type: int}, m: {select: td + td, type: int}}}}", table, `{"n":2,"m":3}`},
		{"items: {i: {each: tr, fields: {n: {select: td, type: int}, d: {expr: item.n * 2}, id: '@id'}}}", table, `{"n":1,"d":2,"id":"a"} {"n":2,"d":4,"id":"b"}`},
		{"items: {i: {each: tr, fields: {n: {select: u, type: int}, d: {expr: item.n * 2}, id: '@id'}}}", table, "retry [expression error] ..."},
		{"items: {i: {when: item.t == 'other', fields: {t: h1}}}", table, ``},
		{"items: {i: {each: 'tr[id]', fields: {id: '@id'}, follow: [{url: '/i/${{ item.id }}', parse: q}]}}", table, `{"id":"a"} {"id":"b"} q</i/a> q</i/b>`},
		{"items: {i: {key: k, fields: {t: h1, k: u}}}", table, `retry [missing field] field i.k (spec.yaml:1): it is part of the key, but "u" matched nothing...`},
		{"items: {i: {key: k, fields: {k: u}}}", "<u></u>", `retry [missing field] ...its text is empty...`},
		{"page: {n: {select: u, required: true}}, items: {i: {fields: {t: h1}}}", table, `retry [missing field] field page.n ...`},

		{"items: {i: {key: t, fields: {t: h1, n: count(//td), d: {default: 1}}}}, follow: [[nav, a]]", blocked,
			`retry [nothing found] parser p found nothing: nothing matched "h1" (spec.yaml:1), "count(//td)" (spec.yaml:1), ["nav" "a"] (spec.yaml:1); ...empty...(at ` + startURL + `)`},
		{"items: {i: {when: exists('h1'), fields: {t: h2}}}", blocked, "retry [nothing found] ..."},
		{"page: {t: h1}, items: {i: {fields: {t: {expr: page.t}}}}", blocked, "retry [nothing found] ..."},
		{"items: {i: {fields: {t: h1}}, seen: {fields: {id: {expr: task.id}}}}, follow: [{url: /reviews, parse: q}]", blocked, "retry [nothing found] ..."},
		{"items: {i: {fields: {t: h1}}}, next: {query: {p: 2}, max: 3}", blocked, "retry [nothing found] ..."},
		{"items: {seen: {fields: {id: {expr: task.id}}}}", blocked, `{"id":7}`},
		{
			"empty: exists('h2'), page: {n: {select: u, required: true}}, follow: [{url: '/${{ page.n }}'}], next: {query: {p: 2}}," +
				"items: {i: {key: k, fields: {t: h2, k: u}}, seen: {fields: {id: {expr: task.id}}}}",
			blocked, `{"id":7} paging:empty page=1`,
		},
	})
}

func TestItemMarks(t *testing.T) {
	marks := func(setting, body string) (list []dedup.Mark) {
		c := begin(t, "dedup: {"+setting+"}\nparsers: {p: {items: {i: {each: '$[*]', fields: {from: $.from, to: $.to}}, j: {each: '$[0]', fields: {to: $.to}}}}}")
		for _, it := range c.read(body).Items {
			list = append(list, it.Mark)
		}
		return list
	}
	const body = `[{"from":"A","to":"B"}, {"from":"B","to":"A"}, {"from":"A","to":0}, {"from":"A","to":null}, {"from":"A","to":"0"}, {"to":"B","from":"A"}]`
	for setting, want := range map[string]int{"items: run": 6, "items: run, item_fields: from": 3, "items: none": 1} {
		different := map[dedup.Mark]bool{}
		for _, m := range marks(setting, body) {
			different[m] = true
		}
		if len(different) != want {
			t.Errorf("%s: %d different marks, want %d", setting, len(different), want)
		}
	}
	key := marks("items: run", body)[0].Run
	for setting, want := range map[string]dedup.Mark{
		"items: none": {}, "items: run": {Run: key}, "items: forever": {Run: key, Lasting: key}, "items: 2h": {Run: key, Lasting: key, TTL: 2 * time.Hour},
	} {
		if got := marks(setting, body)[0]; got != want || key.IsZero() {
			t.Errorf("%s gave %v", setting, got)
		}
	}
}

func TestPartsOfOneRow(t *testing.T) {
	c := begin(t, `dedup: {items: run, item_fields: id}
parsers:
  list: {items: {i: {key: id, fields: {id: {select: b, type: int}, n: b, h: {select: b, hidden: true}}, follow: [{url: /d, parse: detail}]}}}
  detail: {items: {i: {fields: {id: {expr: int(text('b'))}, all: {select: b, all: true}, j: {select: [b, $]}, c: count(//b)}}}}`)
	expect(t, "shapes", fmt.Sprint(c.Shapes()), "[{i [{id int} {n string}] [id]} {i [{id int} {all json} {j } {c }] [id]}]")
	first := c.read("<b>1</b>")
	if second := c.goTo(first.Follow[0]).read("<b>1</b>"); first.Items[0].Mark == second.Items[0].Mark {
		t.Error("the second parser's columns would be dropped as a repeat")
	}
}

func TestUpdates(t *testing.T) {
	const parser = "update: [{set: {note: seen, n: '${{ task.weight }}'}}, {when: exists('.gone'), set: {note: gone, state: -1}}]"
	const top = "tasks: {table: t}\ndatabase: sqlite:x.db\nstart: [{url: 'https://shop.example/'}]"
	readPages(t, top, []pageCase{
		{parser, "<p class=gone>", `update {"n":null,"note":"gone","state":-1}`},
		{parser, "<p>", "retry [nothing found] ..."},
	})
	c := begin(t, "parsers: {p: {"+parser+"}}\n"+top)
	expect(t, "columns", fmt.Sprint(valuesOf(c.TaskColumns(0)), valuesOf(c.UpdateColumns())), "[weight] [note n note state]")
}

func TestEachOnAWholeListNamesTheFix(t *testing.T) {
	readPages(t, "", []pageCase{
		{"items: {i: {each: $.rows, fields: {id: $.id}}}", `{"rows": [{"id": 1}]}`, `retry [nothing found] ...write "$.rows[*]"...`},
		{"items: {i: {each: '$.rows[*]', fields: {id: '$[0]'}}}", `{"rows": [[1]]}`, `{"id":1}`},
	})
}
