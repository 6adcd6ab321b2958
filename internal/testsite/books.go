package testsite

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
)

// Book is one right answer, with the fields of ShelvesSpec and APISpec in their order.
type Book struct {
	ID    int    `json:"id"`
	Title string `json:"title"`
	// Price always has two decimals, trailing zeros included.
	Price json.Number `json:"price"`
	// Copies is 0 for one book in 13.
	Copies int `json:"copies"`
	// Barcode is odd and above 2^53, so that no float64 holds it.
	Barcode  int64    `json:"barcode"`
	Subjects []string `json:"subjects"`
}

var (
	works = []string{
		"A Field Guide to Mosses", "Über Brücken und Fähren", "茶馆里的地图", "Salt & Cedar", "Письма с маяка",
		`The "Quiet" Harbour`, "L'Été des cartographes", "雨の図書館", "Notes on <small> Things", "Night Trains 🚂", "Ο κήπος του χειμώνα",
	}
	subjects = []string{"travel", "history", "poésie", "自然", "maps, old", "crafts", "essays"}
)

// BookOf returns the book with an id, which is the same on every site that has no sale.
func BookOf(id int) Book {
	b := Book{
		ID:       id,
		Title:    title(id),
		Price:    priceOf(fullCents(id)),
		Copies:   id * 5 % 13,
		Barcode:  1<<53 + 2*int64(id) - 1,
		Subjects: make([]string, 1+id%3),
	}
	for i := range b.Subjects {
		b.Subjects[i] = subjects[(id+2*i)%len(subjects)]
	}
	return b
}

func fullCents(id int) int { return 150 + id*7_930%149_990 }

func priceOf(cents int) json.Number { return json.Number(fmt.Sprintf("%d.%02d", cents/100, cents%100)) }

func title(id int) string { return fmt.Sprintf("%s, vol. %d", works[id%len(works)], id) }

// Missing reports whether a book's page is a 404.
func (s *Site) Missing(id int) bool {
	return id < 1 || id > s.opts.Books || s.opts.MissingEvery > 0 && id%s.opts.MissingEvery == 0
}

// Answers returns the books that a crawl must give, by rising id.
func (s *Site) Answers() []Book { return slices.Collect(s.books(1, s.opts.Books)) }

// WriteAnswers writes Answers as JSON Lines.
func (s *Site) WriteAnswers(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	lines := json.NewEncoder(buffered)
	lines.SetEscapeHTML(false)
	for b := range s.books(1, s.opts.Books) {
		if err := lines.Encode(b); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

func (s *Site) books(first, last int) iter.Seq[Book] {
	return func(yield func(Book) bool) {
		for id := first; id <= last; id++ {
			if !s.Missing(id) && !yield(s.book(id)) {
				return
			}
		}
	}
}
