package extract

import (
	"net/http"
	"strings"
	"testing"

	"crawlrun/internal/value"
)

const teaPage = `<base href="../lib/"><h1> Green  tea </h1><b class=price>$1,299.00</b><b class=de>1.299,5 €</b><i class=blank></i>
<ul><li>2 kg<li>n/a<li>3 kg</ul><a href="p?a=1">more</a><img src="//img.example/t.png"><time>04.03.2026 08:00</time>
<div class=who><span>Ann</span><em>1970</em></div><div class=who><span>Bo</span></div><div class=who></div>
<script>{"id": 9007199254740993, "p": 1.50, "none": null, "ok": "yes", "at": 1772600767, "s": "a  b", "list": [1, null]}</script>`

func TestFields(t *testing.T) {
	for field, want := range map[string]string{
		`h1`:                                   `"Green tea"`,
		`.absent`:                              `null`,
		`.blank`:                               `""`,
		`{select: li, all: true}`:              `["2 kg","n/a","3 kg"]`,
		`{select: .absent, all: true}`:         `[]`,
		`{select: li, regex: '(\d) kg'}`:       `"2"`,
		`{select: li, regex: 'k.'}`:            `"kg"`,
		`{select: li, regex: lb, default: no}`: `"no"`,
		`{regex: '"at": (\d+)', type: int}`:    `1772600767`,
		`{select: li, all: true, regex: '\d', expr: value + "0", type: int}`: `[20,30]`,
		`{select: li, all: true, type: int, invalid: missing}`:               `[2,3]`,
		`{select: h1, type: int, invalid: missing, default: "5"}`:            `5`,
		`{select: .absent, all: true, default: [x]}`:                         `["x"]`,
		`{select: .absent, default: "${{ task.id }}"}`:                       `7`,
		`{select: .absent, expr: upper(value)}`:                              `null`,
		`{select: .blank, type: int}`:                                        `null`,
		`{default: fixed}`:                                                   `"fixed"`,
		`{expr: 'item.h + headers["x-kind"] + text("li")'}`:                  `"Green teatea2 kg"`,
		`{expr: len(texts("li")) + pageno + depth + attempt + status}`:       `205`,
		`{expr: task.id, type: string}`:                                      `"7"`,
		`{select: .price, type: int}`:                                        `1299`,
		`{select: .price, type: decimal}`:                                    `1299.00`,
		`{select: .de, type: float, locale: de}`:                             `1299.5`,
		`{select: [script, $.ok], type: bool}`:                               `true`,
		`{select: time, type: date, format: [unix, "%d.%m.%Y %H:%M"]}`:       `"2026-03-04"`,
		`{select: time, type: datetime, format: "%d.%m.%Y %R", zone: Japan}`: `"2026-03-04T08:00:00+09:00"`,
		`{select: [script, $.at], type: datetime, format: unix}`:             `"2026-03-04T05:06:07Z"`,
		`{expr: '"2 days ago"', type: date, format: relative}`:               `"2026-03-02"`,
		`{select: a, type: url}`:                                             `"https://shop.example/lib/p?a=1"`,
		`{select: img, type: url}`:                                           `"https://img.example/t.png"`,
		`{select: script, type: json}`:                                       `{"at":...,"p":1.50,"s":"a  b"}`,
		`[script, $.id]`:                                                     `9007199254740993`,
		`{select: [script, $.p], type: decimal, locale: de}`:                 `1.50`,
		`{select: [script, $.none], default: 0}`:                             `0`,
		`{select: [script, "$.list[*]"], all: true}`:                         `[1,null]`,
		`count(//li)`: `3`,
		`{select: .who, fields: {name: span, born: {select: em, type: int}}}`:                               `{"name":"Ann","born":1970}`,
		`{select: .who, all: true, fields: {n: {select: span, hidden: true}, of: {expr: item.n + item.h}}}`: `[{"of":"AnnGreen tea"},{"of":"BoGreen tea"}]`,
		`{fields: {x: .absent}}`: `null`,
	} {
		c := begin(t, "parsers: {p: {items: {i: {fields: {h: {select: h1, hidden: true}, f: "+field+"}}}}}")
		expect(t, field, describe(c.read(teaPage)), `{"f":`+want+`}`)
	}
}

func TestFieldFailuresNameTheirCause(t *testing.T) {
	const at = " (at " + startURL + ")"
	for field, want := range map[string]string{
		`{select: .de, type: decimal}`:              `retry [invalid value] field i.f (spec.yaml:2): cannot read "1.299,5 €" as decimal: locale en writes...`,
		`{select: time, type: date}`:                `retry [invalid value] field i.f (spec.yaml:2): cannot read "04.03.2026 08:00" as date: ...format...`,
		`{select: .absent, required: true}`:         `retry [missing field] field i.f (spec.yaml:2): it is required, but ".absent" matched nothing`,
		`{select: h1, regex: '\d', required: true}`: "retry [missing field] field i.f (spec.yaml:2): it is required, but regex `\\d` does not match \"Green tea\"",
		`{select: u, all: true, required: true}`:    `retry [missing field] ...`,
		`{select: h1, expr: value > 1}`:             `retry [expression error] field i.f: spec.yaml:2:...`,
		`$.price`:                                   `retry [not JSON] i.f (spec.yaml:2): "$.price": the text is HTML or XML, not JSON`,
		`{expr: env.TOKEN, type: int}`:              `retry [invalid value] ...cannot read "[env.TOKEN]" as int...`,
		`{expr: env.UNSET}`:                         `stop [unset variable] ...UNSET...`,
	} {
		c := begin(t, "parsers: {p: {follow: [a], items: {i: {fields: {h: h1,\n f: "+field+"}}}}}")
		expect(t, field, describe(c.read(teaPage)), want+at)
	}
}

func TestCSSOnAJSONRowIsExplained(t *testing.T) {
	c := begin(t, "parsers: {p: {items: {i: {each: '$[*]', fields: {n: $.n, id: {select: id, required: true}}}}}}")
	expect(t, "id", describe(c.read(`[{"id": 1, "n": 2}]`)), `retry [missing field] ..."id" matched nothing; the row is JSON...`)
}

func TestText(t *testing.T) {
	title := "items: {i: {fields: {t: p}}}"
	readPages(t, "", []pageCase{
		{title, "<!--" + strings.Repeat("x", 2048) + "--><meta charset=gbk><p>\xb2\xe8", `{"t":"茶"}`},
		{title, "<!--" + strings.Repeat("x", 2048) + "--><p>茶", `{"t":"茶"}`},
		{title, "<meta charset=gb2312><p>\xe9\x46", `{"t":"镕"}`},
		{title, "<meta charset=utf-8><p>a\xffb", "retry [invalid value] ...`encoding`..."},
		{title, "<p>\xb2\xe8", "fail [undecodable page] ...`encoding`..."},
		{title, strings.Repeat("<entry>", 600), "fail [page nested too deeply] ...512..."},
		{title, "<p><b title=" + strings.Repeat("x", 64000) + ">" + strings.Repeat("<p>a", 1000), "fail [page has too many nodes] ...unclosed tags..."},
		{title, "<p>up<br>down<script>run()</script></p>", `{"t":"up down"}`},
		{"items: {i: {fields: {t: 'img::attr(src)'}}}", "<noscript><img src=p.png></noscript>", `{"t":"p.png"}`},
		{"items: {i: {each: [$.html, tr], fields: {t: td}}}", `{"html": "<tr><td>1</td></tr><tr><td>2</td></tr>"}`, `{"t":"1"} {"t":"2"}`},
		{"follow: [a]", "<meta charset=gbk><a href='/\xb2\xe8?k=\xb2\xe8'>", "p</%E8%8C%B6?k=%B2%E8>"},
		{"items: {i: {fields: {u: {expr: status}}}}", "\xff not read", `{"u":200}`},
		{
			"page: {id: $.id}, follow: [{url: '/i/${{ page.id }}', when: page.id == 9007199254740993 && page.id != 9007199254740992}]",
			`{"id": 9007199254740993}`, "p</i/9007199254740993>",
		},
	})
	c := begin(t, "parsers: {p: {items: {i: {fields: {t: $.t}}}}}")
	in := c.input(http.StatusOK, "\ufeff"+`{"t": "茶"}`)
	in.Response.Header.Set("Content-Type", "application/json; charset=gbk")
	expect(t, "a BOM against a header", describe(c.Parse(in)), `{"t":"茶"}`)
}

func TestResultsDoNotAliasTheBody(t *testing.T) {
	for body, fields := range map[string]string{
		`{"k": ["one"]}`:                "a: $, b: 'regex=one', c: {expr: body}",
		`<a href="/one">one</a>`:        "a: a, b: 'a::attr(href)', c: {select: a, type: url}",
		`<rss><a k="one">one</a></rss>`: "a: a, b: //@k",
	} {
		c := begin(t, "parsers: {p: {items: {i: {fields: {"+fields+"}}}}}")
		in := c.input(http.StatusOK, body)
		r := c.Parse(in)
		before := value.Text(value.Object(r.Items[0].Fields))
		clear(in.Response.Body)
		expect(t, body, describe(r), before)
	}
}
