package html5

import (
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestClosePoisons(t *testing.T) {
	if !poisoning() {
		t.Skip("benchmarks turn poisoning off")
	}
	var arena Arena
	data := []byte("<p id=first>some text")
	root, err := arena.Parse(data)
	if err != nil {
		t.Fatal(err)
	}
	p := root.FirstChild.LastChild.FirstChild
	attributes, text := p.Attr, p.FirstChild.Data
	arena.Close()
	if p.Data != poisonText || attributes[0].Val != poisonText || text == "some text" {
		t.Errorf("still readable: %q, %q, %q", p.Data, attributes, text)
	}
	if string(data) != "<p id=first>some text" {
		t.Errorf("the caller's data became %q", data)
	}
}

// Tests poison where the product recycles, so this one takes the product's path.
func TestRecycledParserGivesTheSameTrees(t *testing.T) {
	defer func(was func() bool) { poisoning = was }(poisoning)
	poisoning = func() bool { return false }

	r := rand.New(rand.NewPCG(5, 6))
	p := newParser()
	for i := range 3000 {
		text := strings.Join(soup(r), "")
		if i%500 == 0 {
			text = numbered("<x# a b c>&x#;</y>z", 40000) + "<p" + numbered(" a#", 1000) + ">"
		}
		recycled, fresh := Arena{parser: p}, Arena{parser: newParser()}
		got, err := recycled.Parse([]byte(text))
		want, _ := fresh.Parse([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if d := difference(got, want); d != "" {
			t.Fatalf("%.200q: %s", text, d)
		}
		p.recycle()
		if i%500 < 2 {
			checkRecycled(t, p)
		}
	}
}

func checkRecycled(t *testing.T, p *parser) {
	t.Helper()
	if max(len(p.nodes.chunks), len(p.attributes.chunks), len(p.tags.chunks)) > keptChunks ||
		max(cap(p.open.elements), cap(p.open.innermost), len(p.references)) > keptEntries {
		t.Error("a pooled parser keeps too much")
	}
	for _, chunk := range p.nodes.chunks {
		for _, n := range chunk {
			if n.Data != "" || n.Parent != nil || n.Attr != nil {
				t.Fatalf("a pooled node holds %q", n.Data)
			}
		}
	}
	for _, chunk := range p.attributes.chunks {
		for _, a := range chunk {
			if a != (html.Attribute{}) {
				t.Fatalf("a pooled attribute holds %q", a)
			}
		}
	}
}
