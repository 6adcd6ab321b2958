package sinks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
	"crawlrun/sinks/sinkspec"
)

func TestRecordsStayBounded(t *testing.T) {
	k := together(csvFile, sqliteTable, jsonlFile)
	c := k.start(t, false)
	set, head := c.open(), 0
	write := func(size int) {
		c.write(set, notes(sequence(head, size)...)...)
		set.Acked()
		head += size
	}
	for range sinks.CompactAfter {
		write(1)
	}
	write(sinks.KeepEntries)
	write(1)
	check(set.Close())
	c.wantRows(c.db, "SELECT COUNT(DISTINCT seq) FROM crawlrun_applied", "2")
	for _, path := range must(filepath.Glob(c.path("state/sinks/*"))) {
		if lines := strings.Count(string(must(os.ReadFile(path))), "\n"); lines > 10 {
			t.Errorf("a checkpoint has %d lines", lines)
		}
	}
	c.run(notes(sinks.CompactAfter, head-1)...)
	k.wantNotes(c, head)

	c.opts.Run = value.Run{ID: "second"}
	c.run(notes(0)...)
	c.wantRows(c.db, "SELECT run FROM crawlrun_applied", "second")
}

// An operation is one row. The time includes the conversion and the upload at the run's end.
func BenchmarkWrite(b *testing.B) {
	const groupSize = 500
	product := shape("p", "*id:int", "title:string", "price:decimal", "tags:json")
	for _, name := range []string{"a.jsonl", "a.csv", "a.jsonl.gz", "a.jsonl.zst", "a.json", "a.parquet", "a.xlsx", "s3", "program", "a.db", "mysql", "postgres"} {
		b.Run(name, func(b *testing.B) {
			spec := &schema.Spec{Dir: b.TempDir(), Sinks: []schema.Sink{toTable("t")}}
			// Each server has its default settings for memory and for commits.
			switch name {
			case "s3":
				server := testserver.S3(b)
				for name, v := range server.Env() {
					b.Setenv(name, v)
				}
				spec.Sinks = []schema.Sink{toFile("s3://" + server.NewBucket(b) + "/a.jsonl")}
			case "program":
				spec.Sinks = []schema.Sink{toProgram("wc", "-l")}
			case "mysql":
				spec.Database = schema.Fixed(testserver.OwnMySQL(b, "--innodb-buffer-pool-size=128M", "--innodb-log-file-size=96M").NewDatabase(b))
			case "postgres":
				spec.Database = schema.Fixed(testserver.OwnPostgres(b, "--shared-buffers=128MB", "--fsync=on").NewDatabase(b))
			}
			plan := sinkspec.Compile(spec, []value.Shape{product}, &schema.Diagnostics{})
			if strings.HasPrefix(name, "a.") {
				plan = must(plan.WithOutput(filepath.Join(spec.Dir, name)))
			}
			set := must(plan.Open(b.Context(), sinks.Options{Name: "shop", StateDir: spec.Dir, Run: value.Run{ID: "r"}}))
			defer set.Close()
			var entries []sinks.Entry
			price := number("1299.50")
			b.ResetTimer()
			for n := range b.N {
				entries = append(entries, entry(n, item(product, n, "A teapot of red clay", price, []any{"tea", "clay"})))
				if len(entries) == groupSize || n == b.N-1 {
					must(set.Write(b.Context(), entries))
					set.Acked()
					entries = entries[:0]
				}
			}
			check(set.Finish(b.Context(), true))
			for _, u := range set.Uploaders() {
				check(u.Upload(b.Context()))
			}
		})
	}
}
