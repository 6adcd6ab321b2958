package sinks_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"crawlrun/sinks"
)

// redoing makes a crawl in whose batch any task may be redone.
func redoing(c *crawl) *crawl {
	c.opts.Run.BatchID = 1
	c.opts.Redone = func(context.Context) (func(string) bool, error) { return func(string) bool { return true }, nil }
	return c
}

func taken(task, take string, numbers ...int) []sinks.Entry {
	entries := notes(numbers...)
	for i := range entries {
		entries[i].Task, entries[i].Take = task, take
	}
	return entries
}

func TestEachTaskEndsWithItsLatestRows(t *testing.T) {
	for _, name := range []string{"jsonl", "csv", "csv.gz", "json array", "parquet", "xlsx", "s3"} {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(name, seed), func(t *testing.T) {
				random, k := rand.New(rand.NewPCG(seed, uint64(len(name)))), kinds[name]
				c := redoing(k.start(t, false))
				var want []sinks.Entry
				if c.opts.Append = seed > 0 && (name == "jsonl" || name == "csv"); c.opts.Append {
					c.run(taken("1", "earlier", 1000)...)
					c.opts.Run.ID, want = "second", notes(1000)
				}
				takes, set := [4]int{}, c.open()
				for n := range 60 {
					task := random.IntN(len(takes))
					if random.IntN(3) == 0 {
						takes[task]++
					}
					e := taken(fmt.Sprint(task), fmt.Sprint(takes[task]), n)
					if task == 0 {
						e = notes(n)
					}
					want = append(slices.DeleteFunc(want, func(old sinks.Entry) bool { return old.Task == e[0].Task && old.Take != e[0].Take }), e...)
					c.write(set, e...)
					switch step := random.IntN(12); {
					case step == 0 || n == 59:
						check(set.Finish(c.Context(), true))
						var numbers []string
						for _, e := range want {
							numbers = append(numbers, fmt.Sprint(e.Items[0].Fields[0].Value))
						}
						k.want(c, numbers)
						fallthrough
					case step == 1:
						check(set.Close())
						set = c.open()
						c.write(set, e...) // it had not left the outbox
					}
				}
			})
		}
	}
}

func TestCrashWhileReplacedRowsAreTakenOut(t *testing.T) {
	for renamed := range 3 {
		t.Run(fmt.Sprint(renamed, " renames"), func(t *testing.T) {
			c := redoing(appendingCrawl(t))
			c.run(slices.Concat(taken("a", "1", 1, 2), taken("b", "2", 3))...)
			set := c.open()
			c.write(set, taken("a", "3", 4)...)
			checkpoint, log := c.only("state/sinks/*.checkpoint"), c.only("state/sinks/*.rows")
			oldCheckpoint, oldLog, oldFile := c.read(checkpoint), c.read(log), c.read("a.csv")
			check(set.Finish(c.Context(), true))
			check(set.Close())

			shrunk := regexp.MustCompile(`\{"at":\{.*?\}\}\n`).FindString(c.read(checkpoint))
			c.put(checkpoint, oldCheckpoint+strings.Replace(shrunk, "at", "shrunk", 1))
			if renamed < 2 {
				c.put(log+".next", c.read(log))
				c.put(log, oldLog)
			}
			if renamed < 1 {
				c.put("a.csv", oldFile)
			}
			c.run(taken("a", "3", 4)...)
			c.wantFile("a.csv", "n,text\n3,x\n4,x\n")
			c.wantFile("a.csv.abandoned", "n,text\n1,x\n2,x\n")
			c.run(taken("b", "4", 5)...)
			c.wantFile("a.csv", "n,text\n4,x\n5,x\n")
		})
	}
}

func TestAbandonedRedoLeavesEachTaskOfTheBatchOnce(t *testing.T) {
	c := redoing(appendingCrawl(t, "open"))
	c.run(slices.Concat(taken("open", "1", 1), taken("ended", "2", 2), taken("other", "3", 3), notes(4))...)
	set := c.open()
	c.write(set, slices.Concat(taken("open", "4", 5), taken("ended", "5", 6))...)
	check(set.Close())
	c.opts.Run.ID = "fresh"
	c.run(taken("open", "6", 7)...)
	c.wantFile("a.csv", "n,text\n3,x\n4,x\n6,x\n7,x\n")
}

func TestRowsThatCannotBeReplaced(t *testing.T) {
	c := redoing(appendingCrawl(t))
	c.opts.Redone = func(context.Context) (func(string) bool, error) { return func(string) bool { return false }, nil }
	want := func(tasks, because string) {
		t.Helper()
		kept, why, err := c.plan().Irreplaceable(c.Context(), "file:a.csv", c.opts, []string{"a", "b", "c", "d"})
		if got := strings.Join(kept, ""); err != nil || got != tasks || !strings.Contains(why, because) {
			t.Fatalf("got %q, %q, %v, want %q, since %s", got, why, err, tasks, because)
		}
	}
	want("abcd", "no record")
	c.run(slices.Concat(taken("a", "1", 1), taken("b", "", 2), taken("b", "2", 3), taken("c", "3", 4), taken("c", "4", 5))...)
	want("bcd", "no record")
	c.put("a.csv", c.read("a.csv")+"9,y\n")
	want("abcd", "edited")
}
