package dashboard

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"crawlrun/internal/report"
	"crawlrun/internal/terminal"
)

// The size of a row's plot in board.html, and the room that each run takes in it.
const barsWidth, barsHeight, barStep = 120, 20, 6

//go:embed board.html
var boardSource string

var boardPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("board").Funcs(template.FuncMap{
		"text":   func(s string) string { return clip(maxTextRunes, terminal.Safe(s)) },
		"number": report.Number,
		"time":   report.Time,
	}).Parse(boardSource))
})

// boardView is what board.html reads.
type boardView struct {
	Now                     time.Time
	Specs                   int
	Troubled, Running, Rest []row
}

type row struct {
	report.Line
	// Link is empty for a spec that has no page.
	Link string
}

func newBoardView(sights []sight) boardView {
	v := boardView{Now: time.Now(), Specs: len(sights)}
	slices.SortFunc(sights, func(a, b sight) int { return cmp.Compare(strings.ToLower(a.line.Name), strings.ToLower(b.line.Name)) })
	for _, s := range sights {
		r := row{Line: s.line}
		if s.watcher != nil {
			r.Link = "specs/" + url.PathEscape(s.line.Name) + "/"
		}
		switch {
		case len(r.Problems) > 0:
			v.Troubled = append(v.Troubled, r)
		case r.State == report.Running:
			v.Running = append(v.Running, r)
		default:
			v.Rest = append(v.Rest, r)
		}
	}
	return v
}

// Tone is the CSS class that colours the state. The usual one is quiet, so that the others stand out.
func (r row) Tone() string {
	switch r.State {
	case report.Running:
		return "busy"
	case report.Finished, report.NeverRun:
		return "quiet"
	case report.Paused:
		return "warn"
	}
	return "bad"
}

// Fell reports whether the last run stored a fifth fewer items than the one before, or worse.
func (r row) Fell() bool {
	return len(r.Runs) > 1 && r.Runs[1].Items >= 100 && r.Runs[0].Items*5 <= r.Runs[1].Items*4
}

// Bars draws the runs that passed, or the others, as an SVG path. The newest is on the right, and a bar's height is its items.
func (r row) Bars(passed bool) string {
	const lowest = 2 // a run with no items still shows
	runs := r.Runs[:min(len(r.Runs), barsWidth/barStep)]
	peak := slices.MaxFunc(runs, func(a, b report.RunFigures) int { return cmp.Compare(a.Items, b.Items) }).Items
	var path strings.Builder
	for i, run := range runs {
		if run.Passed() == passed {
			fmt.Fprintf(&path, "M%d %dv-%d", barsWidth-barStep*i-barStep/2, barsHeight, max(barsHeight*run.Items/max(peak, 1), lowest))
		}
	}
	return path.String()
}

// BarsLabel says in words what Bars draws.
func (r row) BarsLabel() string {
	least, most, missed := r.Runs[0].Items, r.Runs[0].Items, 0
	for _, run := range r.Runs {
		least, most = min(least, run.Items), max(most, run.Items)
		if !run.Passed() {
			missed++
		}
	}
	return fmt.Sprintf("%s, of %s to %s items; %d did not pass", report.Plural(int64(len(r.Runs)), "run"), report.Number(least), report.Number(most), missed)
}
