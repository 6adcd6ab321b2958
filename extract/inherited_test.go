package extract

import "testing"

func TestOnlyValuesThatAreReadLaterKeepRequestsApart(t *testing.T) {
	for _, c := range []struct {
		with, reads string
		apart       bool
	}{
		{"other: b", "parent.genre", true},
		{"other: b", "toJSON(parent)", true},
		{"other: b", "parent.other", false},
		{"genre: b", "parent.genre", false},
	} {
		crawl := begin(t, `parsers:
  home: {follow: [{each: i, url: /list, parse: list, with: {genre: .}}]}
  list: {follow: [{url: /book, parse: book, with: {`+c.with+`}}]}
  book: {items: {i: {fields: {v: {expr: "`+c.reads+`"}}}}}`)
		lists := crawl.read("<i>poetry</i><i>drama</i>").Follow
		first, second := crawl.goTo(lists[0]).read("<b>1</b>").Follow[0], crawl.goTo(lists[1]).read("<b>1</b>").Follow[0]
		if (lists[0].Mark != lists[1].Mark) != c.apart || (first.Mark != second.Mark) != c.apart {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}
