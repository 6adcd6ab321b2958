package sinks_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/dedup"
	"crawlrun/sinks"
)

// step does one thing to the output a.csv. A run writes the one note n.
func (c *crawl) step(what string, n int) {
	c.Helper()
	if what != "accept" {
		c.opts.Run.ID = fmt.Sprint("run", n)
	}
	c.opts.Trial = what == "trial"
	switch what {
	case "edit":
		c.put("a.csv", oneNote(n))
		return
	case "forget":
		check(os.RemoveAll(c.opts.StateDir))
		return
	case "release":
		// Format 1 had the same lines, but for the verdict.
		path := must(filepath.Glob(c.path("state/sinks/*.checkpoint")))[0]
		log := strings.Split(string(must(os.ReadFile(path))), "\n")
		log[0], log[len(log)-2] = `{"format":1,"run":"old"}`, ""
		check(os.WriteFile(path, []byte(strings.Join(log[:len(log)-1], "\n")), 0o600))
		return
	}
	set := c.open()
	if what != "accept" && what != "nothing" {
		c.write(set, notes(n)...)
	}
	if what != "paused" && what != "nothing" {
		check(set.Finish(c.Context(), what != "bad"))
	}
	check(set.Close())
}

func oneNote(n int) string { return fmt.Sprintf("n,text\n%d,x\n", n) }

func (c *crawl) readOr(name string) string {
	data, _ := os.ReadFile(c.path(name)) // a missing file reads as empty
	return string(data)
}

func TestWhichOutputsAreKept(t *testing.T) {
	// The numbers say which step wrote NAME, NAME.prev and NAME.kept, counting from 1.
	for steps, want := range map[string][3]int{
		"good good good":              {3, 2},
		"good paused paused paused":   {4, 1},
		"good good bad bad bad":       {5, 2},
		"good trial trial good":       {4, 1},
		"good bad good good":          {4, 3},
		"good bad accept bad bad":     {5, 2},
		"good good nothing bad bad":   {5, 2},
		"good bad nothing bad":        {4, 1},
		"paused good":                 {2, 1},
		"edit bad bad":                {3, 1},
		"good bad edit bad bad":       {5, 1, 3},
		"good good edit bad bad":      {5, 3, 1},
		"good bad forget bad bad":     {5, 2, 1},
		"good paused forget bad bad":  {5, 1, 2},
		"good bad release bad bad":    {5, 2, 1},
		"good good release good good": {5, 4, 1},
	} {
		t.Run(steps, func(t *testing.T) {
			c := newCrawl(t, t.TempDir(), toFile("a.csv"))
			for i, what := range strings.Fields(steps) {
				c.step(what, i+1)
			}
			for i, name := range []string{"a.csv", "a.csv.prev", "a.csv.kept"} {
				if got := c.readOr(name); got != oneNote(want[i]) && (want[i] != 0 || got != "") {
					t.Errorf("%s holds %q, want the output of step %d", name, got, want[i])
				}
			}
		})
	}
}

func TestLastGoodOutputOutlastsAnyRuns(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	random := rand.New(rand.NewPCG(3, 4))
	c.step("good", 0)
	for n, lastGood := 1, 0; n < 60; n++ {
		what := []string{"good", "bad", "paused", "nothing"}[random.IntN(4)]
		if c.step(what, n); what == "good" {
			lastGood = n
		}
		if want := oneNote(lastGood); c.readOr("a.csv") != want && c.readOr("a.csv.prev") != want {
			t.Fatalf("after run %d (%s), the output of run %d is gone", n, what, lastGood)
		}
	}
}

func TestRowsThatNoRunWillFetchAgainAreNotDeleted(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	c.spec.Sinks[0].Append, c.opts.Append = new(false), true
	for n, what := range []string{"good", "paused", "good"} {
		c.step(what, n)
	}
	c.wantFile("a.csv.kept", oneNote(1))
}

func TestNewFileKeepsTheMode(t *testing.T) {
	for _, mode := range []os.FileMode{0o600, 0o664} {
		c := newCrawl(t, t.TempDir(), toFile("a.csv"))
		c.put("a.csv", "old\n")
		check(os.Chmod(c.path("a.csv"), mode))
		for n, what := range []string{"bad", "good", "good"} {
			if c.step(what, n); must(os.Stat(c.path("a.csv"))).Mode() != mode {
				t.Errorf("run %d did not keep the mode %v", n, mode)
			}
		}
	}
}

func TestTrialLeavesAnUnfinishedRunsFileAlone(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	c.step("paused", 1)
	c.opts.Run.ID, c.opts.Trial = "trial", true
	wantError(t, c.openError(), "unfinished run", "choose another file")
}

func appendingCrawl(t *testing.T, unended ...string) *crawl {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	c.opts.Append, c.opts.Redo = true, &sinks.Redo{Tasks: func(_ context.Context, each func(string)) error {
		for _, id := range unended {
			each(id)
		}
		return nil
	}}
	return c
}

func TestAbandonedRowsThatWillComeAgainAreTakenOut(t *testing.T) {
	c := appendingCrawl(t, "open")
	c.run(notes(0)...)
	e := notes(1, 2, 3, 4, 5, 6, 7)
	e[1].Task, e[2].Task, e[3].Task, e[6].Task = "ended", "open", "open", "ended"
	e[3].Remembered, e[5].Remembered = []bool{true}, []bool{true}
	e[4].Items, e[4].Remembered = append(e[4].Items, item(note, 55, "x")), []bool{true, false}
	c.opts.Run.ID = "abandoned"
	for _, group := range [][]sinks.Entry{e[:2], e[2:5], e[5:]} {
		set := c.open()
		c.write(set, group...)
		check(set.Close())
	}
	c.opts.Run.ID, c.opts.Redo.Unacked = "fresh", map[dedup.Key]bool{e[5].ID: true, e[6].ID: true}
	c.run(notes(8)...)
	c.wantFile("a.csv", "n,text\n0,x\n2,x\n4,x\n5,x\n7,x\n8,x\n")
	c.wantFile("a.csv.abandoned", "n,text\n1,x\n3,x\n55,x\n6,x\n")
}

func TestOnlyTheReopenedPartOfAFinishedRunIsTakenOut(t *testing.T) {
	c := appendingCrawl(t)
	c.run(notes(1)...)
	set := c.open()
	c.write(set, notes(2)...)
	check(set.Close())
	c.opts.Run.ID = "fresh"
	c.run(notes(3)...)
	c.wantFile("a.csv", "n,text\n1,x\n3,x\n")
}

func TestRowsThatStayInAnAppendedFile(t *testing.T) {
	for name, between := range map[string]func(*crawl, *sinks.Set){
		"the run finished":        func(c *crawl, set *sinks.Set) { check(set.Finish(c.Context(), false)) },
		"the rows cannot be read": func(c *crawl, _ *sinks.Set) { c.opts.Redo = nil },
		"a later batch opened":    func(c *crawl, _ *sinks.Set) { c.opts.Run.BatchID++ },
		"the file was edited":     func(c *crawl, _ *sinks.Set) { c.put("a.csv", c.read("a.csv")+"9,y\n") },
	} {
		t.Run(name, func(t *testing.T) {
			c := appendingCrawl(t)
			set := c.open()
			c.write(set, notes(1)...)
			between(c, set)
			check(set.Close())
			before := c.read("a.csv")
			c.opts.Run.ID = "fresh"
			c.run(notes(2)...)
			c.wantFile("a.csv", before+"2,x\n")
		})
	}
}

func TestTornWriteIsNotTakenOutTwice(t *testing.T) {
	c := appendingCrawl(t)
	set := c.open()
	c.write(set, notes(1111)...)
	check(set.Close())
	path := must(filepath.Rel(c.spec.Dir, must(filepath.Glob(c.path("state/sinks/*.checkpoint")))[0]))
	c.put(path, c.read(path)[:strings.LastIndex(c.read(path), `{"at"`)])
	c.put("a.csv", "n,text\n11")

	kept := notes(2, 3)
	kept[0].Task, kept[1].Task = "ended", "ended"
	set = c.open()
	c.write(set, kept...)
	check(set.Close())
	c.opts.Run.ID = "fresh"
	c.run()
	c.wantFile("a.csv", "n,text\n2,x\n3,x\n")
	if _, err := os.Stat(c.path("a.csv.abandoned")); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("rows were taken out: %v", err)
	}
}
