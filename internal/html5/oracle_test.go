package html5

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

var (
	pagesFolder = flag.String("pages", "", "a folder of saved pages to compare trees on, and to benchmark")
	soups       = flag.Int("soups", 20000, "how many random pages to compare trees on")
)

// oracle builds with x/net/html the tree that Parse should give.
func oracle(data []byte) (*html.Node, error) {
	root, err := html.Parse(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	for _, n := range slices.Collect(root.Descendants()) {
		text := n.FirstChild
		if n.DataAtom != atom.Noscript || n.Namespace != "" || text == nil {
			continue
		}
		n.RemoveChild(text)
		template := &html.Node{Type: html.ElementNode, Data: "template", DataAtom: atom.Template}
		children, err := html.ParseFragmentWithOptions(strings.NewReader(text.Data), template, html.ParseOptionEnableScripting(false))
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			n.AppendChild(child)
		}
	}
	return root, nil
}

// difference describes the first place where the trees differ, or where got's links are broken.
func difference(got, want *html.Node) string {
	describe := func(n *html.Node) string {
		if n == nil {
			return "nothing"
		}
		return fmt.Sprintf("%v %s %.200q %q", n.Type, n.Namespace, n.Data, n.Attr)
	}
	if got == nil || want == nil || !sameNode(got, want) {
		return fmt.Sprintf("got %s, want %s", describe(got), describe(want))
	}
	var previous *html.Node
	for g, w := got.FirstChild, want.FirstChild; g != nil || w != nil; previous, g, w = g, g.NextSibling, w.NextSibling {
		if d := difference(g, w); d != "" {
			return got.Data + " > " + d
		}
		if g.Parent != got || g.PrevSibling != previous {
			return "broken links at " + describe(g)
		}
	}
	if got.LastChild != previous {
		return "wrong last child of " + describe(got)
	}
	return ""
}

func sameNode(got, want *html.Node) bool {
	if got.Type != want.Type || got.DataAtom != want.DataAtom || got.Namespace != want.Namespace {
		return false
	}
	switch got.Type {
	case html.CommentNode:
		// x/net/html decodes references in comments, which the standard does not.
		return got.Data == want.Data || strings.Contains(got.Data, "&")
	case html.DoctypeNode:
		// It reads malformed doctypes in its own way. What they do to the tree is still compared.
		return true
	}
	// It sorts the attributes of formatting elements, which the standard leaves as written.
	if got.Type == html.ElementNode && knownTag(got.Data) != nil && knownTag(got.Data).is(formatting) {
		return got.Data == want.Data && len(got.Attr) == len(want.Attr) &&
			!slices.ContainsFunc(got.Attr, func(a html.Attribute) bool { return !slices.Contains(want.Attr, a) })
	}
	return got.Data == want.Data && slices.Equal(got.Attr, want.Attr)
}

// oracleFaults are the places where x/net/html departs from the standard. Random
// input that may meet one is not compared; TestTrees has the right tree for each.
var oracleFaults = regexp.MustCompile(`(?is)` + strings.Join([]string{
	`</>`,                              // It makes a comment.
	`</$`,                              // It splits the text there.
	`<search`,                          // It does not count search as special.
	`<(pre|listing).*>[\r\n&]`,         // It drops a newline that is not the very next token, and a carriage return.
	`<(svg|math).*<template`,           // It stops parsing.
	`<(svg|math).*</form`,              // It implies the end of foreign elements with HTML's names.
	`<script.*<!--.*<.*<script`,        // A "<" makes it forget that the script is escaped.
	`<(template|noscript).*<col[\s/>]`, // It drops white space after text, and misreads ignored tags.
	`<(template|noscript).*<t(body|head|foot|r)[\s/>](.*[^>]|.*>>|>)<`, // It does not join misplaced text.
	`<(svg|math).*=[^>]*[^\s"']/>`,                                     // It can take the slash of an unquoted value as closing the tag.
	`<caption.*<th[\s/>]`,                                              // It does not end a caption at th.
	// It reads raw text after a start tag that was ignored.
	`<frameset.*<(iframe|noembed|noscript|plaintext|script|style|textarea|title|xmp)`,
}, "|"))

// compare returns "" if Parse agrees with the oracle, or the oracle gives up.
func compare(data []byte) string {
	var arena Arena
	defer arena.Close()
	got, err := arena.Parse(data)
	if err != nil {
		return err.Error()
	}
	want, err := oracle(data)
	if err != nil {
		return ""
	}
	return difference(got, want)
}

// savedPages reads the HTML files under -pages, as UTF-8.
func savedPages(t testing.TB) map[string][]byte {
	t.Helper()
	if *pagesFolder == "" {
		t.Skip("no -pages folder")
	}
	pages := map[string][]byte{}
	err := filepath.WalkDir(*pagesFolder, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasPrefix(filepath.Ext(path), ".htm") {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		text, err := charset.NewReader(bytes.NewReader(data), "")
		if err == nil {
			pages[path], err = io.ReadAll(text)
		}
		return err
	})
	if err != nil || len(pages) == 0 {
		t.Fatalf("%d pages in %s: %v", len(pages), *pagesFolder, err)
	}
	return pages
}

func TestSavedPages(t *testing.T) {
	pages := savedPages(t)
	for path, data := range pages {
		if _, err := oracle(data); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if d := compare(data); d != "" {
			t.Errorf("%s: %s", path, d)
		}
	}
	t.Logf("%d pages", len(pages))
}

var (
	soupTags = strings.Fields(`a a b b i font nobr em p p div div span li ul ol dd dt dl h1 h2 pre listing form button
		table table tr tr td td th tbody thead tfoot caption colgroup col select option optgroup input hr br img image
		template object marquee applet ruby rt rp rb rtc svg math mi mtext mglyph annotation-xml foreignObject desc title
		clippath html head body frameset frame noframes noscript script style textarea xmp iframe noembed meta link
		address search dialog keygen source my-tag DIV Td`)
	soupAttributes = []string{"", "", "", "", "", " id=1", ` class="a b"`, " id=1 ID=2", " type=hidden", " color='red'", "/", " /",
		` encoding="text/html"`, ` xlink:href=x viewbox="0"`, ` href="?a&copy=1&amp;b&notin&lt"`, " a = b c", " =x"}
	soupText = []string{"x", "text ", " ", "\n", "\r\n", "\r", "\x00", "&amp;", "&not", "&notit;", "&#x41;", "&#150", "&#0;", "&", "<", "< ", ">",
		"<!--c-->", "<!--", "-->", "<!>", "<?x>", "</>", "</ x>", "<![CDATA[d]]>", "<!DOCTYPE html>", "é", `"`}
)

// soup gives the pieces of a random page. Each draws on a few tags, so that they meet often.
func soup(r *rand.Rand) (pieces []string) {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	tags := make([]string, 2+r.IntN(10))
	for i := range tags {
		tags[i] = pick(soupTags)
	}
	for range 1 + r.IntN(40) {
		switch r.IntN(10) {
		case 0, 1:
			pieces = append(pieces, pick(soupText))
		case 2, 3, 4:
			pieces = append(pieces, "</"+pick(tags)+">")
		default:
			pieces = append(pieces, "<"+pick(tags)+pick(soupAttributes)+">")
		}
	}
	return pieces
}

func differs(pieces []string) bool {
	data := []byte(strings.Join(pieces, ""))
	return compare(data) != "" && !oracleFaults.Match(data)
}

// shrink drops every piece that the trees still differ without.
func shrink(pieces []string) string {
	for before := -1; before != len(pieces); {
		before = len(pieces)
		for i := len(pieces) - 1; i >= 0; i-- {
			if fewer := slices.Delete(slices.Clone(pieces), i, i+1); differs(fewer) {
				pieces = fewer
			}
		}
	}
	return strings.Join(pieces, "")
}

func TestTagSoup(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range *soups {
		pieces := soup(r)
		if differs(pieces) {
			input := shrink(pieces)
			t.Errorf("%q: %s", input, compare([]byte(input)))
		}
	}
}

// FuzzParse can also meet a fault of the oracle that no pattern describes: the
// adoption agency leaves open a formatting element four or more levels out.
func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		f.Add([]byte(strings.Join(soup(r), "")))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if d := compare(data); d != "" && !oracleFaults.Match(data) {
			t.Errorf("%q: %s", data, d)
		}
	})
}
