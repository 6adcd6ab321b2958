package trial

import (
	"strings"
	"testing"
)

func TestOutcome(t *testing.T) {
	s := newShop(t)
	trial, f := load(t, s, "rules: [{when: status == 403, then: skip, reason: closed}]\n"+shopSpec)
	for to, outcome := range map[*Target]string{
		{}: `{"version":1,"verdict":"accept","rule":null,"items":{},"links":[` +
			`{"url":"/book/1","parser":"book","with":{"shelf":"poetry"}},{"url":"/book/2","parser":"book","with":{"shelf":"poetry"}}],"updates":{}}`,
		{Parser: "book"}:                         `{"version":1,"verdict":"accept","rule":null,"items":{"book":[{"title":"Odes","price":12.50}]},"links":[],"updates":{}}`,
		{Parser: "book", URL: s.URL + "/refuse"}: `{"version":1,"verdict":"skip","rule":"status==403","reason":"closed","items":{},"links":[],"updates":{}}`,
	} {
		got := string(JSON(trial.Outcome(try(t, f, *to).Parsed)))
		want(t, "outcome", strings.NewReplacer(" ", "", "\n", "", s.URL, "").Replace(got), outcome)
	}
}

func TestShowShortensUnlessAllIsAskedFor(t *testing.T) {
	trial, f := load(t, newShop(t), "start: [{url: SITE/}]\nparsers: {list: {items: {row: {each: li, fields: {name: b}}}}}")
	file := writeFile(t, trial.Spec.Dir, "page.html", strings.Repeat("<li><b>tea</b>", 5))
	report := try(t, f, Target{File: file})
	short, all := trial.Show(report, Style{}), trial.Show(report, Style{All: true})
	want(t, "items shown", strings.Count(short, "Item row, "), 3)
	want(t, "hint", strings.Contains(short, "and 2 more; --all shows them"), true)
	want(t, "items shown with All", strings.Count(all, "Item row, "), 5)
	want(t, "verdict last", strings.HasSuffix(short, "Accepted: 5 items, 0 links. Nothing was stored.\n"), true)
}

func TestTableAlignsWideTextAndEscapesControls(t *testing.T) {
	out := table{redact: strings.NewReplacer("secret", "***").Replace}
	out.row(cell{"茶", bold}, cell{text: "a secret"})
	out.row(cell{text: "tea"}, cell{text: "\x1b[2J"})
	out.section("Title")
	out.section("Empty")
	want(t, "table", out.out.String(), "Title\n  茶   a ***\n  tea  \\x1b[2J\n")
	want(t, "JSON", string(JSON("a\u202Eb\u009B")), `"a\u202eb\u009b"`+"\n")
}
