package tasktable

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// assignment is a column, as the table spells it, and an argument for it.
type assignment struct {
	column string
	value  any
}

// change is what an ending does to its row.
type change struct {
	ending Ending
	id     any
	from   int
	listed bool

	state int
	// again says that a row left at -1 is tried in the next batch.
	again bool
	// set is in order of column.
	set []assignment

	asks    ask
	refused string
}

// ask is how much a change tries to write. Each refusal makes it ask for less.
type ask int

const (
	askAll ask = iota
	// askFailure writes -1 and on_failed, with the refusal as its error.
	askFailure
	// askPlainFailure does so in ASCII, which every character set holds.
	askPlainFailure
	askState
)

// size is a bound on the bytes that the change adds to a statement.
func (c *change) size() int {
	const overhead = 40
	id := len(c.ending.ID) + overhead
	size := id
	for _, a := range c.set {
		text, _ := a.value.(string)
		size += id + len(a.column) + len(text)
	}
	return size
}

// group works out the changes of endings that share an instant.
type group struct {
	*Table
	run value.Run
	at  time.Time
}

func (t *Table) newGroup(run value.Run) group { return group{t, run, time.Now()} }

// fill works out a change, giving way if its values are wrong.
func (g group) fill(c *change) {
	err := g.assignAll(c)
	if err == nil && c.size() > g.room() && c.asks < askState {
		err = errors.New("its values are larger than the server's max_allowed_packet allows")
	}
	if err != nil {
		g.giveWay(c, err.Error())
	}
}

// giveWay has a change ask for less, and reports false if it cannot.
func (g group) giveWay(c *change, why string) bool {
	if c.asks == askState {
		return false
	}
	if c.asks++; c.refused == "" {
		c.refused = g.plan.secrets.Redact("the task's row could not be updated: " + why)
	}
	g.fill(c)
	return true
}

func (g group) assignAll(c *change) error {
	e := c.ending
	failed := e.Failed || c.asks >= askFailure
	settings := g.plan.onFailed
	c.state, c.again, c.set = stateFailed, !e.Failed || !e.Permanent, nil
	if c.asks == askState {
		return nil
	}
	if !failed {
		settings, c.state = g.plan.onDone, stateDone
		if c.listed {
			c.set = g.cleared()
		}
	}
	for _, s := range settings {
		value, err := s.value.Eval(&eval.Scope{Run: g.run, Now: g.at, Task: e.Row, Error: g.errorText(c)})
		if err == nil {
			err = g.assign(c, s.column.Value, value, s.fromError)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.column.Pos, err)
		}
	}
	if c.asks == askAll {
		if err := g.assignUpdates(c); err != nil {
			return err
		}
	}
	slices.SortFunc(c.set, func(a, b assignment) int { return strings.Compare(a.column, b.column) })
	return nil
}

// assignUpdates passes over values that later ones replace, since those need not fit.
func (g group) assignUpdates(c *change) error {
	for i, u := range c.ending.Updates {
		if slices.ContainsFunc(c.ending.Updates[i+1:], func(f value.Field) bool { return strings.EqualFold(f.Name, u.Name) }) {
			continue
		}
		if err := g.assign(c, u.Name, u.Value, false); err != nil {
			return err
		}
		if strings.EqualFold(u.Name, g.plan.tasks.State) {
			c.again = false
		}
	}
	return nil
}

func (g group) errorText(c *change) string {
	text := c.refused
	if c.ending.Failed {
		text = g.plan.secrets.Redact(c.ending.Error)
	}
	if c.asks == askPlainFailure {
		return strings.Map(func(r rune) rune {
			if r > '~' {
				return '?'
			}
			return r
		}, text)
	}
	return strings.ToValidUTF8(text, "?")
}

func (t *Table) assign(c *change, name string, value any, mayCut bool) (err error) {
	if strings.EqualFold(name, t.plan.tasks.State) {
		c.state, err = endState(value)
		return err
	}
	column, ok := t.info.Column(name)
	if !ok || column.Name == t.idColumn {
		return fmt.Errorf("%s has no column %q that can be set", t.info.Name, name)
	}
	if text, ok := value.(string); ok && mayCut {
		value = t.cutToFit(column, text)
	}
	if value, err = t.db.Fit(column, value); err != nil {
		return err
	}
	c.set = slices.DeleteFunc(c.set, func(a assignment) bool { return a.column == column.Name })
	c.set = append(c.set, assignment{column.Name, value})
	return nil
}

// endState refuses the states that would have the task taken again, for ever.
func endState(val any) (int, error) {
	state, err := strconv.Atoi(value.Text(val))
	if err != nil || state == stateTodo || state == stateDoing {
		return stateFailed, fmt.Errorf("a task cannot end in state %s; use a whole number other than 0 and 2", describe(val))
	}
	return state, nil
}

// cutToFit shortens text to a MySQL column's length. SQLite has no lengths.
func (t *Table) cutToFit(column sqldb.Column, text string) string {
	if t.db.Dialect == sqldb.SQLite {
		return text
	}
	kind, rest, _ := strings.Cut(column.Type, "(")
	digits, _, _ := strings.Cut(rest, ")")
	length, _ := strconv.Atoi(digits)
	switch kind {
	case "char", "varchar":
		return fmt.Sprintf("%.*s", length, text)
	case "binary", "varbinary":
	case "tinytext", "tinyblob":
		length = 1<<8 - 1
	default:
		length = 1<<16 - 1
	}
	return strings.ToValidUTF8(text[:min(len(text), length)], "")
}

// cleared empties the columns in which on_failed keeps the error, for a row
// whose failure no longer holds. Its other columns, such as a count, stay.
func (t *Table) cleared() []assignment {
	var set []assignment
	for _, s := range t.plan.onFailed {
		column, _ := t.info.Column(s.column.Value)
		switch {
		case !s.fromError || strings.EqualFold(column.Name, t.plan.tasks.State):
		case !column.NotNull:
			set = append(set, assignment{column.Name, nil})
		case hasAny(column.Type, "char", "text"):
			set = append(set, assignment{column.Name, ""})
		}
	}
	return set
}
