package learn

import "crawlrun/internal/induce"

// explain says where the chosen field is wrong, or which others would do as well.
func (l *lesson) explain(name string, chosen induce.Field, answer induce.Answer, examples []example) {
	if len(answer.Candidates) == 0 {
		l.report.fail("%s: no selector is right on every example, so that is the closest", name)
		for _, i := range answer.Misses {
			got, _ := examples[i].Read(chosen) // an error is shown as nothing, and by the test
			l.report.detail("in %s it gives %s, not %s", examples[i].page.name, show(got), show(examples[i].Want))
		}
		if !answer.InList {
			l.report.detail("if a value was mistyped, give that page again")
		}
	}
	if answer.InList {
		l.report.detail("the values are entries of a list, and not always its first; give the pages again with the first, or with %s= for each entry", name)
		return
	}
	const most = 2
	rivals := filter(answer.Rivals, func(c induce.Candidate) bool { return c.String() != chosen.String() })
	for _, rival := range rivals[:min(len(rivals), most)] {
		l.report.detail("also fits: %s, %s", fieldValue(rival.Field), l.contrast(chosen, rival.Field))
		l.report.open = true
	}
}

// contrast says what a rival gives where it parts from the chosen field, in the rows that the tests have.
func (l *lesson) contrast(chosen, rival induce.Field) string {
	var agreed any
	for _, p := range l.examplePages() {
		for _, row := range p.rows {
			ours, err := row.Read(chosen)
			theirs, rivalErr := row.Read(rival)
			if err == nil && rivalErr == nil && show(ours) != show(theirs) {
				return "which in " + p.name + " gives " + show(theirs) + " in place of " + show(ours)
			}
			if agreed == nil || p.given && len(p.rows) == 1 && theirs != nil {
				agreed = theirs
			}
		}
	}
	return "which gives " + show(agreed) + " too"
}
