// Package extract compiles a spec's parsers, and turns responses into verdicts,
// items and further requests.
//
// It does no I/O. A Program is safe for concurrent use. A page is all or nothing:
// a Result that is not an accept holds no item, link or update. A page
// is decoded and parsed at most once, and only if something reads it.
//
// Start at Parse. A ruleChecker gives the verdict; then an itemReader, a follower
// and a pager add items and requests to the output. They get values from a
// fieldReader, which runs selectors on the current row through a cursor.
package extract

import (
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/lasting"
	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Program is the compiled parsers, rules and login of one spec.
type Program struct {
	spec     *schema.Spec
	requests *request.Builder
	redact   redactor
	parsers  map[string]*parser
	rules    []*rule
	login    *login
	graph    *graph
	// literals holds the selectors that are written out in expressions.
	literals map[string]*selector.Selector
	// queries holds the selectors of the spec's keys, by their id.
	queries []*query

	shapes        []value.Shape
	taskColumns   [][]schema.Text
	updateColumns []schema.Text
}

// Input is one attempt at a request.
type Input struct {
	// Secrets were computed from env for this request alone.
	Secrets []string
	Request *request.Request
	// Response is nil if none came. Rules then see status 0.
	Response *web.Response
	// Error is the text of this attempt's failure, or else of the one before.
	Error   string
	Attempt int
	Run     value.Run
	Session map[string]any
	Now     time.Time
	Trace   bool
}

// Result is what becomes of an Input. Nothing in it refers to the response's
// body, and its texts hold no secret.
type Result struct {
	Action schema.Action
	// ByRule says that a rule of the spec chose the Action. A skip by no rule is a link that is left out.
	ByRule bool
	// Reason is one of a few, for counting. Message is for people.
	Reason, Message string
	// Wait, if not zero, replaces the backoff.
	Wait      time.Duration
	Permanent bool
	// Astray says that it fails only for where it was redirected to, which is no fault if the crawl has that page already.
	Astray bool

	// A page with no items is Excused if `empty` or a `when` says why, and else
	// Bare if its parser has items.
	Excused, Bare bool

	Items  []Item
	Follow []*request.Request
	Update []value.Field
	// PageMark is set for a page so far into its chain that only the store can tell whether it repeats an earlier one.
	PageMark dedup.Mark
	// Listing is set for a page of a chain that has `until_seen`.
	Listing *lasting.Listing
	// SavePath is absolute.
	SavePath string
	Counts   map[string]int64
	// Trace is set if it was asked for, whatever the Action.
	Trace *Trace
}

// Item is a record, and the mark by which a store knows a repeat of it.
type Item struct {
	value.Item
	Mark dedup.Mark
	// Fingerprint is set for an item that has a key, under lasting dedup. Mark.Lasting then stands for
	// the key, and the item is a repeat if the last one under that key had the same Fingerprint.
	Fingerprint dedup.Key
}

// Shapes describes the items, once for each parser that emits them.
func (p *Program) Shapes() []value.Shape { return p.shapes }

// TaskColumns lists the columns that parsers need in the rows of a start entry.
func (p *Program) TaskColumns(entry int) []schema.Text { return p.taskColumns[entry] }

// UpdateColumns lists the columns of the task table that parsers write.
func (p *Program) UpdateColumns() []schema.Text { return p.updateColumns }

// SaveDir gives the folder that a parser saves responses under, or "" if it
// saves none, and whether Parse will want to read their bodies too.
func (p *Program) SaveDir(parser string) (dir string, needsBody bool) {
	ps := p.parsers[parser]
	if ps == nil || ps.save == nil {
		return "", true
	}
	// Parse reports a folder that cannot be worked out.
	dir, _, _ = ps.save.folder()
	return dir, ps.readsBody
}
