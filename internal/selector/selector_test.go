package selector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"crawlrun/internal/value"
)

func page(text string) Node {
	return NewDocument(func() ([]byte, error) { return []byte(text), nil }).Root()
}

// chain compiles steps that are joined by " >> ".
func chain(t testing.TB, source string) Chain {
	t.Helper()
	var c Chain
	for step := range strings.SplitSeq(source, " >> ") {
		s, err := Compile(step)
		if err != nil {
			t.Fatalf("%s: %v", step, err)
		}
		c = append(c, s)
	}
	return c
}

func texts(t testing.TB, nodes []Node) string {
	t.Helper()
	var out []string
	for _, n := range nodes {
		val, err := n.Value()
		if err != nil {
			t.Fatal(err)
		}
		out = append(out, value.Text(val))
	}
	return strings.Join(out, "|")
}

// check runs each selector on the page, and also holds First to agree with All.
func check(t *testing.T, source string, cases map[string]string) {
	t.Helper()
	for selector, want := range cases {
		c, root := chain(t, selector), page(source)
		all, err := c.All(root)
		if got := texts(t, all); err != nil || got != want {
			t.Errorf("%s = %q, %v; want %q", selector, got, err, want)
		}
		first, ok, _ := c.First(root)
		if ok != (len(all) > 0) || ok && texts(t, []Node{first}) != texts(t, all[:1]) {
			t.Errorf("%s: the first match is not the first of all", selector)
		}
	}
}

const catalogue = `<!DOCTYPE html><html><head><title>Teas</title>
<noscript><img src="pixel.gif"></noscript><meta name="robots" content="all">
<script type="application/ld+json">{broken</script>
<script type="application/ld+json">{"name": "two  spaces", "offers": {"price": 12.50}}</script>
<script id="row" type="text/template"><li>later</li></script></head>
<body><h1> Green&nbsp;&nbsp;tea　<b>now</b>!</h1>
<div id="outer"><div>in</div>out</div>
<dl><dt>A</dt><dd>1</dd><dd>2</dd><dt>B</dt><dd><a href="/b" data-ID="7">3</a></dd></dl>
<p class="x y">a<br>b<script>c</script></p><svg viewBox="0 0 1 1"><clipPath id="c"/></svg>
<!-- <i>hidden</i> --></body></html>`

func TestCSS(t *testing.T) {
	check(t, catalogue, map[string]string{
		"h1": "Green tea now!", "p": "a b", "p script": "c", "dl": "A 1 2 B 3", "DT": "A|B", "dd, dt": "A|1|2|B|3",
		"h1::text": "Green tea|!", "h1 ::text": "Green tea|now|!", "div::text": "in|out", "p ::text": "a|b",
		"h1 *::text": "Green tea|now|!", "h1 > *::text": "now", "h1 >> *::text": "Green tea|now|!",
		"a::attr(href)": "/b", "a::attr(data-ID)": "7", "dl ::attr(href)": "/b", "dd::attr(href)": "", "#outer::html": "<div>in</div>out",
		"a::attr(href), img::attr(src)": "pixel.gif|/b", "head > meta::attr(content)": "all", "svg::attr(viewBox)": "0 0 1 1", "clipPath::attr(id)": "c",
		"dt + dd": "1|3", "dd ~ dt": "B", "dl>:nth-child(odd)": "A|2|3", "dd:nth-of-type(n+2)": "2|3", "dd:nth-last-child(-n+3)": "2|3",
		"dd:has(> a)": "3", "dt:has(+ dd a)": "B", "dd:not(:has(a))": "1|2", `dt:contains("B") + dd`: "3", `p[class="x y"]`: "a b",
		"dt >> + dd": "1|3", "dt >> ~ dd": "1|2|3", "dl >> > dd > a": "3", "dl >> :scope > dt": "A|B", "a >> ::attr(href)": "/b",
		"dt >> dt": "", "dd >> a": "3", "body >> div >> ::text": "in|out", "h1 >> .": "Green tea now!", "css=dt": "A|B",
	})
}

func TestXPath(t *testing.T) {
	check(t, catalogue, map[string]string{
		"//dt": "A|B", "//dd | //dt": "A|1|2|B|3", "//dd[2]": "2", "(//dd)[last()]": "3", "//a/@href": "/b", "//h1/text()": "Green tea|!",
		"//dt[.='B']/following-sibling::dd": "3", "//dd/preceding-sibling::dt[1]": "A|B", "//a/ancestor::*[2]/dt": "A|B", "//body/text()": "",
		"//dd[position()>1 and position()<last()]": "2", "//dd[position() mod 2 = 1]": "1|3", "//dd[position()!=2]": "1|3",
		"//dd[" + strings.Repeat("self::*[", 28) + "a" + strings.Repeat("]='3'", 28) + "]": "3", "//dd[not(a) and .!='1']": "2",
		"count(//dd)": "3", "normalize-space(//dd[2])": "2", "string(//nothing)": "", "concat(//dt, '-', //a)": "A-3", "boolean(//dl)": "true",
		"xpath=count(//dd) div 2": "1.5", "a >> @href": "/b", "a >> ..": "3", "a >> //dt": "A|B", "dd >> .//a": "3", "a >> count(//dt)": "2",
		"dt >> following-sibling::dd[1]": "1|3", "dd >> string((../dt)[2])": "B|B|B", "a::attr(href) >> ../@data-id": "7", "/html/head/title": "Teas",
	})
}

func TestChainsCrossFormats(t *testing.T) {
	check(t, catalogue, map[string]string{
		"script[type='application/ld+json'] >> $.offers.price": "12.50", "script >> $.name": "two  spaces", "#row >> li": "later",
		"//comment() >> i": "hidden", `regex=<dt>(\w)`: "A|B", `dl >> regex=\d`: "1|2|3", `regex="offers": (\{.*?\}) >> $.price`: "12.50",
	})
	check(t, `{"rows": "<tr><td>1</td><td>2</td></tr>", "cells": "<td>3</td>", "inner": "{\"n\": 4}", "n": 5}`, map[string]string{
		"$.rows >> tr > td": "1|2", "$.rows >> //tr/td[2]": "2", "$.cells >> td": "3", "$.inner >> $.n": "4", "$.n >> td": "", "$.n >> $": "5",
	})
}

func TestJSONPath(t *testing.T) {
	const data = `{"z": 1, "a": 2, "m": 3, "items": [{"id": 9007199254740993, "p": 1299.00}, {"id": 9007199254740992, "p": 0.1}]}`
	cases := map[string]string{
		"$['z','a']": "1|2", "$[?@ < 9]": "1|2|3", "$..id": "9007199254740993|9007199254740992", "$.items[-1].p": "0.1", "json=$.none": "",
		"$.items[?@.id == 9007199254740993].p": "1299.00", "$.items[?@.p > $.a].id": "9007199254740993", "$.items[*] >> $.p": "1299.00|0.1",
	}
	for _, wrapper := range []string{"%s", "cb_1(%s);\n", "/**/ window.cb && window.cb(%s)"} {
		check(t, fmt.Sprintf(wrapper, data), cases)
	}
	if _, err := chain(t, "$.a").All(page("<h1>Blocked</h1>")); !errors.Is(err, ErrNotJSON) || !strings.Contains(err.Error(), "HTML") {
		t.Errorf("a page of HTML gave %v", err)
	}
}

func TestXML(t *testing.T) {
	check(t, "\n"+`<?xml version="1.1" encoding="gbk"?><!DOCTYPE rss [<!ENTITY x "y">]><rss xmlns="urn:a" xmlns:atom="urn:b"><channel>
<atom:link href="/self"/><link>/home?a=1&b=2</link>
<item><title>茶&nbsp;&amp; <![CDATA[<cake>]]>`+"\x0b"+`</title><pubDate>Monday</pubDate><dc:creator>Ed</dc:creator><guid isPermaLink="no">g</guid></b>
<description>&lt;img src="i.png"&gt;</description></item></channel></rss> trailing <`, map[string]string{
		"link": "/home?a=1&b=2", "//link": "/home?a=1&b=2", "title": "茶 & <cake>", "//title/text()": "茶 & <cake>", "pubDate": "Monday", "//pubDate": "Monday",
		"creator": "Ed", `dc\:creator`: "Ed", "dc|creator": "Ed", "//dc:creator": "Ed", "//creator": "Ed", "//atom:link/@href": "/self",
		"//*[local-name()='creator']": "Ed", "concat(//creator, //pubDate)": "EdMonday", "guid[isPermaLink=no]::attr(isPermaLink)": "no",
		"//guid/@isPermaLink": "no", "description >> img::attr(src)": "i.png", "description >> .//img/@src": "i.png", "description >> ../guid": "g",
		"item >> regex=Monday Ed": "Monday Ed", `channel::html >> regex=<link>.*</link>`: "<link>/home?a=1&amp;b=2</link>",
	})
	if _, err := chain(t, "loc").All(page("<urlset><url><loc>/a</loc>")); err == nil || !strings.Contains(err.Error(), "ends before </url>") {
		t.Errorf("half a sitemap gave %v", err)
	}
}

func TestNestingIsLimited(t *testing.T) {
	if _, err := chain(t, "p").All(page(strings.Repeat("<entry>", 600))); !errors.Is(err, ErrTooDeep) {
		t.Errorf("XML: %v", err)
	}
	if found, err := chain(t, "div").All(page(strings.Repeat("<div>", 600))); len(found) != 600 {
		t.Errorf("HTML: %d found, %v", len(found), err)
	}
}

func TestMistakes(t *testing.T) {
	for source, want := range map[string]string{
		"": "0 empty", "a[href": "1 never closed; add ]", "a)": "1 closes nothing", "a >": "0 needs a selector after", "a,": "0 comma",
		"a::txt": "0 ::text, ::attr(name), ::html", "a:text": "0 two colons", "li:first": "0 jQuery", "dc:creator": `0 write \:creator`,
		"td/a": "0 looks like XPath", "a[href=/x]": "0 in quotes", "a::html, b": "0 every selector", "//h1,//h2": `4 with "|"`,
		"//a b": "0 goes on after", "//a::attr(href)": "3 belong to CSS", "//h1/string()": "4 not a step", "xpath=//a[": "9 never closed",
		"//a[nope()]": "4 nope", "$.a-b": "3 ['the-name']", "json=a": `5 start with "$"`, `regex=a(?<=b)`: "7 capture group",
		`regex=(a)\1`: "9 back-references", `regex=[\u4e00]`: `7 \x{4e00}`, strings.Repeat("(", 40): "32 nested",
	} {
		_, err := Compile(source)
		offset, words, _ := strings.Cut(want, " ")
		var mistake *Error
		if !errors.As(err, &mistake) || fmt.Sprint(mistake.Offset) != offset || !strings.Contains(mistake.Message, words) {
			t.Errorf("%q gave %#v, want %s", source, err, want)
		}
	}
}

func TestLinksAndBases(t *testing.T) {
	root := page(`<base href="../lib/"><a class=l href=" a ">x</a><img class=l src=b><li class=l><a href=c>x</a></li><a class=l>Next</a><i class=l>d.html</i>`)
	found, _ := chain(t, ".l").All(root)
	var links []string
	for _, n := range found {
		link, _ := n.Link()
		links = append(links, link)
	}
	if !slices.Equal(links, []string{"a", "b", "c", "", "d.html"}) || !slices.Equal(root.doc.Bases(found[0]), []string{"../lib/"}) {
		t.Errorf("links %q under %q", links, root.doc.Bases(found[0]))
	}
	root = page(`<feed xml:base="/a/"><entry xml:base="b/"><link href="c"/></entry></feed>`)
	link, _, _ := chain(t, "link").First(root)
	if got := root.doc.Bases(link); !slices.Equal(got, []string{"/a/", "b/"}) {
		t.Errorf("xml:base gave %q", got)
	}
}

func TestForm(t *testing.T) {
	form, _, _ := chain(t, "form").First(page(`<input name=outside><form><input type=hidden name=csrf value=" t "><input name=user>
<input type=checkbox name=tag value=a checked><input type=checkbox name=tag checked><input type=radio name=r value=no>
<select name=s><option>one<option value=2 selected>two</select><select name=d><option> first </select>
<textarea name=note>a  b</textarea><input name=off disabled><input type=submit name=go value=Go></form>`))
	values, err := form.Form()
	if want := `{"csrf":" t ","d":"first","note":"a  b","s":"2","tag":["a","on"],"user":""}`; err != nil || value.Text(values) != want {
		t.Errorf("got %s, %v", value.Text(values), err)
	}
}

func TestPageIsDecodedOnceAndOnlyIfNeeded(t *testing.T) {
	calls := 0
	root := NewDocument(func() ([]byte, error) { calls++; return []byte(catalogue), nil }).Root()
	if _, _, _ = chain(t, ".").First(root); calls != 0 {
		t.Error("the page was decoded for nothing")
	}
	if _, _, _ = chain(t, "regex=Teas").First(root); root.doc.page.markup.done {
		t.Error("the page was parsed for a regex")
	}
	a, _, _ := chain(t, "h1").First(root)
	b, _, _ := chain(t, "//h1").First(root)
	if calls != 1 || a.node != b.node {
		t.Errorf("decoded %d times; same tree: %v", calls, a.node == b.node)
	}
}

func TestSelectorsMayBeShared(t *testing.T) {
	c := chain(t, "concat(count(//dd[contains(., '1') or a]), //dt[starts-with(., 'B')])")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			root := page(catalogue)
			for range 100 {
				if n, _, err := c.First(root); err != nil || n.value != "2B" {
					t.Errorf("got %v, %v", n.value, err)
				}
			}
		})
	}
	wg.Wait()
}

func FuzzSelector(f *testing.F) {
	for _, seed := range []string{"dt + dd:nth-child(2n+1)::text", "> a::attr(href), b", "(//dd | //dt)[last()]/@*", "count(.//a[not(@x='1')])", "$..a[?@.b > 1]", `regex=(\d)`} {
		f.Add(seed, catalogue)
		f.Add(seed, `<feed><a:b c="d">e</a:b></feed>`)
		f.Add(seed, `{"a": [{"b": 2}]}`)
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		s, err := Compile(source)
		var mistake *Error
		if errors.As(err, &mistake) {
			if mistake.Offset < 0 || mistake.Offset > len(source) {
				t.Fatalf("offset %d is outside %q", mistake.Offset, source)
			}
			return
		}
		all, err := Chain{s}.All(page(text))
		if err != nil && strings.Contains(err.Error(), "runtime error") {
			t.Fatal(err)
		}
		if first, ok, _ := (Chain{s}).First(page(text)); ok && !s.IsRow() && len(all) > 0 && texts(t, all[:1]) != texts(t, []Node{first}) {
			t.Fatalf("%q: the first match is not the first of all", source)
		}
	})
}
