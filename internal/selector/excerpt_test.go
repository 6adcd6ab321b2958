package selector

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestLinesShareTheAttributesOfWhatSpansThem(t *testing.T) {
	found, err := chain(t, "p::lines >> b").All(page(`<p><b id=x>one<br>two</b>`))
	if err != nil || len(found) != 2 {
		t.Fatal(found, err)
	}
	if &found[0].node.Attr[0] != &found[1].node.Attr[0] {
		t.Error("each line has a copy, so memory grows as lines times attributes")
	}
}

func TestDeepMarkdownKeepsItsTextAndStopsIndenting(t *testing.T) {
	const levels = 200
	for open, indent := range map[string]string{"<blockquote>": "> ", "<ul><li>": "  "} {
		var markup string
		var want []string
		for i := range levels {
			want = append(want, strconv.Itoa(i))
			markup += open + want[i]
		}
		found, _, err := chain(t, "body::markdown").First(page(markup))
		if err != nil {
			t.Fatal(err)
		}
		text, _ := found.Text()
		if got := regexp.MustCompile(`\d+`).FindAllString(text, -1); !slices.Equal(got, want) {
			t.Errorf("%s gave %q", open, got)
		}
		if !strings.HasSuffix(text, "\n"+strings.Repeat(indent, maxIndent)+want[levels-1]) {
			t.Errorf("%s ends in %q", open, text[strings.LastIndexByte(text, '\n'):])
		}
	}
}
