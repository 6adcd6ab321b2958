package selector

import "testing"

func TestLinesShareTheAttributesOfWhatSpansThem(t *testing.T) {
	found, err := chain(t, "p::lines >> b").All(page(`<p><b id=x>one<br>two</b>`))
	if err != nil || len(found) != 2 {
		t.Fatal(found, err)
	}
	if &found[0].node.Attr[0] != &found[1].node.Attr[0] {
		t.Error("each line has a copy, so memory grows as lines times attributes")
	}
}
