package extract

import (
	"fmt"
	"strings"
	"testing"
)

// one wraps the keys of an item.
func one(keys string) string { return "items: {i: {" + keys + "}}" }

func TestUntil(t *testing.T) {
	const meetings = `<title>T</title><h2>2026</h2><h3>Jan</h3>Hall<p>a</p><div><p>b</p><a href=/1>x</a></div><h3>Feb</h3><p>c</p><h2>2025</h2><p>no</p><h3>Dec</h3>`
	const records = `<table><tr><th>Name<th>Fee<tr class=a><td>x<td>1<tr><td>y<td>2<tr class=a><td>z<td>3</table>`
	readPages(t, "", []pageCase{
		{one(`each: h3, until: h2, fields: {year: 'preceding-sibling::h2[1]', head: h3, p: {select: p, all: true}, second: 'p:nth-of-type(1)', all: .}`), meetings,
			`{"year":"2026","head":"Jan","p":["a","b"],"second":"a","all":"Jan Hall a b x"} {"year":"2026","head":"Feb","p":["c"],"second":"c","all":"Feb c"} ` +
				`{"year":"2025","head":"Dec","p":[],"second":null,"all":"Dec"}`},
		{one(`each: h3, until: 'self::p', fields: {t: .}`), meetings, `{"t":"Jan Hall"} {"t":"Feb"} {"t":"Dec"}`},
		{one(`each: h3, until: 'following-sibling::div | //h2', fields: {t: .}`), meetings, `{"t":"Jan Hall a"} {"t":"Feb c"} {"t":"Dec"}`},
		{one(`each: h2, until: h2, fields: {m: {select: h3, until: h3, all: true, fields: {n: {expr: rowno}, p: p}}}`), meetings,
			`{"m":[{"n":1,"p":"a"},{"n":2,"p":"c"}]} {"m":[]}`},
		{one(`each: h3, fields: {t: {select: ., until: 'h2, h3'}}`), meetings, `{"t":"Jan Hall a b x"} {"t":"Feb c"} {"t":"Dec"}`},
		{one(`fields: {t: {select: 'h3:contains(Feb)::markdown', until: h2}}`), meetings, `{"t":"### Feb\n\nc"}`},
		{one(`each: tr.a, until: tr.a, fields: {fees: {select: column=Fee, all: true}}`), records, `{"fees":["1","2"]} {"fees":["3"]}`},
		{one(`each: h3, until: h3, fields: {p: {expr: 'text("//p")'}}`), meetings, "fail [XPath leaves its row]..."},
		{`follow: [{each: h3, until: h2, select: a, parse: q}]`, meetings, "q</1>"},
		{`follow: [{each: h3, until: h3, submit: form, parse: q}]`, `<h3>a</h3><form action=/a><input name=n value=1></form><h3>b</h3><form action=/b></form>`, "q</a?n=1> q</b>"},
	})
}

func TestUntilKeepsThePagesOrderInALongList(t *testing.T) {
	var body, want string
	for i := range 40 {
		body += fmt.Sprintf("<h2>y%d</h2><h3>m</h3><p>%[1]d</p>", i)
		want += fmt.Sprintf(`{"y":"y%d","before":"y%[1]d","p":"%[1]d"} `, i)
	}
	readPages(t, "", []pageCase{{one(`each: h3, until: h2, fields: {y: 'preceding-sibling::h2[1]', before: './p/preceding::h2[1]', p: '+ p'}`), body, strings.TrimSpace(want)}})
}

func TestRemove(t *testing.T) {
	const body = `<main>a<p class=ad>Buy</p>b <span class=p><span>$</span>5<del>9</del></span><a href=/x style=s>k<sup>1</sup></a></main>`
	readPages(t, "", []pageCase{
		{one(`fields: {t: {select: main, remove: [.ad, .//span, sup]}, ad: .ad, whole: main}`), body, `{"t":"a b k","ad":"Buy","whole":"a Buy b $5 9k1"}`},
		{one(`fields: {p: {select: span.p, remove: [span, del], type: int}}`), body, `{"p":5}`},
		{one(`fields: {h: {select: 'main::html', remove: [p, span, sup, 'a::attr(style)']}}`), body, `{"h":"a b <a href=\"/x\">k</a>"}`},
		{one(`fields: {t: {select: 'main ::text', remove: [p, span], all: true}}`), body, `{"t":["a","b","k","1"]}`},
		{one(`fields: {t: {select: '//a//text()', remove: sup, all: true}, s: {select: normalize-space(//a), remove: sup}}`), body, `{"t":["k"],"s":"k"}`},
		{one(`fields: {t: {select: ., remove: [p, span, a]}}`), body, `{"t":"a b"}`},
		{one(`fields: {o: {select: main, remove: del, fields: {p: .p}}}`), body, `{"o":{"p":"$5"}}`},
		{one(`each: tr, fields: {fee: {select: column=Fee, remove: sup, type: int}}`), `<table><tr><th>Fee<th>B<tr><td>4<sup>1</sup><td>x`, `{"fee":4}`},
		{one(`fields: {t: {select: [$.h, p], remove: b}}`), `{"h": "<p>a<b>c</b></p>"}`, `{"t":"a"}`},
	})
}

func TestMaxAndRowNames(t *testing.T) {
	const list = `<li><a href=/1><img></a><a href=/1>a</a><li><a href=mailto:x@y>b</a><li><a href=/3>c</a><li><a href=/4>d</a>`
	readPages(t, "", []pageCase{
		{one(`each: li, max: 2, when: 'item.t != "b"', fields: {n: {expr: rowno}, t: .}`), list, `{"n":1,"t":"a"} {"n":3,"t":"c"}`},
		{one(`each: li, max: 1, fields: {n: {select: ., type: int}}`), `<li>1<li>x`, `{"n":1}`},
		{one(`each: tr, max: 1, fields: {n: {expr: rowno}, a: column=A}`), `<table><tr><th>A<th>B<tr><td>x<td>y<tr><td>z<td>w`, `{"n":1,"a":"x"}`},
		{`follow: [{select: a, max: 2, parse: q}]`, list, "q</1> q</1> q</3> left out:not an http link=1"},
		{`follow: [{each: li, max: 2, url: '/r/${{ rowno }}', parse: q}]`, list, "q</r/1> q</r/2>"},
		{one(`each: $.*, fields: {k: {expr: rowkey}, v: {select: '$[*]', all: true, expr: '[rowno, rowkey]'}, again: {expr: rowno}}`), `{"a\u00e9" : ["x", "y"], b /* c */ : {'c': 1}}`,
			`{"k":"aé","v":[[1,null],[2,null]],"again":1} {"k":"b","v":[[1,"c"]],"again":2}`},
	})
}

func TestItemFor(t *testing.T) {
	const body = `<div><h2>Boot</h2><i>S</i><i>M</i></div><div><h2>Hat</h2></div><div><h2>Cap</h2><i>L</i></div>`
	readPages(t, "", []pageCase{
		{one(`each: div, for: {s: 'texts("i")'}, fields: {n: {expr: rowno}, h: h2, s: {expr: s}, both: {expr: item.h + item.s}}`), body,
			`{"n":1,"h":"Boot","s":"S","both":"BootS"} {"n":1,"h":"Boot","s":"M","both":"BootM"} {"n":3,"h":"Cap","s":"L","both":"CapL"}`},
		{one(`for: {a: 1..9}, max: 2, when: a > 1, fields: {h: h2, n: {expr: rowno}}, follow: [{for: {b: [x, y]}, url: '/${{ a }}${{ b }}', parse: q}]`), body,
			`{"h":"Boot","n":2} {"h":"Boot","n":3} q</2x> q</2y> q</3x> q</3y>`},
		{one(`for: {a: 1..2}, fields: {h: h1, a: {expr: a}}`), body, "retry [nothing found]..."},
		{one(`for: {a: 'texts("b")'}, fields: {a: {expr: a}}`), body, "retry [nothing found]..."},
		{one(`for: {a: 1..2000000}, fields: {a: {expr: a}}`), body, "fail [too many items]..."},
	})
}

func TestElse(t *testing.T) {
	const body = `<b> </b><i>1.299,50</i><ul><li>a<li>b</ul>`
	readPages(t, "", []pageCase{
		{one(`fields: {p: {select: b, type: decimal, locale: de, else: {select: u, else: i}}}`), body, `{"p":1299.50}`},
		{one(`fields: {p: {select: i, regex: 'x(\d)', else: li}, l: {select: p, all: true, else: li}}`), body, `{"p":"a","l":["a","b"]}`},
		{one(`fields: {p: {select: li, else: {select: i, type: int}}, d: {select: p, else: {select: u, default: 0}}}`), body, `{"p":"a","d":0}`},
		{one(`fields: {o: {select: ol, fields: {f: li}, else: ul}, j: {select: $.a, else: li}}`), body, `{"o":{"f":"a"},"j":"a"}`},
		{one(`fields: {l: li, p: {select: p, else: u, required: true}}`), body, `retry [missing field]..."p" matched nothing, and in its ` + "`else`" + `, "u" matched nothing...`},
		{one(`fields: {p: {select: li, type: int, else: i}}`), body, "retry [invalid value]..."},
		{one(`fields: {p: {select: $.a, else: u}}`), body, "retry [not JSON]..."},
		{one(`each: tr, fields: {p: {select: column=Price, else: column=Cost}}`), `<table><tr><th>A<th>Cost<tr><td>x<td>4`, `{"p":"4"}`},
	})
}

func TestShapingMistakes(t *testing.T) {
	for parser, want := range map[string]string{
		one(`^until: h2, fields: {f: b}`):                                          `"until" works only with "each"; add that, or remove "until"`,
		one(`^max: 2, fields: {f: b}`):                                             `"max" works only with "each" or "for"; add that, or remove "max"`,
		one(`each: h2, until: ^$.a, fields: {f: b}`):                               "`until` names the element that ends a row...",
		one(`each: ^$.a, until: h2, fields: {f: $.b}`):                             "`until` adds the siblings of an element...",
		one(`each: "h2^[", until: h2, fields: {f: b}`):                             "bad CSS selector...",
		one(`fields: {f: {select: ^$.a, remove: b}}`):                              "`remove` drops nodes...as=html",
		one(`fields: {f: {select: a, remove: ^regex=x}}`):                          "`remove` takes CSS or XPath...",
		one(`fields: {^f: {expr: url, remove: b}}`):                                "`until` and `remove` change what `select` matches...",
		one(`fields: {f: {expr: ^rowno}}`):                                         "rowno cannot be used here, only in the rows of `each`...",
		one(`each: li, fields: {f: {expr: ^rowkey}}`):                              "rowkey cannot be used here, only in rows that a JSONPath selects...",
		one(`for: {^a: ['${{ env.TOKEN }}']}, fields: {f: b}`):                     "...`for` cannot be made from env...",
		one(`fields: {f: {select: a, type: int, else: ^{select: b, type: date}}}`): "field \"f\" is int, but its `else` is date...",
		`follow: [{submit: ^form, json: {a: 1}}]`:                                  "`submit` sends a form, so it cannot go with `json`...",
		`follow: [{submit: ^$.a}]`:                                                 "`submit` needs a form...",
	} {
		mistake(t, "parsers: {p: {"+parser+"}}", want)
	}
}

// BenchmarkShaping reports the time for one row, which should not grow with the page.
func BenchmarkShaping(b *testing.B) {
	for _, c := range [][2]string{
		{"plain", one(`each: p, fields: {t: .}`)},
		{"until", one(`each: h3, until: h3, fields: {y: 'preceding-sibling::h2[1]', p: p}`)},
		{"until XPath", one(`each: h3, until: 'self::h3', fields: {p: p}`)},
		{"remove in rows", one(`each: p, fields: {t: {select: ., remove: sup}}`)},
		{"remove in page", one(`fields: {t: {select: form, remove: sup}}`)},
		{"else rowno", one(`each: p, fields: {n: {expr: rowno}, t: {select: u, else: sup}}`)},
		{"for", one(`for: {t: 'texts("p")'}, fields: {last: address, t: {expr: t}}`)},
		{"submit each", `follow: [{submit: 'input[type=submit]', parse: q}]`},
		{"submit next", one(`each: p, fields: {t: .}`) + `, next: {submit: 'input[type=submit]'}`},
	} {
		for _, rows := range []int{300, 3000} {
			b.Run(fmt.Sprintf("%s/%d", c[0], rows), func(b *testing.B) {
				crawl := begin(b, "parsers: {p: {"+c[1]+"}, q: {items: {q: {fields: {h: h1}}}}}")
				in := crawl.input(200, "<form method=post><input type=hidden name=s value=1><h2>Y</h2>"+
					strings.Repeat("<h3>Board</h3><p>Town hall<sup>1</sup></p><input type=submit name=b value=Open>\n", rows)+"</form><address>A</address>")
				for b.Loop() {
					if r := crawl.Parse(in); len(r.Items)+len(r.Follow) == 0 {
						b.Fatal(describe(r))
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			})
		}
	}
}
