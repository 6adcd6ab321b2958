package redisstore

import (
	"strconv"
	"testing"

	"crawlrun/internal/dedup"
	"crawlrun/internal/store"
	"crawlrun/internal/store/storetest"
	"crawlrun/internal/testserver"
)

// serverFigure sums some fields of a section of INFO.
func serverFigure(t testing.TB, url, section string, fields ...string) (sum float64) {
	for _, field := range fields {
		n, err := strconv.ParseFloat(dial(t, url).InfoMap(t.Context()).Item(section, field), 64)
		must(t, err)
		sum += n
	}
	return sum
}

func BenchmarkRequest(b *testing.B) {
	url := testserver.Redis(b).URL()
	storetest.Bench(b, backend(url, ""), func(b *testing.B) func() {
		start := serverFigure(b, url, "CPU", "used_cpu_sys", "used_cpu_user")
		return func() {
			b.ReportMetric((serverFigure(b, url, "CPU", "used_cpu_sys", "used_cpu_user")-start)*1e6/float64(b.N), "server-µs/op")
		}
	})
}

// BenchmarkQueued measures the memory of a request with a mark and a payload of 100 bytes.
func BenchmarkQueued(b *testing.B) {
	url := testserver.Redis(b).URL()
	c := storetest.NewCrawl(b, backend(url, ""))
	start, n := serverFigure(b, url, "Memory", "used_memory"), 0
	for b.Loop() {
		requests := make([]store.Request, 1000)
		for i := range requests {
			n++
			mark := dedup.Mark{Run: dedup.Of([]byte(strconv.Itoa(n)))}
			requests[i] = store.Request{Host: "www.example.com", Parser: "product", Mark: mark, Payload: make([]byte, 100)}
		}
		c.Add(requests...)
	}
	b.ReportMetric((serverFigure(b, url, "Memory", "used_memory")-start)/float64(n), "server-bytes/request")
}
