package lists

import (
	"slices"
	"strings"

	"golang.org/x/net/html"

	"crawlrun/internal/induce"
	"crawlrun/internal/selector"
	"crawlrun/internal/xslices"
)

// List is an `each`, with the rows that it gives.
type List struct {
	Each []string
	// Until is set if a row is several siblings, such as a dt and its dd.
	Until string
	Rows  []selector.Node
	// Example indexes the row that has the values.
	Example int
	// Cost is low for a selector that is likely to last, of a list that is likely to be meant.
	Cost int
}

// maxRecords is how many of the places where the values stand together are looked into.
const maxRecords = 4

// Rows finds the lists in which one row has all the values, the likeliest first. A value is as in
// induce.Example. One that is nowhere on the page is passed over, and a list has two rows or more.
func Rows(page *induce.Page, values ...any) []List {
	var places [][]induce.Place
	for _, v := range values {
		if list, ok := v.([]any); ok && len(list) > 0 {
			v = list[0]
		}
		if v != nil {
			places = append(places, page.Whole().Find(v))
		}
	}
	return RowsAround(page.Whole(), places)
}

// RowsAround is Rows in any scope, for values that have been found already. Each has a list of the places where it stands.
func RowsAround(scope induce.Scope, places [][]induce.Place) []List {
	found := jsonRows(scope, places, 2)
	if s := newSurvey(scope); s.top != nil {
		for _, r := range s.records(places) {
			found = append(found, s.listsOf(r)...)
		}
	}
	slices.SortStableFunc(found, func(a, b List) int { return a.Cost - b.Cost })
	seen := map[string]bool{}
	return slices.DeleteFunc(found, func(l List) bool {
		key := strings.Join(l.Each, "\n") + "\n" + l.Until
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

// Select gives the rows of an `each` in a scope. until may be empty.
func Select(scope induce.Scope, each []string, until string) []selector.Node {
	chain := make(selector.Chain, len(each))
	var err error
	for i := 0; i < len(each) && err == nil; i++ {
		chain[i], err = selector.Compile(each[i])
	}
	if until != "" && err == nil {
		var boundary *selector.Boundary
		if boundary, err = selector.CompileBoundary(until); err == nil {
			chain, err = chain.Edited(boundary, nil)
		}
	}
	if err != nil {
		return nil
	}
	rows, _ := chain.All(scope.Node) // a page that cannot be read has none
	return selector.SpreadLinkedLists(rows)
}

// listsOf finds the rows that are like a record, and names them.
func (s *survey) listsOf(r record) (found []List) {
	if heads, head := s.runs(r); heads != nil {
		return s.named(r, heads, head, true)
	}
	row, rows := s.widest(r)
	// A card is often the only child of a cell of the layout, and has the better name.
	for cost := 0; len(rows) > 1; cost += 2 {
		for _, list := range s.named(r, rows, row, false) {
			list.Cost += cost
			found = append(found, list)
		}
		isWrapper := func(e *html.Node) bool { return len(children(e)) == 1 && s.text(e) == s.text(children(e)[0]) }
		if row == r.holder || len(rows) != len(slices.DeleteFunc(slices.Clone(rows), func(e *html.Node) bool { return !isWrapper(e) })) {
			break
		}
		if row = children(row)[0]; row.Data == "a" || !selector.IsBlock(row) {
			break
		}
		rows = xslices.Map(rows, func(e *html.Node) *html.Node { return children(e)[0] })
	}
	return found
}

// widest finds the largest element around a record that holds no other, and its kin.
func (s *survey) widest(r record) (row *html.Node, rows []*html.Node) {
	for e := r.holder; isElement(e) && e != s.top; e = e.Parent {
		kin := s.rowsLike(e, r)
		switch {
		case len(kin) >= len(rows), len(kin) > 1 && (isCell(row, r) || s.areParts(rows, row, kin, e)):
			row, rows = e, kin
		case len(parents(rows)) < len(rows) && !isCell(row, r):
			// They are siblings, so this is their list, or one of its groups.
			return row, rows
		}
	}
	return row, rows
}

// areParts reports whether each of the outer elements has the same few inner ones, and mostly other text.
// A group of rows has little text besides theirs.
func (s *survey) areParts(inner []*html.Node, example *html.Node, outer []*html.Node, around *html.Node) bool {
	each := len(inner) / len(outer)
	return len(outer) > 2 && each <= 3 && each*len(outer) == len(inner) && 2*each*len(s.text(example)) < len(s.text(around))
}

// isCell reports whether an element with one value may be a part of a row, though its siblings look the same.
func isCell(e *html.Node, r record) bool {
	return len(r.values) == 1 && (e.Data == "td" || e.Data == "dd" || !selector.IsBlock(e) && !r.isLink) && len(children(e)) < 2
}

// rowsLike lists the kin of row that have a place for at least half of the record's values.
func (s *survey) rowsLike(row *html.Node, r record) []*html.Node {
	rows := slices.DeleteFunc(s.kin(row), func(other *html.Node) bool {
		has := 0
		for _, v := range r.values {
			if s.counterpart(row, v, other) != nil {
				has++
			}
		}
		// A row that lacks some values is still a row if it is built as this one is.
		return other != row && has < len(r.values) && (has == 0 || !s.sameShape(row, other) && (2*has < len(r.values) || len(s.kind(row)) == 0))
	})
	if len(rows) > 2 && rows[0] != row && s.isHeader(rows[0], rows[1:]) {
		return rows[1:]
	}
	return rows
}

// isHeader reports whether a table's first row has only words, above rows that all have numbers.
func (s *survey) isHeader(first *html.Node, rest []*html.Node) bool {
	hasNoNumber := func(e *html.Node) bool { return !digits.MatchString(s.text(e)) }
	return first.Data == "tr" && hasNoNumber(first) && !slices.ContainsFunc(rest, hasNoNumber)
}

// runs finds the first element of each row, if the record is a run of siblings that its parent repeats.
func (s *survey) runs(r record) (heads []*html.Node, head *html.Node) {
	siblings := children(r.holder)
	var at []int
	for _, v := range r.values {
		at = append(at, slices.IndexFunc(siblings, func(e *html.Node) bool { return induce.Holds(e, v) }))
	}
	from, to := slices.Min(at), slices.Max(at)
	if from < 0 || from == to {
		return nil, nil
	}
	head = siblings[from]
	isHead := func(e *html.Node) bool {
		return s.sameKind(head, e) && (len(s.shape(head)) == 0 || s.sameShape(head, e))
	}
	if slices.ContainsFunc(siblings[from+1:to+1], isHead) {
		return nil, nil
	}
	// Cells that merely take turns, as in a row of a table, are no list. Nor are the labelled facts of one card.
	whole := 0
	for i, e := range siblings {
		if isHead(e) && i+to-from < len(siblings) && s.sameKind(siblings[to], siblings[i+to-from]) {
			whole++
		}
	}
	if whole < 2 || r.holder.Data == "tr" {
		return nil, nil
	}
	return slices.DeleteFunc(s.kin(head), func(e *html.Node) bool { return !isHead(e) }), head
}

// named gives a List for each selector that matches the rows.
func (s *survey) named(r record, rows []*html.Node, example *html.Node, areRuns bool) (found []List) {
	var filters []string
	for _, v := range r.values[:min(len(r.values), 3)] {
		if path := pathTo(example, v); induce.Holds(example, v) && len(path) > 0 {
			filters = append(filters, ":has("+induce.Names(v)[0].CSS+")")
		}
	}
	if example.Data == "tr" {
		filters = append([]string{":has(td)", ":has(td + td)"}, filters...)
	}
	// Of two lists that have the record, the longer is more likely the page's own.
	const longEnough = 12
	cost := r.cost + 5*max(0, longEnough-len(rows))
	for _, route := range s.firstThat(s.selectorsFor(rows, filters), func(found []selector.Node) bool { return isExactly(found, rows) }) {
		list := List{Each: route.Select, Example: slices.Index(rows, example), Cost: cost + route.Cost}
		if areRuns {
			// A row ends at the next match in any case.
			list.Until = route.Select[0][strings.LastIndexByte(route.Select[0], ' ')+1:]
			if _, err := selector.CompileBoundary(list.Until); err != nil || list.Until == "tr" {
				list.Until = "hr"
			}
		}
		list.Rows = Select(s.Scope, list.Each, list.Until)
		found = append(found, list)
	}
	return found
}
