package specset

import (
	"strings"
	"testing"

	"crawlrun/runner/crawl"
	"crawlrun/schema"
)

func TestClashes(t *testing.T) {
	const (
		db      = "database: sqlite:d.db\n"
		table   = db + "sinks: [{table: t}]\n"
		byID    = "parsers: {p: {items: {i: {key: id, fields: {id: {select: b, type: int}, t: h1}}}}}\n"
		byURL   = "parsers: {p: {items: {i: {key: u, fields: {u: b, t: h1}}}}}\n"
		onRedis = "queue: {redis: 'redis://localhost', key: k}\n"
	)
	shard := func(n string) string {
		return table + byID + "vars: {n: " + n + "}\ntasks: {table: q, where: 'id % 2 = ${{ vars.n }}'}"
	}
	// An empty b is the same as a. want begins with ? for a warning.
	for _, c := range []struct{ name, a, b, want string }{
		{"nothing", "#", "", ""},
		{"a name", "name: x", "", "the state in"},
		{"a name, in two stores", "name: x", "name: x\n" + onRedis, ""},
		{"a name and a table", "name: x\n" + table, "name: x\n" + onRedis + table, "tells its writers apart by name"},
		{"a key", onRedis, "queue: {redis: 'redis://:secret@127.0.0.1:6379/0', key: k}", "the Redis key k; give one its own `queue.key`"},
		{"a key, in two databases", onRedis, "queue: {redis: 'redis://localhost/1', key: k}", ""},
		{"a key, in a Redis not known here", "queue: {redis: '${{ env.R }}', key: k}", "", "the Redis key k"},
		{"start rows", "queue: {redis: 'redis://h'}\nstart: [{redis: rows, url: '${{ task.u }}'}]", "", "the start rows"},
		{"a file", "sinks: [{file: out/x.csv}]", "sinks: [{file: ./out/../out/x.csv, append: true}]", "the output"},
		{"a file by vars", "vars: {n: a}\nsinks: [{file: '${{ vars.n }}.csv'}]", "vars: {n: b}\nsinks: [{file: '${{ vars.n }}.csv'}]", ""},
		{"a file of the day", `sinks: [{file: '${{ run.started.Format("2006-01-02") }}.csv'}]`, "", "the output"},
		{"a file of the run", "sinks: [{file: '${{ run.id }}.csv'}]", "", ""},
		{"a file not known here", "sinks: [{file: '${{ env.OUT }}/x.csv'}]", "", "the output"},
		{"a file of the run, not known here", "sinks: [{file: '${{ env.OUT }}/${{ run.id }}.csv'}]", "", ""},
		{"a file by vars, not known here", "vars: {n: a}\nsinks: [{file: '${{ env.OUT }}/${{ vars.n }}.csv'}]", "vars: {n: b}\nsinks: [{file: '${{ env.OUT }}/${{ vars.n }}.csv'}]", ""},
		{"an object", "sinks: [{file: 's3://bucket/x.csv'}]", "", "the output s3://bucket/x.csv"},
		{"tasks", "tasks: {table: q}", "tasks: {table: q, where: id > 5}", "the rows of the task table q"},
		{"tasks, as two users", "database: mysql://a:secret@db/x\ntasks: {table: q}", "database: mysql://b@DB:3306/x\ntasks: {table: q}", "the task table"},
		{"tasks, in two databases", "database: mysql://u:${{ env.P }}@db/x\ntasks: {table: q}", "database: mysql://u:${{ env.P }}@db/y\ntasks: {table: q}", ""},
		{"tasks, with a state each", "tasks: {table: q}", "tasks: {table: q, state: other}", ""},
		{"shards", shard("0"), shard("1"), ""},
		{"one shard twice", shard("0"), "", "the task table"},
		{"a batch record", "tasks: {table: q, batch: {every: 1d, table: b}}", "tasks: {table: r, batch: {every: 1d, table: b}}", "the batch record table b"},
		{"an epoch", onRedis + "tasks: {table: q}", "queue: {key: k}\ntasks: {table: r}", "shut the other out"},
		{"a table", table, "", ""},
		{"a table by URL", table + byURL, "", ""},
		{"a table by number", table + byID, "", "?the same number"},
		{"a row together", table + byID, table + strings.Replace(byID, "t: h1", "price: i", 1), ""},
		{"a table by two keys", table + byURL, table, "?the key [u] and no key"},
		{"a table that is emptied", table + "hooks: {begin: [{sql: 'DELETE FROM \"t\";'}]}", table, "deletes the rows of both"},
		{"a table that is partly emptied", table + "hooks: {begin: [{sql: delete from t where site = 1}]}", table, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.b == "" {
				c.b = c.a
			}
			inFolder(t, map[string]string{"a.yaml": complete(c.a), "b.yaml": complete(c.b)})
			var plans []*crawl.Plan
			for _, path := range []string{"a.yaml", "b.yaml"} {
				plan, diags := crawl.Load(path, schema.Options{Offline: true, LookupEnv: func(string) (string, bool) { return "", false }}, crawl.Connections{})
				if plans = append(plans, plan); diags.Failed() {
					t.Fatal(diags.List)
				}
			}
			clashes := Clashes(plans, "")
			want, warning := strings.CutPrefix(c.want, "?")
			if len(clashes) != min(len(want), 1) {
				t.Fatalf("got %v; want %q", clashes, want)
			}
			for _, got := range clashes {
				if !strings.Contains(got.Message, want) || strings.Contains(got.Message, "secret") || got.Warning != warning || got.Later != plans[1] || got.Pos.File != "b.yaml" {
					t.Errorf("got %+v; want %q", got, c.want)
				}
			}
		})
	}
}

// complete adds the keys that every spec needs.
func complete(spec string) string {
	for line := range strings.Lines(whole) {
		if key, _, _ := strings.Cut(line, " "); !strings.Contains(spec, key) {
			spec = line + spec
		}
	}
	return spec
}
