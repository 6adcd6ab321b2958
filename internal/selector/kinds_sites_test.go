package selector

import (
	"errors"
	"strings"
	"testing"
)

func TestLabelsAsSitesWriteThem(t *testing.T) {
	for _, c := range []struct{ markup, label, want string }{
		{`<p><b>Authors:</b> Ann, Bo`, "Author", "Ann, Bo"},
		{`<p><b>Author(s):</b> Ann`, "Authors", "Ann"},
		{`<dl><dt>Category<dd>Tea</dl>`, "Categories", "Tea"},
		{`<p>Authors: 2<p>Author: Ann`, "Author", "Ann"},
		{`<h2>Authors</h2><p>See the index`, "Author", ""},
		{`<p>Docket No.: 22`, "Docket no", "22"},
		{`<p>Day: May 1 | Room: 4 · Cost: free`, "Day", "May 1"},
		{`<p>Day: May 1 | Room: 4 · Cost: free`, "Room", "4"},
		{`<p>Day: May 1 | Room: | Cost: <i>free</i>`, "Room", ""},
		{`<p>Day: May 1 | Room: | Cost: <i>free</i>`, "Cost", "free"},
		{`<p><b>Day:</b> May 1; Room: 4`, "Day", "May 1"},
		{`<p><b>Day:</b> May 1 | <b>Room:</b> 4`, "Day", "May 1"},
		{`<p>Days: Mon; Tue | 10:30`, "Days", "Mon; Tue | 10:30"},
		{`<p><b>Chair</b> – Pat`, "Chair", "Pat"},
		{`<p><b>Change:</b> - 5`, "Change", "- 5"},
		{`<p><b>Court:</b> High <a>Court of Malta</a>`, "Court", "High Court of Malta"},
		{`<table><tr><td>Filed:<td>Closed:<tr><td>1<td>2</table>`, "Filed", ""},
		{`<div><label>Manager</label><input></div><p>Address: Quay 1`, "Manager", ""},
		{`<h3>Notes</h3><p>Warning: shallow`, "Notes", "Warning: shallow"},
	} {
		t.Run(c.markup, func(t *testing.T) { check(t, c.markup, map[string]string{"label=" + c.label: c.want}) })
	}
}

func TestBannersAndPagersAreInNoColumn(t *testing.T) {
	const grid = `<table><tr><th>No<th>Name<tr><td colspan=9>January<tr><td>7<td>Ann
<tr><td colspan=2><table><tr><td>1<td><a href=#>2</a></table></table>`
	check(t, grid, map[string]string{"tr >> column=No": "7", "column=Name": "Ann"})
	rows, _ := chain(t, "tr").All(page(grid))
	for i, row := range rows {
		if got := chain(t, "column=No").IsHeaderRow(row); got != (i != 2) {
			t.Errorf("row %d: header is %v", i, got)
		}
	}
	fails(t, `<table><tr><th>No<th>Name<tr><td>7<td><table><tr><td>Ann</table></table>`, "td tr >> column=No", "no header")
}

func TestHeadersOfCSVMatchInAnySpelling(t *testing.T) {
	const text = "NAME,Zip Code,id,ID\nAnn,007,1,2\n"
	check(t, text, map[string]string{
		"as=csv >> $[*].name":               "Ann",
		"as=csv >> $[*] >> $.zip_code":      "007",
		"as=csv >> $[?@.name=='Ann'].ID":    "2",
		"as=csv >> $[*].Id":                 "",
		"as=csv >> $[*] >> column=Zip code": "007",
	})
	fails(t, text, "as=csv >> $[*] >> column=Zip Cod", `"Zip Code"`)
	if _, err := chain(t, "as=csv >> $[*] >> column=Zip Cod").All(page(text)); !errors.Is(err, ErrNoColumn) {
		t.Error(err)
	}
}

func TestAnEndingIsAStepOfItsOwn(t *testing.T) {
	for _, source := range []string{"label=Site::attr(href)", "column=Name ::html", "as=article::markdown"} {
		if _, err := Compile(source); err == nil || !strings.Contains(err.Error(), "next step of a chain") {
			t.Errorf("%s: %v", source, err)
		}
	}
	check(t, `<table><tr><th>std::text<tr><td id=a>1</table>`, map[string]string{"column=std::text: >> ::attr(id)": "a"})
}

func TestMarkdownJoinsNoValues(t *testing.T) {
	for markup, want := range map[string]string{
		`10<sup>3</sup> H<sub>2</sub>O`:                            "10<sup>3</sup> H<sub>2</sub>O",
		`<details><summary>1</summary>2</details>`:                 "1\n\n2",
		`<table><tr><td>1<td>2<tr><td><h2>3</h2></table>`:          "1\n\n2\n\n## 3",
		`<table><tr><th>A<th>B<tr><td>1<td><ul><li>2</ul></table>`: "| A | B |\n|---|---|\n| 1 | 2 |",
	} {
		t.Run(markup, func(t *testing.T) { check(t, markup, map[string]string{"body::markdown": want}) })
	}
}

func TestALinkedPropertyThatHoldsWordsGivesThem(t *testing.T) {
	check(t, `<p itemscope itemtype=https://schema.org/Place><a itemprop=addressRegion href=/ny>NY</a><a itemprop=hasMap href=/map>Map</a>`,
		map[string]string{"schema=Place >> $.addressRegion": "NY", "schema=Place >> $.hasMap": "/map"})
}
