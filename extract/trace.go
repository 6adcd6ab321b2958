package extract

import (
	"cmp"
	"slices"

	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// Trace tells how a page was read. A trace reads on past a failure, so it shows
// every selector and field. Its texts hold no secret, but they do come from the site.
type Trace struct {
	// Rules has those that were tried, in order.
	Rules []RuleTrace
	// Selectors has those that were run, in order of first use.
	Selectors []*SelectorTrace
	Page      []value.Field
	// Missing says why fields had no value, and Dropped why rows gave no item.
	Missing, Dropped []*Absence
	LeftOut          []LeftOut
	// Paging is why there is no next page, if the parser has a next.
	Paging string
	// Items and Follow are what was read from a page that then failed.
	Items  []Item
	Follow []*request.Request
}

// RuleTrace is one rule that was tried.
type RuleTrace struct {
	Pos     schema.Pos
	When    string
	Then    schema.Action
	Matched bool
	// Error is why the rule could not be worked out.
	Error string
}

// SelectorTrace sums up the uses of one key's selector.
type SelectorTrace struct {
	// Owner names the key, as in "product.price", "product (each)" or "next".
	Owner string
	// Runs counts the rows that it ran on, and Hits those in which it found something.
	Runs, Hits int
	Steps      []StepTrace

	query *query
}

// StepTrace is one selector of a chain.
type StepTrace struct {
	Pos    schema.Pos
	Source string
	// Matches counts them in the first maxCountedRuns rows, even where only the first is used.
	Matches int
	// Samples has the start of the first few, quoted.
	Samples []string
	// Error is why the step could not read what it was given.
	Error string
}

// Absence is a field or item that was not there, in Count rows.
type Absence struct {
	Name string
	Pos  schema.Pos
	// Why is the cause in the first such row.
	Why   string
	Count int
}

// LeftOut is a link that is not followed.
type LeftOut struct{ URL, Reason string }

// Limits on what a trace keeps and does.
const (
	maxSamples = 3
	// maxCountedRuns bounds the rows in which every match is counted, since that can take a walk of the page for each.
	maxCountedRuns = 1000
)

// tracer fills a Trace. It is nil in an ordinary run, and its methods then do nothing.
type tracer struct {
	trace  Trace
	redact redactor
	// firstErr is the first failure that was tolerated.
	firstErr error
}

// tolerate returns err, but a tracer keeps it and returns nil, so that one try
// shows all of a page's mistakes.
func (t *tracer) tolerate(err error) error {
	if t == nil {
		return err
	}
	t.firstErr = cmp.Or(t.firstErr, err)
	return nil
}

func (t *tracer) rule(r *rule, matched bool, err error) {
	if t == nil {
		return
	}
	tried := RuleTrace{Pos: r.src.Pos, When: r.src.When.Value, Then: r.src.Then, Matched: matched}
	if err != nil {
		tried.Error = t.redact(err.Error())
	}
	t.trace.Rules = append(t.trace.Rules, tried)
}

func (t *tracer) selector(q *query, row selector.Node, found bool) {
	if t == nil {
		return
	}
	i := slices.IndexFunc(t.trace.Selectors, func(s *SelectorTrace) bool { return s.query == q })
	if i < 0 {
		s := &SelectorTrace{Owner: q.owner, query: q}
		for _, step := range q.src {
			s.Steps = append(s.Steps, StepTrace{Pos: step.Pos, Source: step.Value})
		}
		i, t.trace.Selectors = len(t.trace.Selectors), append(t.trace.Selectors, s)
	}
	s := t.trace.Selectors[i]
	if s.Runs++; found {
		s.Hits++
	}
	for i := 0; i < len(s.Steps) && s.Runs <= maxCountedRuns; i++ {
		nodes, err := q.chain[:i+1].All(row)
		step := &s.Steps[i]
		if err != nil {
			step.Error = t.redact(err.Error())
			return
		}
		step.Matches += len(nodes)
		for _, n := range nodes[:min(len(nodes), maxSamples-len(step.Samples))] {
			text, _ := n.Text()
			step.Samples = append(step.Samples, t.redact.quote(text))
		}
	}
}

func (t *tracer) pageField(name string, val any) {
	if t != nil {
		t.trace.Page = append(t.trace.Page, value.Field{Name: name, Value: val})
	}
}

func (t *tracer) missing(f *field, why string) {
	if t != nil {
		t.trace.Missing = tally(t.trace.Missing, Absence{Name: f.owner, Pos: f.pos, Why: why}, false)
	}
}

func (t *tracer) dropped(it *item, why string) {
	if t != nil {
		t.trace.Dropped = tally(t.trace.Dropped, Absence{Name: it.name.Value, Pos: it.name.Pos, Why: why}, true)
	}
}

func tally(list []*Absence, a Absence, byCause bool) []*Absence {
	i := slices.IndexFunc(list, func(b *Absence) bool { return b.Name == a.Name && b.Pos == a.Pos && (!byCause || b.Why == a.Why) })
	if i < 0 {
		i, list = len(list), append(list, &a)
	}
	list[i].Count++
	return list
}

func (t *tracer) leftOut(link, reason string) {
	if t != nil {
		t.trace.LeftOut = append(t.trace.LeftOut, LeftOut{t.redact(link), reason})
	}
}

func (t *tracer) paging(stop string) {
	if t != nil {
		t.trace.Paging = stop
	}
}

func (t *tracer) failed(partial Result) {
	if t != nil {
		t.trace.Items, t.trace.Follow = partial.Items, partial.Follow
	}
}
