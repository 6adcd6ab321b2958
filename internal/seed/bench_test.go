package seed

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"crawlrun/internal/sqldb"
)

// BenchmarkRows reads a million rows, and reports the heap that is held after the last.
func BenchmarkRows(b *testing.B) {
	const rows = 1_000_000
	dir := b.TempDir()
	text := []byte("id,url\n")
	for id := range rows {
		text = fmt.Appendf(text, "%d,http://shop.test/item/%[1]d\n", id)
	}
	if err := os.WriteFile(filepath.Join(dir, "seeds.csv"), text, 0o666); err != nil {
		b.Fatal(err)
	}
	db, err := sqldb.Open(b.Context(), "sqlite:pages.db", dir, sqldb.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	opts := Options{SpoolDir: dir, DB: func(context.Context) (*sqldb.DB, error) { return db, nil }}
	opts.Columns = columnsNamed("id", "url")
	for name, source := range map[string]string{
		"file": "file: seeds.csv",
		"sql":  fmt.Sprintf("sql: with recursive n(id) as (select 1 union all select id + 1 from n limit %d) select id, 'http://shop.test/item/' || id as url from n", rows),
	} {
		plan, _ := compileStart(b, dir, source)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				readAll(b, plan, opts)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}

func readAll(b *testing.B, plan *Plan, opts Options) {
	source, err := plan.Open(b.Context(), 0, nil, opts)
	for batch := (Batch{}); err == nil && batch.State != Done; {
		batch, err = source.Next(b.Context(), 1000)
	}
	if err != nil {
		b.Fatal(err)
	}
	defer source.Close()
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "heap-MB")
}
