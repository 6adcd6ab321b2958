package eval

import (
	"math/rand/v2"
	"testing"
	"time"

	"crawlrun/internal/value"
)

func TestRangesAndDates(t *testing.T) {
	expectResults(t, [][2]string{
		{`08..10`, `["08","09","10"]`},
		{`9..010`, `["009","010"]`},
		{`0..2`, `[0,1,2]`},
		{`2026-12-31..2027-01-01`, `["2026-12-31","2027-01-01"]`},
		{`"2026-03-03"..now()`, `["2026-03-03","2026-03-04"]`},
		{`item.day - duration("1d")..item.day`, `["2026-03-03","2026-03-04"]`},
		{`2026-03-05..item.day`, `[]`},
		{`[now() in 2026-03-01..2026-03-04, item.day in 2026-03-05..2026-03-09, item.day > 2026-1-2]`, `[true,false,true]`},
		{`2026 - 12 - 30`, `1984`},
		{`2026-02-30..2026-03-01`, `!!no such day`},
		{`2026-01..2026-06`, `!!for months`},
		{`2026-01-01..5`, `!for its end it needs a date`},
		{`dates("2026-01-31", "2026-04-29", "1mo")`, `["2026-01-31","2026-02-28","2026-03-31"]`},
		{`dates(2024-02-29, 2026-03-01, "1y")`, `["2024-02-29","2025-02-28","2026-02-28"]`},
		{`dates(2026-02-01, now(), "2w")`, `["2026-02-01","2026-02-15","2026-03-01"]`},
		{`dates(item.day, item.day)`, `["2026-03-04"]`},
		{`dates(item.day, "2026-01-01", "1mo")`, `[]`},
		{`dates(item.day, item.day, "1m")`, `!!"1mo"`},
		{`dates(item.day, item.day, "0d")`, `!!needs a step`},
		{`dates(item.day, item.day, 7)`, `!!needs a step`},
		{`dates("03/04/2026", item.day)`, `!!needs a date`},
		{`dates(vars.table, item.day)`, `!!needs a date`},
		{`dates(item.gone, item.day)`, `!not null`},
		{`"a" + (item.gone?.AddDate(0, 0, 1).Format("%Y") ?? item.gone?.at.Format("x") ?? item.day?.AddDate(1, 0, 0).Format("%Y"))`, `"a2027"`},
		{`[item.day.Format("%d.%m.%Y"), now().Format("%H:%M"), item.gone?.Format("%Y")]`, `["04.03.2026","05:06",null]`},
	})
}

func TestNestedRangesAndLoopsAreBounded(t *testing.T) {
	expectResults(t, [][2]string{
		{`count(1..900, count(1..900, # > 1) > 0)`, `900`},
		{`count(1..600000, len(1..600000) > 0)`, `!at most 1000000 values in all`},
		{`count(1..1000, len(dates(0001-01-01, 2000-01-01)) > 0)`, `!at most 1000000 values in all`},
		{`let r = 1..500000; count(r, any(r, true))`, `!more than 20000000 steps`},
		{`let r = 1..500000; count(r, 1 in r)`, `!more than 20000000 steps`},
		{`let r = 1..10000; count(r, len(r) > 0)`, `10000`},
	})
	e := mustExpr(t, `len(1..600000)`)
	for range 2 {
		if _, err := e.Eval(testScope()); err != nil {
			t.Errorf("the budget outlived an evaluation: %v", err)
		}
	}
}

func TestAWholeRangeInForIsNotBuilt(t *testing.T) {
	for source, want := range map[string]string{"0000001..9000000": "0000002", "0001-01-01..9999-12-31": "0001-01-02"} {
		axis, errs := CompileAxis(source, testNames())
		if errs != nil {
			t.Fatal(errs)
		}
		grid, err := (&Combinations{Axes: []Axis{axis}}).Open(testScope())
		if err != nil || grid.Len() <= maxRangeValues || value.Text(grid.At(1)[0].Value) != want {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestStepsStopAtTheLastDate(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		from := time.Date(2020, 1, r.IntN(1500), 0, 0, 0, 0, time.UTC)
		to := from.AddDate(0, 0, r.IntN(800))
		step := []calendarStep{{days: 1 + r.IntN(20)}, {months: 1 + r.IntN(13)}}[r.IntN(2)]
		s := datesBetween(value.DateOf(from), value.DateOf(to), step)
		if last, next := s.at(s.count-1).(value.Date), s.at(s.count).(value.Date); last.Time().After(to) || !next.Time().After(to) {
			t.Fatalf("%v to %v by %v ends at %v", from, to, step, last)
		}
	}
}
