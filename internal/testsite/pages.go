package testsite

import (
	"bytes"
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
	s.serve(w, "Shelves", b.String())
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
	book := s.book(id)
	content := s.describe(book)
	if fault := s.Fault(id); fault != NoFault && s.meter.firstFault(id) {
		s.misbehave(w, fault, content)
		return
	}
	s.serve(w, book.Title, content)
}

func (s *Site) describe(book Book) string {
	priceClass := "price"
	if s.redesigned.Load() {
		priceClass = "amount"
	}
	return fmt.Sprintf(`<article class="book" data-id="%d">
<h1>%s</h1>
<p>Replacement cost: %s</p>
<p class="copies">On the shelf: %d of 12</p>
<dl><dt>Binding</dt><dd>Cloth</dd><dt>Barcode</dt><dd>%d</dd></dl>
<ul class="subjects"><li>%s</li></ul>
</article>%s`, book.ID, html.EscapeString(book.Title), s.priceTag(book, priceClass),
		book.Copies, book.Barcode, strings.Join(book.Subjects, "</li><li>"), s.otherEditions(book.ID))
}

// grouped puts a comma after the thousands of a price, which is below a million.
func grouped(price string) string {
	if at := len(price) - len("000.00"); at > 0 {
		return price[:at] + "," + price[at:]
	}
	return price
}

// Fault is how the first visit to a book goes wrong.
type Fault int

// The faults.
const (
	NoFault Fault = iota
	// Unavailable is a 503.
	Unavailable
	// Dropped closes the connection with no answer. On a reused connection,
	// net/http sends the request again without telling its caller.
	Dropped
	// Cut sends fewer bytes than Content-Length, and stops where a parser
	// would find the book with none of its subjects.
	Cut
	// Blocked is a 200 that holds a div.challenge and no book.
	Blocked
)

const faultCycle = 50

var faultAt = [faultCycle]Fault{6: Unavailable, 19: Dropped, 28: Cut, 41: Blocked}

// Fault tells how the first visit to a book goes. A 429 is not a visit.
func (s *Site) Fault(id int) Fault {
	if !s.opts.Faults || s.Missing(id) {
		return NoFault
	}
	return faultAt[id%faultCycle]
}

func (s *Site) misbehave(w http.ResponseWriter, fault Fault, content string) {
	switch fault {
	case Unavailable:
		http.Error(w, "The catalogue is being reshelved.", http.StatusServiceUnavailable)
	case Blocked:
		s.layout.serve(w, "One moment", `<div class="challenge">Please show your reader's card.</div>`)
	case Cut:
		p := s.layout.frame(nil, "Book", content)
		p.setHeaders(w)
		head, _, _ := bytes.Cut(p, []byte(`<ul class="subjects">`))
		_, _ = w.Write(head)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	case Dropped:
		panic(http.ErrAbortHandler)
	}
}
