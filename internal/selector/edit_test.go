package selector

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/PuerkitoBio/goquery"
)

func edited(t *testing.T, source, until, remove string) Chain {
	t.Helper()
	var boundary *Boundary
	var removals []*Selector
	if until != "" {
		boundary, _ = CompileBoundary(until)
	}
	if remove != "" {
		s, _ := CompileRemoval(remove)
		removals = append(removals, s)
	}
	c, err := chain(t, source).Edited(boundary, removals)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func expectTexts(t *testing.T, c Chain, row Node, want []string) {
	t.Helper()
	before := row.stringValue()
	found, err := c.All(row)
	got := make([]string, len(found))
	for i, n := range found {
		got[i] = n.stringValue()
	}
	if err != nil || !slices.Equal(got, want) || row.stringValue() != before {
		t.Fatalf("%s gives %q, want %q (%v)", c[0].source, got, want, err)
	}
}

func TestUntilAgreesWithGoquery(t *testing.T) {
	forRandomRows(t, func(r *rand.Rand, row Node) {
		source, until := oneOf(r, "div", "span.k"), oneOf(r, "section", "#i", "span, .k")
		matches := goquery.NewDocumentFromNode(row.node).Find(source)
		expectTexts(t, edited(t, source, until, ""), row, matches.Map(func(_ int, match *goquery.Selection) string {
			text := match.Text()
			for n := match.Get(0).NextSibling; n != nil; n = n.NextSibling {
				sibling := goquery.NewDocumentFromNode(n)
				if sibling.Is(until) || matches.IsNodes(n) {
					break
				}
				text += sibling.Text()
			}
			return text
		}))
	})
}

func TestRemoveAgreesWithGoquery(t *testing.T) {
	forRandomRows(t, func(r *rand.Rand, row Node) {
		source, remove := oneOf(r, "div", "span", ".k"), oneOf(r, "span", "span.k", "span:has(div)")
		expectTexts(t, edited(t, source, "", remove), row, goquery.NewDocumentFromNode(row.node).Find(source).Map(func(_ int, match *goquery.Selection) string {
			clone := match.Clone()
			clone.Find(remove).Remove()
			return clone.Text()
		}))
	})
}
