package tasktable

import (
	"testing"

	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

func TestPostgresTypesOperatorsAndSchemas(t *testing.T) {
	const a, b, c = "00000000-0000-0000-0000-00000000000a", "00000000-0000-0000-0000-00000000000b", "00000000-0000-0000-0000-00000000000c"
	const tasks = `table: crm.job
where: "meta ? 'region' and meta #>> '{region}' = ${{ vars.region }}"
order_by: meta ? 'urgent' desc, id
on_failed: {remark: "${{ error }}"}
batch: {every: 1d, table: crm.record}`
	s := newSite(t, testserver.Postgres(t).NewDatabase(t))
	s.exec("create schema crm", "create table crm.job (id uuid primary key, state smallint default 0, meta jsonb, remark text, sold bool, tags jsonb, day date)",
		`insert into crm.job (id, meta) values ('`+a+`', '{"region": "north"}'), ('`+b+`', '{"region": "north", "urgent": 1}'),
			('`+c+`', '{"region": "north"}'), (md5('')::uuid, '{}')`)
	s.start(tasks).open().finish(b+" "+a+" "+c, outcomes{
		a: updating("sold", true, "tags", []any{1}, "day", value.DateOf(s.now)),
		b: updating("sold", false, "tags", nil, "day", nil),
		c: {Failed: true, Error: "a\x00b"},
	})
	s.want("select state, sold, tags, day::text, remark from crm.job where state <> 0 order by id", "1,true,[1],2026-03-04,NULL 1,false,NULL,NULL,NULL -1,NULL,NULL,NULL,a?b")
	s.want("select total_count, is_done from crm.record", "3,1")
	s.exec("insert into crm.record (batch_date) values ('2026-03-05')")
	s.want("select id from crm.record order by id", "1 2")

	plan, _ := compileTasks(t, tasks)
	if rows, err := plan.Peek(t.Context(), s.db, value.Run{}, "7x", 1); len(rows) > 0 || err != nil {
		t.Error(rows, err)
	}
}
