package sinks_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/value"
	"crawlrun/sinks"
)

func TestCSVCells(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	one := shape("one", "v")
	c.shapes = []value.Shape{one}
	want := "v\n"
	var items []value.Item
	for _, cell := range []struct {
		value any
		want  string
	}{
		{9007199254740993, "9007199254740993"}, {number("-1299.00"), "-1299.00"}, {-5, "-5"}, {"-5.5", "-5.5"}, {"-", "-"},
		{"=1+1", "'=1+1"}, {"-2+3", "'-2+3"}, {"+x", "'+x"}, {"@SUM(A1)", "'@SUM(A1)"}, {"\t=1", "\"'\t=1\""}, {"a=b", "a=b"},
		{"x;=1+1;y", `"x;=1+1;y"`}, {"x; y;  @z", `"x; y;  @z"`}, {"x\t+A1", "\"x\t+A1\""}, {"a; b;", "a; b;"},
		{nil, `""`}, {true, "true"}, {"a,\"b\"\r\nc", "\"a,\"\"b\"\"\r\nc\""},
		{[]any{"a", 1}, `"[""a"",1]"`}, {value.Object{{Name: "k", Value: nil}}, `"{""k"":null}"`},
		{value.DateOf(time.Date(2031, 5, 6, 0, 0, 0, 0, time.UTC)), "2031-05-06"},
	} {
		items, want = append(items, item(one, cell.value)), want+cell.want+"\n"
	}
	c.run(entry(1, items...))
	c.wantFile("a.csv", want)
}

func TestCSVHasTheColumnsOfEveryParser(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	c.shapes = []value.Shape{shape("p", "*id", "title"), shape("p", "price", "*id")}
	c.run(entry(1, item(c.shapes[0], 1, "tea"), item(c.shapes[1], 5, 1)))
	c.wantFile("a.csv", "id,title,price\n1,tea,\n1,,5\n")
}

func TestNewRunMovesTheOldFileAtItsFirstWrite(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"), toFile("a.jsonl"))
	c.run(notes(1)...)
	c.opts.Stored = true
	c.run(notes(1, 2)...)
	const first = "n,text\n1,x\n2,x\n"
	c.wantFile("a.csv", first)

	c.opts.Run.ID, c.opts.Stored = "second", false
	check(c.open().Close())
	c.wantFile("a.csv", first)
	c.run()
	c.wantFile("a.csv.prev", first)
	c.wantFile("a.csv", "n,text\n")
	c.wantFile("a.jsonl", "")
	if hidden := must(filepath.Glob(c.path(".*"))); len(hidden) > 0 {
		t.Errorf("a finished run left %v", hidden)
	}
}

func TestAppending(t *testing.T) {
	yes, no := true, false
	for name, tc := range map[string]struct {
		append    *bool
		byDefault bool
		old, want string
	}{
		"asked for":        {&yes, false, "n,text\n0,a\n", "n,text\n0,a\n1,x\n"},
		"by default":       {nil, true, "n,text\n0,a\n", "n,text\n0,a\n1,x\n"},
		"turned off":       {&no, true, "n,text\n0,a\n", "n,text\n1,x\n"},
		"empty file":       {&yes, false, "", "n,text\n1,x\n"},
		"no final newline": {&yes, false, "n,text\n0,a", "n,text\n0,a\n1,x\n"},
		"saved by Excel":   {&yes, false, "\ufeff\"text\",extra,n\r\na,b,0\r\n", "\ufeff\"text\",extra,n\r\na,b,0\r\nx,,1\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrawl(t, t.TempDir(), toFile("a.csv"))
			c.spec.Sinks[0].Append, c.opts.Append = tc.append, tc.byDefault
			c.put("a.csv", tc.old)
			c.run(notes(1)...)
			c.run(notes(1)...)
			c.wantFile("a.csv", tc.want)
		})
	}
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	c.opts.Append = true
	c.put("a.csv", "n;text\n")
	wantError(t, c.plan().Check(t.Context(), c.opts), "a.csv", `"n;text"`, "move the file away")
	wantError(t, c.openError(), `no column "n"`)
	c.wantFile("a.csv", "n;text\n")
}

func TestChangedFileIsRefusedAndKept(t *testing.T) {
	const written = "n,text\n1,x\n2,x\n"
	for content, want := range map[string]string{
		"n,text\n1,y\n2,x\n": "edited", "n,text\n1,x\n": "cut short", written + "3,extra\n": "added to",
	} {
		c := newCrawl(t, t.TempDir(), toFile("a.csv"))
		c.run(notes(1, 2)...)
		c.put("a.csv", content)
		wantError(t, c.openError(), "a.csv", want, "--fresh")
		c.wantFile("a.csv", content)
		c.put("a.csv", written)
		c.run(notes(2, 3)...)
		c.wantFile("a.csv", written+"3,x\n")
	}
}

func TestFileChangedDuringTheRun(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	set := c.open()
	c.write(set, notes(1)...)
	check(os.Remove(c.path("a.csv")))
	for range 2 {
		_, err := set.Write(t.Context(), notes(2))
		wantError(t, err, "deleted", "--fresh")
	}
	check(set.Close())
	wantError(t, c.openError(), "deleted")
}

func TestResumeCannotAddAColumn(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	c.run(notes(1)...)
	c.shapes = []value.Shape{shape("note", "n:int", "text:string", "more")}
	wantError(t, c.openError(), `no column "more"`, "--fresh")
	c.wantFile("a.csv", "n,text\n1,x\n")
}

func TestResumeNeedsTheCheckpoint(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	check(c.open().Close())
	c.opts.Stored = true
	c.run(notes(1)...)
	check(os.RemoveAll(c.opts.StateDir))
	wantError(t, c.openError(), "no checkpoint", "--fresh")
	c.wantFile("a.csv", "n,text\n1,x\n")
}

func TestTwoSpecsCannotShareAFile(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	set := c.open()
	c.write(set, notes(1)...)
	other := newCrawl(t, t.TempDir(), toFile("link.csv"))
	other.opts.Name = "news"
	check(os.Symlink(c.path("a.csv"), other.path("link.csv")))
	if err := other.openError(); !errors.Is(err, sinks.ErrLocked) {
		t.Fatalf("got %v", err)
	}
	check(set.Close())
	wantError(t, other.openError(), `unfinished run of the spec "shop"`)
	c.run(notes(2)...)
	other.run(notes(3)...)
	c.wantFile("a.csv.prev", "n,text\n1,x\n2,x\n")
}

func TestUnusablePaths(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	check(os.Mkdir(c.path("a.csv"), 0o700))
	wantError(t, c.plan().Check(t.Context(), c.opts), "a.csv", "folder")
	c = newCrawl(t, t.TempDir(), toFile("plain/a.csv"))
	c.put("plain", "")
	wantError(t, c.plan().Check(t.Context(), c.opts), "plain/a.csv", "not a directory")
}

// Every state that a crash can leave is made by cutting the file and its checkpoint.
func TestCrashAtEveryByteOfAWrite(t *testing.T) {
	for _, before := range [][]int{nil, {1}} {
		c := newCrawl(t, t.TempDir(), toFile("a.csv"))
		set := c.open()
		c.write(set, notes(before...)...)
		c.write(set, notes(1, 2, 3)...)
		check(set.Close())
		path := must(filepath.Rel(c.spec.Dir, must(filepath.Glob(c.path("state/sinks/*")))[0]))
		whole, log := c.read("a.csv"), c.read(path)
		prepared, committed := strings.LastIndex(log, `{"next"`), strings.LastIndex(log, `{"at"`)
		start := len(before) * len("n,text\n1,x\n")
		resume := func(logEnd, fileEnd int) {
			c.put(path, log[:logEnd])
			c.put("a.csv", whole[:fileEnd])
			c.run(notes(1, 2, 3, 4)...)
			c.wantFile("a.csv", whole+"4,x\n")
		}
		for _, logEnd := range []int{prepared, prepared + 9, committed - 1} {
			resume(logEnd, start)
		}
		for fileEnd := start; fileEnd <= len(whole); fileEnd++ {
			resume(committed, fileEnd)
		}
		resume(committed+9, len(whole))

		c.put(path, log[:committed])
		c.put("a.csv", whole[:start]+"9,y\n")
		wantError(t, c.openError(), "added to")

		c.put("a.csv", whole[:len(whole)-2])
		c.opts.Run.ID, c.opts.Append = "second", true
		c.run(notes(7)...)
		c.wantFile("a.csv", whole[:max(start, len("n,text\n"))]+"7,x\n")
	}
}

func TestCrashDuringTheMove(t *testing.T) {
	for _, created := range []bool{false, true} {
		c := newCrawl(t, t.TempDir(), toFile("a.csv"))
		c.put("a.csv", "old\n")
		check(c.open().Close())
		check(os.Rename(c.path("a.csv"), c.path("a.csv.prev")))
		if created {
			c.put("a.csv", "")
		}
		c.run(notes(1)...)
		c.wantFile("a.csv.prev", "old\n")
		c.wantFile("a.csv", "n,text\n1,x\n")
	}
}
