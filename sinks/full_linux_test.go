package sinks_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"

	"crawlrun/sinks"
)

// A limit on file size fails a write halfway, as a full disk does.
func TestFullDiskLosesNothing(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"))
	set := c.open()
	c.write(set, notes(1)...)
	long := strings.Repeat("y", 2<<20)
	big := []sinks.Entry{entry(2, item(note, 2, long))}

	var limit syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}))
	_, err := set.Write(t.Context(), big)
	check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))

	wantError(t, err, c.path("a.csv")+": file too large")
	if errors.Is(err, sinks.ErrUnavailable) {
		t.Error("a full disk is taken for an outage")
	}
	c.wantFile("a.csv", "n,text\n1,x\n")
	c.write(set, big...)
	if c.read("a.csv") != "n,text\n1,x\n2,"+long+"\n" {
		t.Error("the repeated write did not complete the file")
	}
}
