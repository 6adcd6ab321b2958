//go:build unix

package sqlitestore

import (
	"syscall"
	"testing"
	"time"

	"crawlrun/internal/store/storetest"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkRequest(b *testing.B) {
	storetest.Bench(b, backend, func(b *testing.B) func() {
		start := cpuTime(b)
		return func() { b.ReportMetric(float64((cpuTime(b)-start).Microseconds())/float64(b.N), "cpu-µs/op") }
	})
}
