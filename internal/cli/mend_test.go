package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"crawlrun/internal/testsite"
)

func TestMendingAfterARedesign(t *testing.T) {
	var site atomic.Pointer[testsite.Site]
	site.Store(testsite.New(testsite.Options{Books: 20}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { site.Load().ServeHTTP(w, r) }))
	defer server.Close()
	spec := "start: " + server.URL + `/book/7
parsers:
  book:
    items:
      book:
        fields:
          title: h1
          price: {select: .price, type: decimal}  # in dollars
tests:
  - name: seven
`
	inFolderOf(t, map[string]string{"books.yaml": spec})
	expectSpec := func(want string) {
		t.Helper()
		if got, err := os.ReadFile("books.yaml"); string(got) != want {
			t.Fatalf("the spec is %q (%v), want %q", got, err, want)
		}
	}
	expectCommand(t, "test --record books.yaml", exitDone)
	expectCommand(t, "learn books.yaml", exitDone, "nothing to mend")

	site.Store(testsite.New(testsite.Options{Books: 20, Design: testsite.Generated}))
	expectCommand(t, "test --record books.yaml", exitFailures, "expected 556.60, got null", "`crawlrun learn books.yaml`")
	expectCommand(t, "learn books.yaml", exitFailures, "book.price (line 8): .price → label=Replacement cost", "nothing is written without --write")
	expectSpec(spec)
	expectCommand(t, "learn books.yaml --write", exitDone, "wrote books.yaml; tests that now pass: 1 of 1")
	expectSpec(strings.Replace(spec, ".price", "label=Replacement cost", 1))
	expectCommand(t, "test books.yaml", exitDone)

	// The expectation keeps the old price until it is updated.
	site.Store(testsite.New(testsite.Options{Books: 20, Design: testsite.Generated, SaleEvery: 7}))
	expectCommand(t, "test --record books.yaml", exitFailures)
	expectCommand(t, "learn books.yaml --write", exitFailures, "inferred", "expects 556.60, and now gives 500.94", "crawlrun test --update books.yaml")
	expectCommand(t, "test --update books.yaml", exitDone, "expected 556.60, got 500.94")
	expectCommand(t, "learn books.yaml", exitDone, "nothing to mend")
}
