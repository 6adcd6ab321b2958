package induce

import (
	"net/http"
	"testing"

	"crawlrun/internal/web"
)

// pageOf gives a page at https://shop.example/item/7.
func pageOf(body string) *Page {
	return NewPage(&web.Response{URL: "https://shop.example/item/7", Status: 200, Header: http.Header{}, Body: []byte(body)}, "utf-8")
}

func TestLearn(t *testing.T) {
	a := Learn(Question{Examples: []Example{{pageOf("<h1>Tides</h1><p>x").Whole(), "Tides"}}})
	if len(a.Candidates) == 0 || a.Candidates[0].String() != "h1" {
		t.Error(a)
	}
}
