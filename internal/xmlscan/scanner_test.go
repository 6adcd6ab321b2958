package xmlscan

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

// outline writes the tokens as name[attribute=value](content).
func outline(text string) (string, error) {
	var b strings.Builder
	s := New(text)
	for s.Next() {
		switch s.Kind {
		case Start:
			b.WriteString(s.Data)
			for _, a := range s.Attrs {
				fmt.Fprintf(&b, "[%s=%s]", a.Name, a.Value)
			}
			b.WriteByte('(')
		case End:
			b.WriteByte(')')
		case Text:
			b.WriteString(s.Data)
		}
	}
	return b.String(), s.Err()
}

const notice = "<br />\n<b>Notice</b>: x < y in <b>feed.php</b><br>\n"

var documents = map[string]string{
	`<?xml version="1.0"?><a:b c="1 &amp; 2" d='"'>x<![CDATA[<y>&lt;]]>z<e/><!-- <f> --></a:b>`: `a:b[c=1 & 2][d="](x<y>&lt;ze())`,

	"<r>1 < 2, <3, a<=b, <></r>":                        "r(1 < 2, <3, a<=b, <>)",
	"<r><t>x<y</t><t>x<y and y>z</t><t>a <b c</t></r>":  "r(t(x<y)t(x<y and y>z)t(a <b c))",
	"<r>Ed <ed@x.test> <http://x.test/> <? <!- </ </r>": "r(Ed <ed@x.test> <http://x.test/> <? <!- </ )",
	"<r><t><?php x</t><t>y ?></t></r>":                  "r(t(<?php x)t(y ?>))",
	`<r a="1 < 2" b=c/d><td nowrap>x</td></r>`:          "r[a=1 < 2][b=c/d](td[nowrap=nowrap](x))",
	"<r>a\x00b\x0b&#11;&#x1F;c\r\nd\re</r>":             "r(a b   c\nd\ne)",
	"<r>?a&copy=2 &notice; &eacute;&apos;&check;&</r>":  "r(?a&copy=2 &notice; é'✓&)",
	"<r>&#xD83D;&#xDE00;&#233;&#x;</r>":                 "r(😀é&#x;)",
	"<r><i>a</b><p>b</I><i>c<br>d</i></r>":              "r(i(ap(b))i(cbr()d))",
	"<r><br>3</br></r>":                                 "r(br(3))",
	notice + "<?xml version='1.0'?><rows/>":             "rows()",
	"<?xml version='1.0'?>" + notice + "<rows/>":        "rows()",
	"Warning: x\n<rss><i/></rss><p>served in 2 ms <":    "rss(i())p(served in 2 ms <)",
	"<font><table><tr><td>x</table></font><urlset/>":    "urlset()",

	`<!DOCTYPE r [<!-- ' --><!ENTITY a "A's"><!ENTITY b '&a; &#62; <i>"b"</i>'><!ELEMENT r ANY>] ><r x='&a;'>&b;<![CDATA[&a;]]></r>`: `r[x=A's](A's > i("b")&a;)`,
	`<!DOCTYPE r [<!ENTITY far SYSTEM "other.xml">]><r>&far;</r>`:                                                                    "r(&far;)",
}

func TestForgives(t *testing.T) {
	for text, want := range documents {
		if got, err := outline(text); err != nil || got != want {
			t.Errorf("%q gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestRefuses(t *testing.T) {
	laughs := func(first string) string {
		text := `<!DOCTYPE r [<!ENTITY e0 "` + first + `">`
		for i := range 12 {
			text += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
		}
		return text + "]><r>&e12;</r>"
	}
	for text, want := range map[string]string{
		"<r><i>a</i><i>b": "ends before </i>", "<r><i>a</i><i x='": "ends before </r>", "<r><![CDATA[a": "cut off", "<div>a": "cut off",
		strings.Repeat("<a>", MaxDepth+1): "512 elements deep", "<r>" + strings.Repeat("<!--x", 1000) + "</r>": "never end",
		laughs("ha"): "entities expand", laughs(""): "entities expand", `<!DOCTYPE r [<!ENTITY a "&a;">]><r>&a;</r>`: "nest",
	} {
		if _, err := outline(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gave %v; want %q", text, err, want)
		}
	}
}

func TestRootIsNotFoundInsideAPage(t *testing.T) {
	for _, text := range []string{"<html><rss>", "<div><div></div><?xml?><svg>", "<pre><feed></pre>", "<p>a</p><ul>", "plain"} {
		if _, name := Root(text); name != "" {
			t.Errorf("%q has the root %s", text, name)
		}
	}
}

// libraryOutline is outline by encoding/xml, for a well-formed document with one root and nothing else.
func libraryOutline(text string) (string, bool) {
	var b strings.Builder
	d, depth := xml.NewDecoder(strings.NewReader(text)), 0
	for {
		token, err := d.Token()
		if err != nil {
			return b.String(), errors.Is(err, io.EOF)
		}
		start, isStart := token.(xml.StartElement)
		if depth == 0 && (!isStart || b.Len() > 0) {
			return "", false
		}
		switch token := token.(type) {
		case xml.StartElement:
			b.WriteString(start.Name.Local)
			for _, a := range start.Attr {
				fmt.Fprintf(&b, "[%s=%s]", a.Name.Local, a.Value)
			}
			b.WriteByte('(')
			depth++
		case xml.EndElement:
			b.WriteByte(')')
			depth--
		case xml.CharData:
			b.Write(token)
		default:
			return "", false
		}
	}
}

func FuzzScanner(f *testing.F) {
	for text := range documents {
		f.Add(text)
	}
	f.Add(`<r a="&lt;&#233;" b = 'c'>x&amp;<![CDATA[<]]><e/><f ></f ></r>`)
	f.Fuzz(func(t *testing.T, text string) {
		s, depth := New(text), 0
		for s.Next() {
			depth += map[Kind]int{Start: 1, End: -1}[s.Kind]
			if depth != s.Depth() || s.Line() < 1 || utf8.ValidString(text) && !utf8.ValidString(s.Data) {
				t.Fatalf("%q: %+v at depth %d", text, s.Token, depth)
			}
		}
		if s.Err() == nil && depth != 0 {
			t.Fatalf("%q leaves %d elements open", text, depth)
		}
		// The library resolves prefixes, reads no halves of characters, and keeps no limit on depth.
		want, ok := libraryOutline(text)
		if !ok || strings.Contains(text, ":") || strings.Contains(want, "\ufffd") || len(text) > MaxDepth {
			return
		}
		if got, err := outline(text); err != nil || got != want {
			t.Fatalf("%q gave %q, %v; want %q", text, got, err, want)
		}
	})
}

// BenchmarkScanner reads a feed of 1,000 items.
func BenchmarkScanner(b *testing.B) {
	text := `<?xml version="1.0"?><rss version="2.0"><channel>` + strings.Repeat(`
	<item>
		<title>Lock 4 is closed until spring</title><link>https://canal.test/news/4?from=feed&amp;v=2</link>
		<guid isPermaLink="false">canal-4</guid><pubDate>Mon, 02 Mar 2026 09:00:00 GMT</pubDate>
		<description>&lt;p&gt;The gates are being replaced, and boats must use the river.&lt;/p&gt;</description>
		<content:encoded><![CDATA[<p>The gates of <b>lock 4</b> are being replaced. Boats must use the river.</p>]]></content:encoded>
	</item>`, 1000) + "</channel></rss>"
	for name, read := range map[string]func() (tokens int){
		"xmlscan": func() (tokens int) {
			for s := New(text); s.Next(); {
				tokens++
			}
			return tokens
		},
		"encoding/xml": func() (tokens int) {
			for d := xml.NewDecoder(strings.NewReader(text)); ; tokens++ {
				if _, err := d.RawToken(); err != nil {
					return tokens
				}
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if read() < 20_000 {
					b.Fatal("tokens are missing")
				}
			}
		})
	}
}
