package selector

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// In tests, Close overwrites the page, so whatever was not cloned changes.
func TestValuesOutliveTheDocument(t *testing.T) {
	const text = `<base href=/base/><p id=first>plain<!--note--></p><a href=/to>link</a><div><a href=/inner></a></div>
<script>{"a": "json", "b": "<i>embedded</i>"}</script><form><input name=user value=ann><textarea name=say>hello</textarea>
<select name=pick><option value=one></select></form>`
	for _, source := range []string{
		".", "p", "p::text", "p::attr(id)", "p::html", "script", "script::html", "a", "div", "form", "//comment()", "//p/@id", "//p/text()",
		"string(//p/@id)", "name(//p)", "substring(//p, 2)", "p >> regex=pl(..)", "script >> $.a", "script >> $.b >> i",
	} {
		root := page(text)
		n, ok, err := chain(t, source).First(root)
		if !ok {
			t.Fatalf("%s: no match, %v", source, err)
		}
		value, _ := n.Value()
		shown, _ := n.Text()
		raw, _ := n.Source()
		link, _ := n.Link()
		form, _ := n.Form()
		kept := []any{value, shown, raw, link, form, root.doc.Bases(n)}
		before := fmt.Sprint(kept)
		root.doc.Close()
		if after := fmt.Sprint(kept); after != before {
			t.Errorf("%s: %s\nbecame %s", source, before, after)
		}
	}
}

func TestNodeLimitFailsTheWholeChain(t *testing.T) {
	large := "<p><b title=" + strings.Repeat("x", 64000) + ">" + strings.Repeat("<p>a", 1000)
	if _, err := chain(t, "$[*] >> p").All(page(`["<p>a", "` + large + `", "<p>b"]`)); !errors.Is(err, ErrTooManyNodes) {
		t.Errorf("got %v", err)
	}
}

func TestMarkupStaysAsWritten(t *testing.T) {
	const inner = `<a title="t" href="h">x</a><!--a &amp; b & c-->`
	root := page("<div>" + inner + "</div>")
	for _, test := range [][2]string{{"div::html", inner}, {"//comment()", "a &amp; b & c"}} {
		n, _, _ := chain(t, test[0]).First(root)
		if got, _ := n.Text(); got != test[1] {
			t.Errorf("%s gave %q", test[0], got)
		}
	}
}
