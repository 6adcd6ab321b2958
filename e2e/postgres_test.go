package e2e

import (
	"net/http"
	"testing"

	"crawlrun/internal/testserver"
)

func TestPostgresOperatorsInQueriesAndHooks(t *testing.T) {
	t.Parallel()
	db := openDatabase(t, testserver.Postgres(t).NewDatabase(t))
	db.exec("create table page (meta jsonb)", `insert into page values ('{"at": {"path": "a"}}'), ('{"at": {"path": "b"}}'), ('{}')`,
		"create table note (path text primary key)", "create table log (entry jsonb)")
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("<h1>it's " + r.URL.Path + "?</h1>"))
	}))
	p := newProject(t, site, `
vars: {skip: b}
start:
  - sql: "select meta #>> '{at,path}' as path from page where meta ? 'at' and meta #>> '{at,path}' <> ${{ vars.skip }}"
    url: BASE/${{ task.path }}
parsers:
  note:
    items:
      note: {key: path, fields: {path: {expr: task.path}, title: h1}}
sinks:
  - {table: note, add_columns: true}
hooks:
  end:
    - sql: insert into log select jsonb_build_object('n', ${{ 1 + 1 }}, $$it's$$, meta ? 'at') from page limit 1
`).setenv("CRAWLRUN_DATABASE", db.url)
	p.start("run", "spec.yaml").exits(0)
	sameRows(t, db.rows("select * from note"), []string{"a|it's /a?"})
	sameRows(t, db.rows("select * from log"), []string{`{"n": 2, "it's": true}`})
}
