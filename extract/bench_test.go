package extract

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"crawlrun/internal/html5"
)

// BenchmarkPage sets Parse beside the HTML parser alone, on a product page of about 37 KB.
func BenchmarkPage(b *testing.B) {
	menu := strings.Repeat(`<li class="entry"><a href="/shelf/12" title="Shelf">A shelf of <b>books</b></a></li>`+"\n", 220)
	body := `<!DOCTYPE html><meta charset=utf-8><title>Book</title><ul>` + menu + `</ul><article class=book data-id=7><h1>A book</h1><p class=price>$1,299.00</p>
<p class=stock>In stock (22 available)</p><table><tr><th>ISBN<td>9780000000002</table><ul class=tags><li>a<li>b</ul></article><ul>` + menu + `</ul>`
	b.Run("html5", func(b *testing.B) {
		b.ReportAllocs()
		data := []byte(body)
		for b.Loop() {
			var arena html5.Arena
			_, _ = arena.Parse(data)
			arena.Close()
		}
	})
	benchmarkParse(b, "item", body, `items: {book: {each: article.book, fields: {
  id: {select: "@data-id", type: int}, price: {select: .price, type: decimal}, title: h1, stock: {select: .stock, regex: '(\d+) available', type: int},
  isbn: {select: ".//th[.='ISBN']/following-sibling::td", type: int}, tags: {select: .tags li, all: true}}}}`)
	benchmarkParse(b, "440 links", body, "follow: [.entry a]")
}

// BenchmarkTable should take ten times as long for ten times the rows.
func BenchmarkTable(b *testing.B) {
	for _, rows := range []int{5000, 50000} {
		benchmarkParse(b, fmt.Sprint(rows), "<table>"+strings.Repeat("<tr><td>a<td>12.50\n", rows),
			`items: {row: {each: //tr, fields: {a: td, b: {select: "./td[2]", type: decimal}, c: "following-sibling::tr[1]/td", d: "+ tr > td"}}}`)
	}
}

func benchmarkParse(b *testing.B, name, body, parser string) {
	b.Run(name, func(b *testing.B) {
		c := begin(b, "parsers: {p: {"+parser+"}}")
		in := c.input(http.StatusOK, body)
		b.ReportAllocs()
		for b.Loop() {
			if r := c.Parse(in); r.Message != "" {
				b.Fatal(r.Message)
			}
		}
	})
}
