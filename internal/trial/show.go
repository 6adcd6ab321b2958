package trial

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/extract"
	"crawlrun/internal/request"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Style says how a page is shown.
type Style struct {
	Color bool
	// All shows every item and link, and whole values.
	All bool
}

// How much is shown without Style.All.
const (
	shownItems  = 3
	shownLinks  = 10
	shownValue  = 120
	shownSample = 50
)

type view struct {
	*Trial
	table
	page Report
	all  bool
}

// Show formats a report for people. The verdict comes last, so that it stays on the screen.
func (t *Trial) Show(p Report, style Style) string {
	v := &view{Trial: t, table: table{colored: style.Color, redact: t.Spec.Secrets().Redact}, page: p, all: style.All}
	items, links := p.extracted()
	v.heading()
	v.rules()
	v.selectors()
	v.fields(p.Trace.Page)
	v.section("Page fields")
	v.items(items)
	v.absences("Missing fields", p.Trace.Missing)
	v.absences("Rows that gave no item", p.Trace.Dropped)
	v.links(links)
	v.leftOut()
	v.fields(p.Update)
	v.section("Updates to the task row")
	v.verdict()
	return v.out.String()
}

func (v *view) limit(n int) int {
	if v.all {
		return math.MaxInt
	}
	return n
}

func (v *view) value(x any) string {
	return truncate(string(value.AppendJSON(nil, v.Redact(x))), v.limit(shownValue))
}

func (v *view) labelled(label, text string) { v.row(cell{label, bold}, cell{text: text}) }

func (v *view) heading() {
	p, req, resp := v.page, v.page.Request, v.page.Response
	for _, url := range p.Via {
		v.labelled("Via", url)
	}
	switch online := web.Split(resp.URL).IsHTTP(); {
	case !online:
		v.labelled("File", v.displayURL(resp.URL))
	case p.File != "":
		v.labelled("File", fmt.Sprintf("%s, read as %s", v.displayURL(web.FileURL(p.File)), req.URL()))
	default:
		v.labelled("Request", v.describe(req))
		if withoutQuery(resp.URL) != withoutQuery(req.Target()) {
			v.labelled("Moved to", withoutQuery(resp.URL))
		}
		kind := resp.Header.Get("Content-Type")
		v.labelled("Response", strings.TrimSuffix(fmt.Sprintf("%d %s, %s, %s", resp.Status, http.StatusText(resp.Status), count(len(resp.Body), "byte"), kind), ", "))
	}
	if p.Guessed {
		v.labelled("Parser", req.Parser+" (the best fit; choose another with --parser)")
	} else {
		v.labelled("Parser", req.Parser)
	}
	if len(req.Task) > 0 {
		v.labelled("Task", v.value(req.Task))
	} else if column := v.taskColumn(); column != "" {
		v.row(cell{"Task", bold}, cell{fmt.Sprintf("none, but the spec reads it; give it with --task %s=VALUE", column), warning})
	}
	if len(req.Parent) > 0 {
		v.labelled("Parent", v.value(req.Parent))
	} else if with := v.followTo(req.Parser).With; len(with) > 0 && len(p.Via) == 0 && v.entryFor(req.Parser) < 0 {
		v.row(cell{"Parent", bold}, cell{fmt.Sprintf("none, but a run passes some; give it with --parent %s=VALUE", with[0].Name.Value), warning})
	}
	v.section("")
}

// taskColumn names a column that parsers read, if they read any.
func (t *Trial) taskColumn() string {
	for entry := range t.Spec.Start {
		if columns := t.Program.TaskColumns(entry); len(columns) > 0 {
			return columns[0].Value
		}
	}
	return ""
}

// displayURL writes a saved page as the path that the user would type.
func (t *Trial) displayURL(url string) string {
	path, saved := web.FilePath(url)
	here, _ := os.Getwd() // without it, Rel fails
	if rel, err := filepath.Rel(here, path); saved && err == nil {
		return rel
	}
	return url
}

func (v *view) describe(req *request.Request) string {
	if req.Method() == http.MethodGet {
		return v.displayURL(req.URL())
	}
	return fmt.Sprintf("%s %s %s", req.Method(), req.URL(), truncate(req.Body(), v.limit(shownValue)))
}

func (v *view) place(pos schema.Pos) cell {
	if pos.File != v.Spec.Path {
		return cell{fmt.Sprintf("%s:%d", filepath.Base(pos.File), pos.Line), faint}
	}
	return cell{fmt.Sprintf("line %d", pos.Line), faint}
}

func (v *view) rules() {
	for _, r := range v.page.Trace.Rules {
		result := cell{"no", faint}
		if r.Matched {
			result = cell{"matches: " + string(r.Then), warning}
		} else if r.Error != "" {
			result = cell{r.Error, bad}
		}
		v.row(v.place(r.Pos), cell{text: strings.Join(strings.Fields(r.When), " ")}, result)
	}
	v.section("Rules")
}

func (v *view) selectors() {
	for _, s := range v.page.Trace.Selectors {
		for i, step := range s.Steps {
			owner, found := s.Owner, cell{count(step.Matches, "match"), good}
			if i > 0 {
				owner = "  then"
			}
			switch {
			case step.Error != "":
				found = cell{step.Error, bad}
			case step.Matches == 0:
				found = cell{"no match", bad}
			case s.Hits < s.Runs && i == len(s.Steps)-1:
				found = cell{fmt.Sprintf("in %d of %d rows", s.Hits, s.Runs), warning}
			}
			samples := truncate(strings.Join(step.Samples, ", "), v.limit(shownSample))
			v.row(v.place(step.Pos), cell{text: owner}, cell{text: step.Source}, found, cell{samples, faint})
		}
	}
	v.section("Selectors")
}

func (v *view) fields(fields []value.Field) {
	for _, f := range fields {
		value := cell{text: v.value(f.Value)}
		if f.Value == nil {
			value.color = warning
		}
		v.row(cell{f.Name, faint}, value)
	}
}

func (v *view) more(n int) {
	if n > 0 {
		v.row(cell{fmt.Sprintf("and %d more; --all shows them", n), faint})
	}
}

func (v *view) items(items []extract.Item) {
	for _, kind := range itemsByName(items) {
		rows := kind.Value.([]any)
		shown := min(len(rows), v.limit(shownItems))
		for i, row := range rows[:shown] {
			v.fields(row.(value.Object))
			if i == shown-1 {
				v.more(len(rows) - shown)
			}
			v.section(fmt.Sprintf("Item %s, %d of %d", kind.Name, i+1, len(rows)))
		}
	}
}

func (v *view) absences(title string, list []*extract.Absence) {
	for _, a := range list {
		v.row(v.place(a.Pos), cell{a.Name + inRows(a), warning}, cell{text: a.Why})
	}
	v.section(title)
}

func (v *view) links(links []*request.Request) {
	byParser := map[string]int{}
	hidden := 0
	for _, link := range links {
		label := link.Parser
		if link.PageNo > 1 {
			label += " (next)"
		}
		if byParser[label]++; byParser[label] > v.limit(shownLinks) {
			hidden++
		} else if len(link.Parent) == 0 {
			v.row(cell{label, faint}, cell{text: v.describe(link)})
		} else {
			v.row(cell{label, faint}, cell{text: v.describe(link)}, cell{"with " + v.value(link.Parent), faint})
		}
	}
	v.more(hidden)
	if stop := v.page.Trace.Paging; stop != "" {
		v.row(cell{"paging ends: " + stop, faint})
	}
	v.section("Links")
}

func (v *view) leftOut() {
	byReason := map[string][]string{}
	for _, link := range v.page.Trace.LeftOut {
		byReason[link.Reason] = append(byReason[link.Reason], link.URL)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		urls := byReason[reason]
		shown := min(len(urls), v.limit(shownItems))
		for _, url := range urls[:shown] {
			v.row(cell{reason, warning}, cell{text: truncate(v.displayURL(url), v.limit(shownValue))})
		}
		v.more(len(urls) - shown)
	}
	v.section("Links left out")
}

// consequences says what a run does after each verdict.
var consequences = map[schema.Action]string{
	schema.ThenRetry: "A run would keep nothing of this page, and try it again:",
	schema.ThenFail:  "A run would keep nothing of this page, and count it as failed:",
	schema.ThenSkip:  "A run would skip this page:",
	schema.ThenStop:  "A run would stop here:",
	schema.ThenLogin: "A run would log in again, and repeat the request:",
}

func (v *view) verdict() {
	p := v.page
	if p.Action == schema.ThenAccept {
		v.row(cell{"Accepted: " + p.Summary() + ". Nothing was stored.", good})
	} else {
		v.row(cell{consequences[p.Action], bad})
		v.row(cell{text: "  " + p.Message})
	}
	if p.SavePath != "" {
		v.row(cell{text: "A run would save the response as " + v.displayURL(web.FileURL(p.SavePath))})
	}
	v.section("")
}
