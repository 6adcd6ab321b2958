package selector

import (
	"errors"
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
	if err := fails(t, text, "as=csv >> $[*] >> column=Zip Cod", `"Zip Code"`); !errors.Is(err, ErrNoColumn) {
		t.Error(err)
	}
}
