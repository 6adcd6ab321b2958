package changes

import (
	"strings"
	"testing"

	"crawlrun/sinks"
)

func TestAValueThatWasNeverComparedDoesNotHoldUpAGoneRow(t *testing.T) {
	r := newRig(t, false, "price")
	r.rejects = func(row string) bool { return strings.Contains(row, "bad") }
	r.drain(product("a", "price", 1), product("a", "price", 1, "note", "bad"))
	r.drain(product("a", "price", 1, "note", "bad"))
	r.gave(line("new", "a", 1, "null"))
	acks := 0
	r.crashes = func() bool { acks++; return acks == 1 }
	r.end(true, "")
	r.gave(line("gone", "a", 1, "null"))
}

func TestAWorkbookRejectsChangesAsThePagesCome(t *testing.T) {
	r := newRig(t, true, "price", "note")
	r.tracker.Feeds[0].Format, _ = sinks.FormatOf("a.xlsx")
	r.drain(product("a", "price", 1))
	r.end(true, "")
	r.gave(line("new", "a", 1, "null"))

	long := strings.Repeat("x", 40_000)
	got := r.drain(product("b", "price", 1), product("a", "price", 2, "note", long), product("c", "note", long))
	if len(got) != 2 || got[0].Entry != 1 || got[1].Entry != 2 || got[0].Sink != "out" {
		t.Errorf("the rejections are %v", got)
	}
	r.end(true, "")
	r.gave(line("new", "b", 1, "null"))

	r.drain(product("a", "price", 2, "note", nil))
	r.end(true, "")
	r.gave(line("changed", "a", 2, `{"price":1}`), line("gone", "b", 1, "null"))
}
