package html5

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// numbered repeats a pattern, with each # replaced by the count so far.
func numbered(pattern string, n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(pattern, "#", fmt.Sprint(i)))
	}
	return b.String()
}

func height(n *html.Node) (h int) {
	for child := range n.ChildNodes() {
		h = max(h, 1+height(child))
	}
	return h
}

func TestDeepNestingIsFlattened(t *testing.T) {
	const n = 2000
	for name, deep := range map[string]string{
		"closed":   numbered("<div>#,", n) + numbered("</div>#;", n),
		"unclosed": numbered("<font size=#>#,", n) + numbered("#;", n),
		"tables":   numbered("<table><tr><td>#,", n) + numbered("</table>#;", n),
	} {
		root := mustParse(t, "<main><section>"+deep+"</section><hr></main>")
		var text strings.Builder
		for node := range root.Descendants() {
			if node.Type == html.TextNode {
				text.WriteString(node.Data)
			}
		}
		if text.String() != numbered("#,", n)+numbered("#;", n) {
			t.Errorf("%s: text is lost or out of order", name)
		}
		// The innermost element and its text lie inside MaxDepth others.
		if h := height(root); h != MaxDepth+2 {
			t.Errorf("%s: the tree is %d high", name, h)
		}
		if last := root.FirstChild.LastChild.FirstChild.LastChild; last.Data != "hr" {
			t.Errorf("%s: main ends with %q, so what follows the deep part is misplaced", name, last.Data)
		}
	}
}

var reopenedFonts = []byte("<p>" + numbered("<font size=#>", 400) + strings.Repeat("<p>a</p>", 20000))

func TestNodeLimit(t *testing.T) {
	var arena Arena
	defer arena.Close()
	_, err := arena.Parse(reopenedFonts)
	if !errors.Is(err, ErrTooManyNodes) || !strings.Contains(err.Error(), "<font>") {
		t.Errorf("got %v", err)
	}
	if made := arena.parser.nodes.opened * chunkSize; made > len(reopenedFonts) {
		t.Errorf("%d nodes were made from %d bytes", made, len(reopenedFonts))
	}
}

func TestNodeLimitCountsLongAttributes(t *testing.T) {
	var arena Arena
	defer arena.Close()
	_, err := arena.Parse([]byte("<p><b title=" + strings.Repeat("x", 100_000) + ">" + strings.Repeat("<p>a", 1000)))
	if !errors.Is(err, ErrTooManyNodes) {
		t.Errorf("a page that renders as 100 MB gave %v", err)
	}
}

func TestNodeLimitCoversTheArena(t *testing.T) {
	for _, text := range []string{strings.Repeat("<br>", 60), "<p" + numbered(" a#", 60) + ">", "<noscript>" + strings.Repeat("<br>", 60)} {
		arena := Arena{parsed: MaxNodes, used: MaxNodes - 100}
		if _, err := arena.Parse([]byte(text)); err != nil {
			t.Error(err)
		}
		if _, err := arena.Parse([]byte(text)); !errors.Is(err, ErrTooManyNodes) {
			t.Errorf("%.20s: got %v", text, err)
		}
		arena.Close()
	}
}

// hostile makes pages that take quadratic time if the standard is followed step by step.
var hostile = map[string]func(n int) string{
	"nesting":          func(n int) string { return strings.Repeat("<div>", n) },
	"stray end tags":   func(n int) string { return "<x><div>" + strings.Repeat("<span>", n) + strings.Repeat("</x></h1>", n) },
	"hidden paragraph": func(n int) string { return "<p><button>" + strings.Repeat("<div><li></li>", n) },
	"tables":           func(n int) string { return strings.Repeat("<div>", n) + strings.Repeat("<table></table>", n) },
	"templates":        func(n int) string { return strings.Repeat("<template>", n) },
	"foreign":          func(n int) string { return "<svg>" + strings.Repeat("<g>", n) + strings.Repeat("</x>", n) },
	"names":            func(n int) string { return numbered("<x#></y#>", n) },
	"attributes":       func(n int) string { return "<p" + numbered(" a#", n) + ">" },
	"body attributes":  func(n int) string { return numbered("<body a#>", n) },
	"formatting":       func(n int) string { return numbered("<b id=#>", n) + strings.Repeat("</i>", n) },
	"alike formatting": func(n int) string { return "<b" + numbered(" a#", n) + ">" + strings.Repeat("<b></b>", n) },
	"markers":          func(n int) string { return strings.Repeat("<a><object>", n) + strings.Repeat("</object><a>", n) },
	"misnested":        func(n int) string { return "<b>" + strings.Repeat("<span><div>", n) + strings.Repeat("</b>", n) },
	"adopted children": func(n int) string {
		return numbered("<b id=#>", 400) + "<div>" + strings.Repeat("<br>", n) + strings.Repeat("</b>", 400)
	},
	"adopted blocks": func(n int) string {
		return strings.Repeat("<b>"+strings.Repeat("<div>", 500)+strings.Repeat("</b>", 64)+strings.Repeat("</div>", 500), n/500)
	},
	"forms":         func(n int) string { return strings.Repeat("<form><div></form>", n) },
	"links":         func(n int) string { return strings.Repeat("<a><div><i>", n) },
	"joined text":   func(n int) string { return strings.Repeat("text</x>", n) },
	"fostered text": func(n int) string { return "<table>" + strings.Repeat("text</x> </x>", n) },
	"references": func(n int) string {
		return numbered("&x#;", n) + "&" + strings.Repeat("a", n) + "&#" + strings.Repeat("9", n)
	},
	"escaped scripts":   func(n int) string { return strings.Repeat("<script><!--</script>", n) },
	"unfinished markup": func(n int) string { return strings.Repeat("< ", n) + "<!--" + strings.Repeat("->", n) },
}

func TestHostileInput(t *testing.T) {
	for name, page := range hostile {
		// An element can leave the stack and stay an ancestor, so a tree may be deeper than the stack.
		if h := height(mustParse(t, page(5000))); h > 3*MaxDepth {
			t.Errorf("%s: the tree is %d high", name, h)
		}
		if data := []byte(page(100)); !oracleFaults.Match(data) {
			if d := compare(data); d != "" {
				t.Errorf("%s: %s", name, d)
			}
		}
	}
}

// BenchmarkHostile should give about the same MB/s at both sizes.
func BenchmarkHostile(b *testing.B) {
	run := func(name string, data []byte) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				var arena Arena
				_, _ = arena.Parse(data)
				arena.Close()
			}
		})
	}
	run("reopened fonts", reopenedFonts)
	for name, page := range hostile {
		for _, n := range []int{20_000, 200_000} {
			run(fmt.Sprint(name, "/", n), []byte(page(n)))
		}
	}
}
