package html5

import (
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// outline writes a tree on one line, as name[attributes](children).
func outline(parent *html.Node) string {
	var parts []string
	for n := range parent.ChildNodes() {
		s := n.Data
		switch n.Type {
		case html.TextNode:
			s = "'" + s + "'"
		case html.CommentNode:
			s = "!" + s
		}
		for _, a := range n.Attr {
			s += "[" + a.Key + "=" + a.Val + "]"
		}
		if n.FirstChild != nil {
			s += "(" + outline(n) + ")"
		}
		parts = append(parts, s)
	}
	return strings.Join(parts, " ")
}

func mustParse(t *testing.T, text string) *html.Node {
	t.Helper()
	var arena Arena
	t.Cleanup(arena.Close)
	root, err := arena.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// TestTrees has the cases that the oracle cannot judge.
func TestTrees(t *testing.T) {
	for input, want := range map[string]string{
		// Departures from the standard.
		`<noscript><img src=a></noscript><title>t</title>`:         `head(noscript(img[src=a]) title('t')) body`,
		`<p><noscript><div>a<noscript>b</noscript>c`:               `head body(p(noscript(div('a' noscript('b'))) 'c'))`,
		`<select><button><selectedcontent></button><option>x`:      `head body(select(button(selectedcontent) option('x')))`,
		`<div><template shadowrootmode=open><p>a</template></div>`: `head body(div(template[shadowrootmode=open](p('a'))))`,

		// Where x/net/html departs from it.
		`a<!--&lt;-->`:                      `head body('a' !&lt;)`,
		`<a title=t href=h>`:                `head body(a[title=t][href=h])`,
		`a</>b`:                             `head body('ab')`,
		`<i><search></i>`:                   `head body(i search(i))`,
		"<pre></x>\na":                      "head body(pre('\na'))",
		`<svg><desc><template></template>a`: `head body(svg(desc(template 'a')))`,
		`<form><svg><rt></form><g>`:         `head body(form(svg(rt(g))))`,
		`<script><!--<1<script></script>`:   `head(script('<!--<1<script></script>')) body`,
		`<template><col>a <xmp><col>`:       `head(template(col ' ' col)) body`,
		`<template><tbody>a</x>b`:           `head(template(tbody 'ab')) body`,
		`<svg a=1 a=/>b`:                    `head body(svg[a=1]('b'))`,
		`<table><caption><th>`:              `head body(table(caption tbody(tr(th))))`,
		`<b><i><x><y><u><p></b></u>`:        `head body(b(i(x(y(u)))) u p(u(b)))`,
		`<pre>&#xD;`:                        "head body(pre('\r'))",
		`<table><col> </`:                   `head body('</' table(colgroup(col ' ')))`,
		`<frameset><style><frame>`:          `head frameset(frame)`,
	} {
		if got := outline(mustParse(t, input).FirstChild); got != want {
			t.Errorf("%q\n got %s\nwant %s", input, got, want)
		}
	}
}

func TestFragment(t *testing.T) {
	var arena Arena
	defer arena.Close()
	root, err := arena.ParseFragment([]byte(`<tr><td>a<noscript><b>c</b></noscript><tr><td>d`))
	if want := `tr(td('a' noscript(b('c')))) tr(td('d'))`; err != nil || outline(root) != want {
		t.Errorf("got %s, %v; want %s", outline(root), err, want)
	}
}
