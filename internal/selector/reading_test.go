package selector

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"crawlrun/internal/value"
)

func TestFiltersAreExact(t *testing.T) {
	check(t, `{"limit": 1700000000000000005, "rows": [{"id": 1700000000000000001, "t": ["a"]}, {"id": 1700000000000000009, "p": 0.10},
		{"id": 18446744073709551615, "s": "a || b"}, {"id": 18446744073709551614, "p": null}]}`, map[string]string{
		"$.rows[?@.id < 1700000000000000005].id":                     "1700000000000000001",
		"$.rows[?@.id >= $.limit && @.id <= 1700000000000000009].id": "1700000000000000009",
		"$.rows[?@.id == 18446744073709551614].id":                   "18446744073709551614",
		"$.rows[?@.p == 1e-1 || @.s == 'a || b'].id":                 "1700000000000000009|18446744073709551615",
		"$.rows[?!(@.p != null)].id":                                 "18446744073709551614",
		"$.rows[?!@.p && !match(@.s, 'a.*')].id":                     "1700000000000000001",
		"$.rows[?length(@.t) == count(@.t[?@ == 'a']), ?@.p > 0].id": "1700000000000000001|1700000000000000009",
		"$.rows[?value(@..t) == $.rows[0].t].t[0]":                   "a",
		"$.rows[::-2].id": "18446744073709551614|1700000000000000009",
	})
	check(t, `{"z": {"price": 1}, "a": [{"price": 2}], "top": {"2": "b", "10": "j"}}`, map[string]string{"$..price": "1|2", "$.top.*": "b|j", "$.z >> $.price": "1"})
	check(t, " \n", map[string]string{"$[*]": ""})
}

func TestBrokenBlocksNeverVanish(t *testing.T) {
	const block = `<script type="application/ld+json">%s</script>`
	text := `<script>var name = [1]; f(name</script>` + fmt.Sprintf(block+block+block+block,
		`{"name": "A",}`, `{"name": "B "b"", "sku": 2}`, `{"name": "C", "sku": 3, "price": 4}`, "//<![CDATA[\n//]]>")
	for source, want := range map[string][2]string{
		"script >> $.name": {"A", "lost"}, "script >> $.sku": {"lost", "lost"}, "script >> $": {`{"name":"A"}`, "lost"},
		"script >> $.price": {"4", "4"}, `script:contains("price") >> $.name`: {"C", "C"}, "script::text >> $.sku >> .": {"lost", "lost"},
	} {
		root := page(text)
		first, _, firstErr := chain(t, source).First(root)
		all, err := chain(t, source).All(root)
		got := [2]string{"lost", "lost"}
		if !errors.Is(firstErr, ErrNotJSON) {
			got[0] = texts(t, []Node{first})
		}
		if !errors.Is(err, ErrNotJSON) {
			got[1] = texts(t, all)
		}
		if broken := root.doc.BrokenJSONBlocks(); got != want || (broken == 1) == strings.Contains(source, "contains") {
			t.Errorf("%s gave %q, with %d broken blocks", source, got, broken)
		}
	}
	if _, err := chain(t, "$.s >> $.n").All(page(`{"s": "{\"n\": 1 2}"}`)); !errors.Is(err, ErrNotJSON) {
		t.Errorf("broken JSON in a string gave %v", err)
	}
}

func TestMediaTypeDecides(t *testing.T) {
	const notice = "<br />\n<b>Warning</b>: headers already sent<br />\n"
	for _, c := range []struct{ mediaType, text, selector, want string }{
		{"text/xml", "<table><tr><link>a</link></tr></table>", "/table/tr/link", "a"},
		{"application/atom+xml", "<my-list><title><![CDATA[a]]></title></my-list>", "title", "a"},
		{"application/xml", notice + "<menu><link>a</link></menu>", "/menu/link", "a"},
		{"text/html", notice + "<rss><link>a</link></rss>", "/rss/link", "a"},
		{"text/html", "Deprecated: x\n<?xml version='1.0'?><rows><link>a</link></rows>", "link", "a"},
		{"text/html", "<p>a</p><?xml version='1.0'?><svg></svg>", "body > p", "a"},
		{"application/xml", "<!DOCTYPE html><title>Blocked</title><p>a<p>b", "body > p", "a|b"},
		{"application/xhtml+xml", `<html><head><title/><script src="s"/></head><body><textarea/><div/><p>a<br/>b</p></body></html>`, "body > p::html", "a<br/>b"},
		{"application/xhtml+xml", `<!DOCTYPE html [<!ENTITY c "Co">]><html><p>&c; <![CDATA[<a>]]></p><svg><g><g/><a/></g></svg></html>`, "body, svg > g > a", "Co <a>|"},
		{"application/xhtml+xml", "<html><script>//<![CDATA[\n[\"<a/>\"]\n//]]></script></html>", "script >> $[0]", "<a/>"},
	} {
		root := page(c.text)
		root.doc.MediaType = c.mediaType
		if found, err := chain(t, c.selector).All(root); err != nil || texts(t, found) != c.want {
			t.Errorf("%s as %s: %s gave %q, %v", c.text, c.mediaType, c.selector, texts(t, found), err)
		}
	}
}

func TestPseudoClasses(t *testing.T) {
	check(t, `<ul><li id=a>In&nbsp;stock<script>"sold out"</script><li id=b><del>Sold</del>
		OUT<li id=c><b><del>x</del></b> "é"</ul><p id=d>Hull<br>length</p><INPUT id=e TYPE=Hidden NAME=Key>`, map[string]string{
		`li:contains("in stock")::attr(id)`: "a", `li:contains('Sold  out')::attr(id)`: "b", `p:contains("Hull length ")::attr(id)`: "d",
		`li:not(:contains(sold))::attr(id)`: "a|c", `li:contains("\"\c9\"")::attr(id)`: "c", `li:containsOwn(out):not(#a)::attr(id)`: "b",
		`script:contains("sold")`: `"sold out"`, `li:not(:has(> del))::attr(id)`: "a|c", `:is(p, ul > :nth-child(odd))::attr(id)`: "a|c|d",
		`:where(#a, #b) + li::attr(id)`: "b|c", `li:not(#a, :is(:has(b)))::attr(id)`: "b", `li:has(:is(del):not(b > *))::attr(id)`: "b",
		`[type=hidden]::attr(id)`: "e", `input:not([type="HIDDEN"])`: "", `[name=key]`: "", `[type='hidden' i]::attr(id)`: "e",
	})
	check(t, `<r><a type="X">1</a><a type="x">2</a></r>`, map[string]string{"[type=x]": "2"})
	for _, wrong := range []string{":is()", "a:not(> b)", ":is(a,)", `:contains("a", "b")`, ":not(a)b"} {
		if _, err := Compile(wrong); err == nil {
			t.Errorf("%s compiled", wrong)
		}
	}
}

func TestTemplatesAreSearchedOnlyByName(t *testing.T) {
	check(t, `<div><template id=t><p>inert</p></template><p>shown</p><template shadowrootmode=open><i>shadow</i></template></div>`, map[string]string{
		"p": "shown", "div p": "shown", "p::text": "shown", "//p": "shown", "//p[1]": "shown", "//div//p[position()!=2]": "shown", "count(//p)": "1",
		"div:has(p:contains(inert))": "", "i": "shadow", "div >> p": "shown",
		"template p": "inert", "#t > p": "inert", "template >> p": "inert", "#t >> .//p[1]": "inert", "//template//p": "inert",
		"//template/p[position()!=2]": "inert", "#t >> p::text": "inert", "#t >> ./p[position()!=2]": "inert",
	})
}

func TestRowsAreFoundThroughTheTbody(t *testing.T) {
	check(t, `<table id=t><thead><tr><td>h</thead><tr><td>1<table><tr><td>in</table><tr><td>2</table>`, map[string]string{
		"//table[@id='t']/tr[2]": "2", "#t > tr": "1 in|2", "#t >> > tr": "1 in|2", "#t >> ./tr[last()]/td": "2", "count(//table/tr)": "3",
		"//table/tbody/tr[2]": "2", ":not(tbody) > tr": "h", "//tr[1]": "h|1 in|in",
	})
}

func TestPatterns(t *testing.T) {
	check(t, "A: one\r\nB: 2\r\nC: three\r\n", map[string]string{
		`regex=A: (.*)`: "one", `regex=(?m)^B: (\d)$`: "2", `regex=(one)\r\n`: "one",
		`regex=A: (\w+)|B: (\d)|C: (t)(h)`: "one|2|t", `regex=(X)?B: (\d)`: "", `regex=(?:X(.)|B(.)) (\d)`: ":",
	})
}

func TestFormHasTheControlsThatItOwns(t *testing.T) {
	root := page(`<input form=a name=before value=1><table><form id=a><tr><td><input name=cell value=2><input name=other form=b>
<fieldset disabled><legend><input name=legend value=3></legend><input name=off></fieldset><template><input name=inert></template>
<select name=ask><option selected disabled>Choose<option>x</select><select name=box size=3><option>x</select>
<select name=group><optgroup disabled><option>x</optgroup><option>y</select></td></tr></form></table>
<input name=outside><div><form id=b></div><textarea name=late>4</textarea></form><input name=nowhere form=c>`)
	for selector, want := range map[string]string{"#a": `{"before":"1","cell":"2","group":"y","legend":"3"}`, "#b": `{"late":"4","other":""}`} {
		form, _, _ := chain(t, selector).First(root)
		if got, err := form.Form(); err != nil || value.Text(got) != want {
			t.Errorf("%s gave %s, %v", selector, value.Text(got), err)
		}
	}
}

// FuzzFilter checks that whatever the library accepts can be planned and run.
func FuzzFilter(f *testing.F) {
	for _, seed := range []string{`@.a > 1 && !(@.b == 'x' || @["c"] <= $[0].a)`, `length(@.b) != count(@..*)`, `!search(@.b, "x"), ?value(@.*) == null`, `@[?@ < -1.5e1]`, `!-1`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, filter string) {
		if s, err := Compile("$[?" + filter + "]"); err == nil {
			if _, err := s.Find(page(`[{"a": 2, "b": "x", "c": [1.5, null]}, 3]`), false); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// FuzzMarkup looks for panics and hangs in choosing a reader and building its tree.
func FuzzMarkup(f *testing.F) {
	f.Add(`<!DOCTYPE html [<!ENTITY a "b">]><html><script/><p>&a;<![CDATA[<]]><form><input name=a></form></html>`, true)
	f.Add(`<br><?xml version="1.0"?><rss><a:b c="d">e < f</a:b></rss>`, false)
	f.Fuzz(func(_ *testing.T, text string, xhtml bool) {
		root := page(text)
		defer root.doc.Close()
		root.doc.MediaType = map[bool]string{true: "application/xhtml+xml", false: "text/xml"}[xhtml]
		_, _ = root.Text()
		_, _ = root.Form()
	})
}
