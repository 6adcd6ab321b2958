package induce

import (
	"fmt"
	"html"
	"math/rand/v2"
	"strings"
	"testing"

	"crawlrun/internal/value"
)

// factLayouts are ways to show a label, a class and a value, each with what goes around them all.
var factLayouts = []struct{ open, fact, close string }{
	{"<table>", `<tr><th>%[1]s<td>%[3]s`, "</table>"},
	{"<table><tr><td><table>", `<tr><td><font><b>%[1]s:</b></font><td>&nbsp;<td><font>%[3]s</font>`, "</table></table>"},
	{"<dl>", `<dt>%[1]s<dd><span class="css-1x2y3z">%[3]s</span>`, "</dl>"},
	{"<p>", `<b>%[1]s:</b> %[3]s<br>`, "</p>"},
	{"<ul>", `<li>%[1]s: %[3]s`, "</ul>"},
	{"<div>", `<div class="mt-2 %[2]s">%[3]s</div>`, "</div>"},
	{"<div>", `<div class="row"><div class="col-4">%[1]s</div><div class="col-8">%[3]s</div></div>`, "</div>"},
	{"<div>", `<h4>%[1]s</h4><p>%[3]s</p>`, "</div>"},
}

var factNames = []string{"Maker", "Colour", "Harbour", "Material", "Origin"}

func someWords(rng *rand.Rand) string {
	list := make([]string, 1+rng.IntN(3))
	for i := range list {
		list[i] = fmt.Sprintf("%c%co%cas", 'A'+rng.IntN(26), 'a'+rng.IntN(26), 'a'+rng.IntN(26))
	}
	return strings.Join(list, []string{" ", " & ", "-", `" `}[rng.IntN(4)])
}

// record makes a page in one layout, whose facts come and go and change places, under so many cards of other records.
func record(rng *rand.Rand, layout, cards int) (string, map[string]string) {
	values := map[string]string{"title": someWords(rng), "price": fmt.Sprintf("%d.%02d", 1+rng.IntN(90), rng.IntN(100))}
	var b strings.Builder
	title := html.EscapeString(values["title"])
	fmt.Fprintf(&b, `<title>%s - Shop</title><ol class=breadcrumb><li>Home<li>%[1]s</ol><div class=related>`, title)
	for range cards {
		fmt.Fprintf(&b, `<div class="card"><a href="/item/%d"><h3>%s</h3></a><p class="price">$%d.50</p><ul><li>3<li>In stock</ul></div>`,
			rng.IntN(9999), html.EscapeString(someWords(rng)), rng.IntN(90))
	}
	fmt.Fprintf(&b, `</div><div class="product" id="post-%d"><h1>%s</h1><p class="price">$%s</p><p class=stock>3 left</p>`, 1000+rng.IntN(9000), title, values["price"])
	b.WriteString(factLayouts[layout].open)
	for _, i := range rng.Perm(len(factNames)) {
		if name := factNames[i]; i < 2 || rng.IntN(3) > 0 {
			values[name] = someWords(rng)
			fmt.Fprintf(&b, factLayouts[layout].fact, name, strings.ToLower(name), html.EscapeString(values[name]))
		}
	}
	return b.String() + factLayouts[layout].close + "</div>", values
}

func TestLearntFieldsHoldOnOtherPages(t *testing.T) {
	for seed := range 2 * len(factLayouts) {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		var pages []*Page
		var records []map[string]string
		for i := range 10 {
			body, values := record(rng, seed%len(factLayouts), (i+1)%4)
			pages, records = append(pages, pageOf(body)), append(records, values)
		}
		for _, name := range []string{"title", "price", "Maker", "Colour", "Origin"} {
			// With no name, nothing hints at the label.
			var q Question
			found := 0
			for i := 0; i < len(pages) && found < 3; i++ {
				if q.Examples = append(q.Examples, Example{pages[i].Whole(), Typed(records[i][name])}); records[i][name] != "" {
					found++
				}
			}
			a := Learn(q)
			if len(a.Candidates) == 0 || best(a) != best(Learn(q)) {
				t.Errorf("seed %d, %s: learnt %s, then %s", seed, name, best(a), best(Learn(q)))
				continue
			}
			for i, page := range pages {
				if got, err := page.Whole().Read(a.Candidates[0].Field); err != nil || value.Text(got) != records[i][name] {
					t.Errorf("seed %d, page %d: %s gives %v (%v), want %q", seed, i, best(a), got, err, records[i][name])
					break
				}
			}
		}
	}
}

// BenchmarkLearn parses three pages of 300 KB, and learns five fields from them. The stock is in each page 2,500 times.
func BenchmarkLearn(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 0))
	var bodies [3]string
	var records [3]map[string]string
	for i := range bodies {
		bodies[i], records[i] = record(rng, 1, 2500)
		records[i]["stock"] = "3"
	}
	for b.Loop() {
		pages := []*Page{pageOf(bodies[0]), pageOf(bodies[1]), pageOf(bodies[2])}
		for _, name := range []string{"title", "price", "stock", "Maker", "Colour"} {
			q := Question{Name: name}
			for i, page := range pages {
				q.Examples = append(q.Examples, Example{page.Whole(), Typed(records[i][name])})
			}
			if len(Learn(q).Candidates) == 0 {
				b.Fatal("nothing fits", name)
			}
		}
	}
}

// hardPages each have the value "3 x".
var hardPages = map[string]string{
	"deep":     strings.Repeat("<div class=a>word ", 5000) + "<b>3 x</b>",
	"wide":     strings.Repeat("<p>a</p>", 30000) + "<p>3 x</p>",
	"repeated": "<table>" + strings.Repeat("<tr><td>a<td>b<td>3 x", 14000),
	"lines":    "<p>" + strings.Repeat("Size: 3 x<br>", 20000),
	"json":     "[" + strings.Repeat(`{"a": [{"b": "3 x"}]},`, 14000) + "1]",
}

func BenchmarkHardPages(b *testing.B) {
	for name, body := range hardPages {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				// No field fits, so the search runs to its bound.
				if a := Learn(ask("x", body, "3 x", body, "3 x", body, "")); a.Closest == nil {
					b.Fatal(a)
				}
			}
		})
	}
}
