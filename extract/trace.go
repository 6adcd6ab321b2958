package extract

import (
	"slices"

	"crawlrun/internal/request"
	"crawlrun/internal/selector"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// Trace tells how a page was read. A trace reads on past a failure, so it shows
// every selector and field. Its texts hold no secret, but they do come from the site.
//
// The methods that fill it do nothing on a nil Trace.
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

func (t *Trace) rule(p *Program, r *rule, matched bool, err error) {
	if t == nil {
		return
	}
	tried := RuleTrace{Pos: r.src.Pos, When: r.src.When.Value, Then: r.src.Then, Matched: matched}
	if err != nil {
		tried.Error = p.redact(err.Error())
	}
	t.Rules = append(t.Rules, tried)
}

func (t *Trace) selector(p *Program, q *query, row selector.Node, found bool) {
	if t == nil {
		return
	}
	i := slices.IndexFunc(t.Selectors, func(s *SelectorTrace) bool { return s.query == q })
	if i < 0 {
		s := &SelectorTrace{Owner: q.owner, query: q}
		for _, step := range q.src {
			s.Steps = append(s.Steps, StepTrace{Pos: step.Pos, Source: step.Value})
		}
		i, t.Selectors = len(t.Selectors), append(t.Selectors, s)
	}
	s := t.Selectors[i]
	if s.Runs++; found {
		s.Hits++
	}
	for i := 0; i < len(s.Steps) && s.Runs <= maxCountedRuns; i++ {
		nodes, err := q.chain[:i+1].All(row)
		step := &s.Steps[i]
		if err != nil {
			step.Error = p.redact(err.Error())
			return
		}
		step.Matches += len(nodes)
		for _, n := range nodes[:min(len(nodes), maxSamples-len(step.Samples))] {
			text, _ := n.Text()
			step.Samples = append(step.Samples, p.quote(text))
		}
	}
}

func (t *Trace) pageField(name string, val any) {
	if t != nil {
		t.Page = append(t.Page, value.Field{Name: name, Value: val})
	}
}

func (t *Trace) missing(f *field, why string) {
	if t != nil {
		t.Missing = tally(t.Missing, Absence{Name: f.owner, Pos: f.pos, Why: why}, false)
	}
}

func (t *Trace) dropped(it *item, why string) {
	if t != nil {
		t.Dropped = tally(t.Dropped, Absence{Name: it.name.Value, Pos: it.name.Pos, Why: why}, true)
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

func (t *Trace) leftOut(p *Program, link, reason string) {
	if t != nil {
		t.LeftOut = append(t.LeftOut, LeftOut{p.redact(link), reason})
	}
}

func (t *Trace) paging(stop string) {
	if t != nil {
		t.Paging = stop
	}
}

func (t *Trace) failed(partial Result) {
	if t != nil {
		t.Items, t.Follow = partial.Items, partial.Follow
	}
}
