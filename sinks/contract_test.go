package sinks_test

import (
	"bufio"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// The tests in this file are the contract of sinks.Sink. Each runs on every kind in kinds_test.go.
func onEveryKind(t *testing.T, test func(t *testing.T, k kind)) {
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		t.Run(name, func(t *testing.T) { test(t, kinds[name]) })
	}
}

// A coordinator stops after each step in turn. The next is given what is left in the outbox.
func TestContractCrashAtEachStep(t *testing.T) {
	onEveryKind(t, func(t *testing.T, k kind) {
		const steps = 5
		for done := range steps + 1 {
			c := k.start(t, false)
			set, outbox := c.open(), notes(0, 1, 2, 3)
			ack := func() { set.Acked(); outbox, c.opts.Stored = outbox[2:], true }
			write := func() { c.write(set, outbox[:2]...) }
			finish := func() { check(set.Finish(t.Context(), true)) }
			for _, step := range []func(){write, ack, write, ack, finish}[:done] {
				step()
			}
			check(set.Close())
			check(c.plan().Check(t.Context(), c.opts))
			c.run(append(outbox, notes(4)...)...)
			k.wantNotes(c, 5)
		}
	})
}

// The outbox here loses acknowledgements, rolls back, and hands out groups of any size.
func TestContractRepeatsAndRestarts(t *testing.T) {
	onEveryKind(t, func(t *testing.T, k kind) {
		c := k.start(t, false)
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
		k.wantNotes(c, end)
	})
}

// A finished run is reopened by retry. One group may hold an entry twice.
func TestContractResumeAfterFinish(t *testing.T) {
	onEveryKind(t, func(t *testing.T, k kind) {
		c := k.start(t, false)
		c.run(notes(0, 1, 0)...)
		c.opts.Stored = true
		c.run()
		k.wantNotes(c, 2)
		c.run(notes(1, 2)...)
		k.wantNotes(c, 3)
	})
}

func TestContractReplacedWriter(t *testing.T) {
	onEveryKind(t, func(t *testing.T, k kind) {
		c := k.start(t, false)
		old := c.open()
		c.write(old, notes(0)...)
		if errors.Is(k.exclusion, sinks.ErrLocked) {
			if err := c.openError(); !errors.Is(err, sinks.ErrLocked) {
				t.Fatalf("the later coordinator got %v", err)
			}
			check(old.Close())
		}
		next := c.open()
		if !errors.Is(k.exclusion, sinks.ErrLocked) {
			if _, err := old.Write(t.Context(), notes(1)); !errors.Is(err, k.exclusion) {
				t.Fatalf("the earlier coordinator got %v", err)
			}
		}
		c.write(next, notes(0, 1)...)
		k.wantNotes(c, 2)
	})
}

// oversized is an entry whose second item does not fit an integer column.
func oversized(n int) sinks.Entry {
	return entry(n, item(note, n, "x"), item(note, number(tooBig), "x"))
}

// wantRejection checks for that of oversized, at an index among the entries written.
func (k kind) wantRejection(c *crawl, got []sinks.Rejection, index int) {
	c.Helper()
	if k.rejects {
		c.wantRejected(got, fmt.Sprint(index, ".1 value does not fit"))
	} else {
		c.wantRejected(got)
	}
}

func TestContractFailedWrite(t *testing.T) {
	onEveryKind(t, func(t *testing.T, k kind) {
		c := k.start(t, true)
		set, entries := c.open(), []sinks.Entry{oversized(0)}
		c.write(set, entries...)
		restore := k.interrupt(c)
		entries = append(entries, notes(1)...)
		for range 2 {
			if _, err := set.Write(t.Context(), entries); err == nil || errors.Is(err, sinks.ErrUnavailable) != k.outage {
				t.Fatalf("a write gave %v", err)
			}
		}
		restore()
		k.wantRejection(c, c.write(set, entries...), 0)
		k.want(c, []string{"0", tooBig, "1"})
		if !k.outage {
			return
		}
		check(set.Close())
		k.interrupt(c)
		for _, err := range []error{c.plan().Check(t.Context(), c.opts), c.openError()} {
			if !errors.Is(err, sinks.ErrUnavailable) {
				t.Errorf("opening in an outage gave %v", err)
			}
		}
	})
}

func TestContractRejectedRows(t *testing.T) {
	onEveryKind(t, func(t *testing.T, k kind) {
		c := k.start(t, false)
		entries := slices.Insert(notes(0, 2), 1, oversized(1))
		set := c.open()
		first := c.write(set, entries...)
		k.wantRejection(c, first, 1)
		repeated := c.write(set, entries...)
		check(set.Close())
		if resumed := c.run(entries...); !slices.Equal(repeated, first) || !slices.Equal(resumed, first) {
			t.Errorf("rejected %+v, then %+v, then %+v", first, repeated, resumed)
		}
		k.wantRejection(c, c.run(entries[1:]...), 0)
		k.want(c, []string{"0", "1", tooBig, "2"})
	})
}

// writerVariable holds the folder, the database and the first note of a child process.
const writerVariable = "CRAWLRUN_TEST_WRITER"

// writeUntilKilled prints each position that it acknowledges.
func writeUntilKilled(t *testing.T, k kind, args []string) {
	c := k.in(t, args[0])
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

func TestContractKill(t *testing.T) {
	onEveryKind(t, func(t *testing.T, k kind) {
		if args := os.Getenv(writerVariable); args != "" {
			writeUntilKilled(t, k, strings.Split(args, "\n"))
			return
		}
		c := k.start(t, false)
		var files []string
		for _, s := range k.spec {
			if s.File.IsSet() && s.File.Value != "-" && !strings.HasPrefix(s.File.Value, "s3:") {
				files = append(files, s.File.Value)
				c.put(s.File.Value, "old\n")
			}
		}
		random := rand.New(rand.NewPCG(5, 6))
		head := 0
		for round := range 25 {
			child := exec.Command(os.Args[0], "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
			child.Env = append(os.Environ(), fmt.Sprintf("%s=%s\n%s\n%d", writerVariable, c.spec.Dir, must(c.spec.Database.Get()), head))
			testserver.DieWithParent(child)
			lines := bufio.NewScanner(must(child.StdoutPipe()))
			check(child.Start())
			// The first kills fall while the sinks are opened, and the rest among the writes.
			for n := 0; lines.Scan(); n++ {
				var err error
				if head, err = strconv.Atoi(lines.Text()); err != nil {
					t.Fatalf("the writer said: %s", lines.Text())
				}
				if n == min(round/8, 1) {
					time.AfterFunc(time.Duration(random.IntN(20_000))*time.Microsecond, func() { _ = child.Process.Kill() })
				}
			}
			_ = child.Wait() // it was killed
		}
		c.run(notes(sequence(head, 500)...)...)
		k.wantNotes(c, head+500)
		for _, name := range files {
			c.wantFile(name+".prev", "old\n")
		}
	})
}
