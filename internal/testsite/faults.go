package testsite

import (
	"bytes"
	"net/http"
)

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
