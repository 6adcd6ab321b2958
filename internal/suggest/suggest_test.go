package suggest

import (
	"slices"
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	fields := []string{"id", "prices", "price", "title", "价格表"}
	for word, want := range map[string]string{
		"pirce":  `did you mean "price"?`,
		"TITLE":  `did you mean "title"?`,
		"di":     `did you mean "id"?`,
		"价格":     `did you mean "价格表"?`,
		"author": "use one of id, prices, price, title, 价格表",
		"":       "use one of id, prices, price, title, 价格表",
	} {
		if got := Hint(word, fields); got != want {
			t.Errorf("%q: got %s, want %s", word, got, want)
		}
	}
}

func TestLongListIsCut(t *testing.T) {
	if got := Hint("zzz", slices.Repeat([]string{"a"}, 30)); !strings.HasSuffix(got, "a and 6 more") {
		t.Errorf("got %s", got)
	}
}
