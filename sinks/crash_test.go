package sinks

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/dedup"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

func sequence(start, n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = start + i
	}
	return numbers
}

var everySink = []schema.Sink{toFile("a.csv"), toTable("t"), toFile("a.jsonl")}

// wantOnce checks that every sink holds the notes below n, each once.
func (c *crawl) wantOnce(db *sqldb.DB, n int) {
	c.Helper()
	var csv, jsonl strings.Builder
	for i := range n {
		fmt.Fprintf(&csv, "%d,x\n", i)
		fmt.Fprintf(&jsonl, "{\"n\":%d,\"text\":\"x\"}\n", i)
	}
	if c.read("a.csv") != "n,text\n"+csv.String() || c.read("a.jsonl") != jsonl.String() {
		c.Errorf("the files do not hold each of %d notes once", n)
	}
	c.wantRows(db, "SELECT COUNT(*) AS a, COUNT(DISTINCT n) AS b, MAX(n) + 1 AS c FROM t", fmt.Sprintf("%d|%[1]d|%[1]d", n))
}

// The outbox here loses acknowledgements, rolls back, and hands out groups of any size.
func TestRepeatsAndRestarts(t *testing.T) {
	onBoth(t, func(c *crawl, db *sqldb.DB) {
		c.spec.Sinks = everySink
		random := rand.New(rand.NewPCG(1, 2))
		set, head, end := c.open(), 0, 0
		for range 80 {
			size := 1 + random.IntN(30)
			c.write(set, notes(sequence(head, size)...)...)
			end = max(end, head+size)
			switch random.IntN(8) {
			case 0:
				check(set.Close())
				set = c.open()
			case 1:
				head = max(0, head-random.IntN(60))
			case 2:
			default:
				set.Acked()
				head, c.opts.Stored = head+size, true
			}
		}
		c.wantOnce(db, end)
	})
}

const writerVariable = "CRAWLRUN_TEST_WRITER"

// writeUntilKilled is the child of TestKill. It prints each position that it acknowledges.
func writeUntilKilled(t *testing.T, args []string) {
	c := newCrawl(t, args[0], everySink...)
	c.spec.Database = schema.Fixed(args[1])
	head := must(strconv.Atoi(args[2]))
	c.opts.Stored = head > 0
	fmt.Println(head)
	set := c.open()
	for random := rand.New(rand.NewPCG(3, uint64(head))); head < 1_000_000; {
		size := 1 + random.IntN(200)
		c.write(set, notes(sequence(head, size)...)...)
		head += size
		fmt.Println(head)
		set.Acked()
	}
}

func TestKill(t *testing.T) {
	if args := os.Getenv(writerVariable); args != "" {
		writeUntilKilled(t, strings.Split(args, "\n"))
		return
	}
	onBoth(t, func(c *crawl, db *sqldb.DB) {
		c.spec.Sinks = everySink
		c.put("a.csv", "old\n")
		random := rand.New(rand.NewPCG(5, 6))
		head := 0
		for round := range 25 {
			child := exec.Command(os.Args[0], "-test.run=^TestKill$")
			child.Env = append(os.Environ(), fmt.Sprintf("%s=%s\n%s\n%d", writerVariable, c.spec.Dir, must(c.spec.Database.Get()), head))
			testserver.DieWithParent(child)
			lines := bufio.NewScanner(must(child.StdoutPipe()))
			check(child.Start())
			// The first kills fall while the sinks are opened, and the rest among the writes.
			for n := 0; lines.Scan(); n++ {
				var err error
				if head, err = strconv.Atoi(lines.Text()); err != nil {
					c.Fatalf("the writer said: %s", lines.Text())
				}
				if n == min(round/8, 1) {
					time.AfterFunc(time.Duration(random.IntN(20_000))*time.Microsecond, func() { _ = child.Process.Kill() })
				}
			}
			_ = child.Wait() // it was killed
		}
		c.run(notes(sequence(head, 500)...)...)
		c.wantOnce(db, head+500)
		c.wantFile("a.csv.prev", "old\n")
	})
}

func TestMarginIsKeptUntilAcknowledged(t *testing.T) {
	var a applied
	for n := range keepGroups + 10 {
		a.add(group{ids: []dedup.Key{entry(n).ID}})
	}
	if dropped := a.trim(); dropped != 0 {
		t.Errorf("forgot %d groups that may be in the outbox", dropped)
	}
	a.acked()
	if dropped := a.trim(); dropped != 10 || len(a.ids) != keepGroups {
		t.Errorf("forgot %d groups, and kept %d entries", dropped, len(a.ids))
	}
}

func TestRecordsStayBounded(t *testing.T) {
	c, db := withDatabase(t, "sqlite:"+t.TempDir()+"/a.db")
	c.spec.Sinks = everySink
	set, head := c.open(), 0
	write := func(size int) {
		c.write(set, notes(sequence(head, size)...)...)
		set.Acked()
		head += size
	}
	for range compactAfter {
		write(1)
	}
	write(keepEntries)
	write(1)
	check(set.Close())
	c.wantRows(db, "SELECT COUNT(DISTINCT seq) FROM crawlrun_applied", "2")
	for _, path := range must(filepath.Glob(c.path("state/sinks/*"))) {
		if lines := strings.Count(string(must(os.ReadFile(path))), "\n"); lines > 10 {
			t.Errorf("a checkpoint has %d lines", lines)
		}
	}
	c.run(notes(compactAfter, head-1)...)
	c.wantOnce(db, head)

	c.opts.Run = value.Run{ID: "second"}
	c.run(notes(0)...)
	c.wantRows(db, "SELECT run FROM crawlrun_applied", "second")
}

func BenchmarkWrite(b *testing.B) {
	const groupSize = 500
	product := shape("p", "*id:int", "title:string", "price:decimal", "tags:json")
	for _, name := range []string{"a.jsonl", "a.csv", "a.db", "mysql"} {
		b.Run(name, func(b *testing.B) {
			spec := &schema.Spec{Dir: b.TempDir(), Sinks: []schema.Sink{toTable("t")}}
			if name == "mysql" {
				spec.Database = schema.Fixed(testserver.MySQL(b).NewDatabase(b))
			}
			plan := Compile(spec, []value.Shape{product}, &schema.Diagnostics{})
			if name != "mysql" {
				plan = must(plan.WithOutput(filepath.Join(spec.Dir, name)))
			}
			set := must(plan.Open(b.Context(), Options{Name: "shop", StateDir: spec.Dir, Run: value.Run{ID: "r"}}))
			defer set.Close()
			var entries []Entry
			price := number("1299.50")
			for n := 0; b.Loop(); n++ {
				entries = append(entries, entry(n, item(product, n, "A teapot of red clay", price, []any{"tea", "clay"})))
				if len(entries) == groupSize {
					must(set.Write(b.Context(), entries))
					set.Acked()
					entries = entries[:0]
				}
			}
		})
	}
}
