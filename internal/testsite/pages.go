package testsite

import (
	"fmt"
	"html"
	"net/http"
	"strings"
)

const (
	shelfSize = 20
	// shelfFanOut is how many new shelves each shelf leads to, so that a crawl
	// is soon as wide as its concurrency.
	shelfFanOut = 10
)

// Shelves is the number of list pages.
func (s *Site) Shelves() int { return s.parts(shelfSize) }

func (s *Site) serveShelf(w http.ResponseWriter, r *http.Request) {
	n, ok := number(w, r, s.Shelves())
	if !ok {
		return
	}
	var b strings.Builder
	fmt.Fprintf(&b, `<h1>Shelf %d</h1><ol class="shelf">`, n)
	first, last := s.span(n, shelfSize)
	for id := first; id <= last; id++ {
		fmt.Fprintf(&b, `<li class="spine"><a href="/book/%d">%s</a></li>`, id, html.EscapeString(title(id)))
	}
	b.WriteString(`</ol><nav class="shelves"><a rel="first" href="/shelf/1">First</a>`)
	if n < s.Shelves() {
		fmt.Fprintf(&b, ` <a rel="next" href="/shelf/%d">Next</a>`, n+1)
	}
	for far := (n-1)*shelfFanOut + 2; far <= min(n*shelfFanOut+1, s.Shelves()); far++ {
		fmt.Fprintf(&b, ` <a href="%d">%[1]d</a>`, far)
	}
	b.WriteString("</nav>")
	s.layout.serve(w, "Shelves", b.String())
}

func (s *Site) serveBook(w http.ResponseWriter, r *http.Request) {
	id, ok := number(w, r, s.opts.Books)
	if !ok {
		return
	}
	if s.Missing(id) {
		http.NotFound(w, r)
		return
	}
	book := BookOf(id)
	content := s.describe(book)
	if fault := s.Fault(id); fault != NoFault && s.meter.firstFault(id) {
		s.misbehave(w, fault, content)
		return
	}
	s.layout.serve(w, book.Title, content)
}

func (s *Site) describe(book Book) string {
	priceClass := "price"
	if s.redesigned.Load() {
		priceClass = "amount"
	}
	return fmt.Sprintf(`<article class="book" data-id="%d">
<h1>%s</h1>
<p>Replacement cost: <span class="%s">$%s</span></p>
<p class="copies">On the shelf: %d of 12</p>
<dl><dt>Binding</dt><dd>Cloth</dd><dt>Barcode</dt><dd>%d</dd></dl>
<ul class="subjects"><li>%s</li></ul>
</article>`, book.ID, html.EscapeString(book.Title), priceClass, grouped(book.Price.String()),
		book.Copies, book.Barcode, strings.Join(book.Subjects, "</li><li>"))
}

// grouped puts a comma after the thousands of a price, which is below a million.
func grouped(price string) string {
	if at := len(price) - len("000.00"); at > 0 {
		return price[:at] + "," + price[at:]
	}
	return price
}
