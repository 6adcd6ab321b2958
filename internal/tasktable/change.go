package tasktable

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
)

// assignment is a column, as the table spells it, and an argument or a statement for it.
type assignment struct {
	column string
	value  any
}

// change is what an ending does to its row.
type change struct {
	ending Ending
	id     any
	run    value.Run
	at     time.Time
	// listed says that the row is in the failed list.
	listed bool

	state int
	// again says that a row left at -1 is tried in the next batch.
	again bool
	// set is in order of column.
	set []assignment

	level level
	// refused is why the change first fell back.
	refused string
}

func (c *change) rowID() any { return c.id }

// level is how much a change writes. Each refusal moves it to the next.
type level int

const (
	writeAll          level = iota
	writeFailure            // -1 and on_failed, with the refusal as its error
	writeASCIIFailure       // the same in ASCII with no NUL, which every character set holds
	writeStateOnly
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

// rowValues works out what an ending sets in its row, from on_done, on_failed and the parsers' updates.
type rowValues struct {
	plan *Plan
	db   *sqldb.DB
	info *sqldb.Table
}

// compute fills in a change, and falls back if its values are wrong.
func (v *rowValues) compute(c *change) {
	if err := v.assignAll(c); err != nil {
		v.fallBack(c, err.Error())
	} else if c.size() > maxValueBytes(v.db) {
		v.fallBack(c, v.db.TooLarge(c.size(), maxValueBytes(v.db)))
	}
}

// fallBack moves a change to the next level, and reports false if there is none.
func (v *rowValues) fallBack(c *change, why string) bool {
	if c.level == writeStateOnly {
		return false
	}
	if c.level++; c.refused == "" {
		c.refused = v.plan.secrets.Redact("the task's row could not be updated: " + why)
	}
	v.compute(c)
	return true
}

func (v *rowValues) assignAll(c *change) error {
	e := c.ending
	settings := v.plan.onFailed
	c.state, c.again, c.set = stateFailed, !e.Failed || !e.Permanent, nil
	if c.level == writeStateOnly {
		return nil
	}
	if !e.Failed && c.level == writeAll {
		settings, c.state = v.plan.onDone, stateDone
		if c.listed {
			c.set = v.cleared()
		}
	}
	for _, s := range settings {
		val, err := s.value.Eval(&eval.Scope{Run: c.run, Now: c.at, Task: e.Row, Error: v.errorText(c)})
		if err == nil {
			err = v.assign(c, s.column.Value, val, s.fromError)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.column.Pos, err)
		}
	}
	if c.level == writeAll {
		if err := v.assignUpdates(c); err != nil {
			return err
		}
	}
	slices.SortFunc(c.set, func(a, b assignment) int { return strings.Compare(a.column, b.column) })
	return nil
}

// assignUpdates passes over values that later ones replace, since those need not fit.
func (v *rowValues) assignUpdates(c *change) error {
	for i, u := range c.ending.Updates {
		if slices.ContainsFunc(c.ending.Updates[i+1:], func(f value.Field) bool { return strings.EqualFold(f.Name, u.Name) }) {
			continue
		}
		if err := v.assign(c, u.Name, u.Value, false); err != nil {
			return err
		}
		if strings.EqualFold(u.Name, v.plan.tasks.State) {
			c.again = false
		}
	}
	return nil
}

var notASCII = regexp.MustCompile(`[^\x01-~]`)

func (v *rowValues) errorText(c *change) string {
	text := c.refused
	if c.ending.Failed {
		text = v.plan.secrets.Redact(c.ending.Error)
	}
	if c.level == writeASCIIFailure {
		return notASCII.ReplaceAllString(text, "?")
	}
	return strings.ToValidUTF8(text, "?")
}

func (v *rowValues) assign(c *change, name string, val any, mayCut bool) (err error) {
	if strings.EqualFold(name, v.plan.tasks.State) {
		c.state, err = endState(val)
		return err
	}
	column, ok := v.info.Column(name)
	if !ok || strings.EqualFold(name, v.plan.tasks.ID) {
		return fmt.Errorf("%s has no column %q that can be set", v.info.Name, name)
	}
	if text, ok := val.(string); ok && mayCut {
		val = column.Cut(text)
	}
	if val, err = v.db.Fit(column, val); err != nil {
		return err
	}
	c.set = slices.DeleteFunc(c.set, func(a assignment) bool { return a.column == column.Name })
	c.set = append(c.set, assignment{column.Name, val})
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

// cleared empties the columns in which on_failed keeps the error, for a row
// whose failure no longer holds. Its other columns, such as a count, stay.
func (v *rowValues) cleared() (set []assignment) {
	for _, s := range v.plan.onFailed {
		column, _ := v.info.Column(s.column.Value)
		switch {
		case !s.fromError || strings.EqualFold(column.Name, v.plan.tasks.State):
		case !column.NotNull:
			set = append(set, assignment{column.Name, nil})
		case strings.Contains(column.Type, "char"), strings.Contains(column.Type, "text"):
			set = append(set, assignment{column.Name, ""})
		}
	}
	return set
}
