//go:build unix

package html5

import (
	"bytes"
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/html"
)

// BenchmarkSavedPages sets Parse beside x/net/html. An operation is one page of -pages, each in turn.
func BenchmarkSavedPages(b *testing.B) {
	byPath := savedPages(b)
	paths := slices.Sorted(maps.Keys(byPath))
	run := func(name string, parse func([]byte) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			start := cpuTime()
			for i := 0; b.Loop(); i++ {
				if err := parse(byPath[paths[i%len(paths)]]); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64((cpuTime()-start).Microseconds())/float64(b.N), "cpu-µs/op")
		})
	}
	run("html5", func(data []byte) error {
		var arena Arena
		defer arena.Close()
		_, err := arena.Parse(data)
		return err
	})
	run("x-net", func(data []byte) error {
		_, err := html.Parse(bytes.NewReader(data))
		return err
	})
}

// cpuTime includes the collector's threads, and is not stretched by a busy machine.
func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
