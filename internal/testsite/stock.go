package testsite

import (
	"fmt"
	"html"
	"net/http"
	"strings"
)

// serveStock gives the books of one shelf as a table, with a pager above and below.
func (s *Site) serveStock(w http.ResponseWriter, r *http.Request) {
	n, ok := number(w, r, s.Shelves())
	if !ok {
		return
	}
	pager := `<p class="pages">`
	if n > 1 {
		pager += fmt.Sprintf(`<a class="back" href="/stock/%d">‹ Back</a> `, n-1)
	}
	if n < s.Shelves() {
		pager += fmt.Sprintf(`<a class="on" href="/stock/%d">Next ›</a> <a class="end" href="/stock/%d">Last »</a>`, n+1, s.Shelves())
	}
	pager += "</p>"
	var rows strings.Builder
	for book := range s.books(s.span(n, shelfSize)) {
		fmt.Fprintf(&rows, `<tr class="%s"><td class="name"><a href="/book/%d">%s</a></td><td class="cost">%s</td><td>%d</td><td>%d</td></tr>`,
			[]string{"even", "odd"}[book.ID%2], book.ID, html.EscapeString(book.Title), s.priceTag(book, "price"), book.Copies, book.Barcode)
	}
	s.serve(w, "Stock", fmt.Sprintf(`<h1>Stock list %d</h1>%s<table class="stock">`+
		`<thead><tr><th>Title</th><th>Cost</th><th>Copies</th><th>Barcode</th></tr></thead><tbody>%s</tbody></table>%[2]s`, n, pager, rows.String()))
}

func (s *Site) isOnSale(id int) bool { return s.opts.SaleEvery > 0 && id%s.opts.SaleEvery == 0 }

// book is BookOf, at today's price.
func (s *Site) book(id int) Book {
	b := BookOf(id)
	if s.isOnSale(id) {
		b.Price = priceOf(fullCents(id) * 9 / 10)
	}
	return b
}

// priceTag shows a book's price, after the old one if it is on sale.
func (s *Site) priceTag(book Book, class string) string {
	tag := fmt.Sprintf(`<span class="%s">$%s</span>`, class, grouped(book.Price.String()))
	if s.isOnSale(book.ID) {
		return fmt.Sprintf(`<del>$%s</del> %s`, grouped(BookOf(book.ID).Price.String()), tag)
	}
	return tag
}

// otherEditions is a box of links, one of which has the price that a book on sale used to have.
func (s *Site) otherEditions(id int) string {
	if !s.isOnSale(id) {
		return ""
	}
	const offer = `<li class="offer"><a href="/book/%d">%s</a> <span class="offer-price">$%s</span></li>`
	return fmt.Sprintf(`<div class="editions"><h2>Other editions</h2><ul>`+offer+offer+"</ul></div>",
		id+1, "Paperback", grouped(BookOf(id).Price.String()), id+2, "Large print", grouped(BookOf(id+2).Price.String()))
}

// serve sends a page in the site's design.
func (s *Site) serve(w http.ResponseWriter, title, content string) {
	if s.opts.Design == 0 {
		s.layout.serve(w, title, content)
		return
	}
	p := document(s.opts.Design.Apply(string(s.layout.frame(nil, title, content))))
	p.setHeaders(w)
	_, _ = w.Write(p) // it fails only if the client has gone
}
