package tasktable

import (
	"fmt"
	"strings"
	"testing"

	"crawlrun/internal/sqldb"
	"crawlrun/schema"
)

func TestMistakesFoundAtStart(t *testing.T) {
	at := func(name string) []schema.Text {
		return []schema.Text{{Value: name, Pos: schema.Pos{File: "shop.yaml", Line: 31, Col: 5}}}
	}
	cases := []struct {
		tasks string
		opts  Options
		want  []string
	}{
		{"table: jobs", Options{}, []string{"shop.yaml:2:", `no table "jobs"; did you mean "job"?`}},
		{"table: elsewhere", Options{}, []string{"create it"}},
		{"table: job\nstate: stat", Options{}, []string{`no column "stat" for tasks.state; did you mean "state"?`}},
		{"table: job\nid: number", Options{}, []string{"its columns are id, state, remark, score"}},
		{"table: job\nid: score", Options{}, []string{"create unique index job_score on job (score)"}},
		{"table: job\nstate: remark", Options{}, []string{"make it an int"}},
		{"table: job", Options{Read: at("scroe")}, []string{"shop.yaml:31:5", `did you mean "score"?`}},
		{"table: job", Options{Written: at("remarks")}, []string{"shop.yaml:31:5", `did you mean "remark"?`}},
		{"table: job", Options{Written: at("id")}, []string{"cannot be set"}},
		{"table: job\non_done:\n  remrak: x", Options{}, []string{"shop.yaml:4:", `did you mean "remark"?`}},
		{"table: job\non_done:\n  remark: ${{ task.scor }}", Options{}, []string{"shop.yaml:4:", `did you mean "score"?`}},
		{"table: job\nwhere: region = 1", Options{}, []string{"shop.yaml:3:", "tasks.where", "region"}},
		{"table: job\norder_by: weight desc", Options{}, []string{"shop.yaml:3:", "tasks.order_by", "weight"}},
		{"table: job\nbatch: {every: 1d, table: other}", Options{}, []string{"not a batch record table: it lacks batch_date"}},
		{"table: job\nbatch: {every: 1d, finish_after: [{batch_table: other}]}", Options{}, []string{"not a batch record table"}},
		{"table: job\nbatch: {every: 1d, finish_after: [{redis_key: list}]}", Options{}, []string{"--redis"}},
	}
	onEach(t, func(s *site) {
		s.jobs(0)
		s.exec("create table other (id int)")
		for _, c := range cases {
			_, err := s.tryStart(c.tasks, c.opts)
			wantError(s, err, c.want...)
		}
	})
}

func TestTablesThatCannotWork(t *testing.T) {
	tables := map[sqldb.Dialect]map[string]string{
		sqldb.MySQL: {
			"(id int primary key, state int) engine=MyISAM": "InnoDB",
			"(id int primary key, state int unsigned)":      "-1",
			"(id double primary key, state int)":            "whole number or text",
		},
		sqldb.Postgres: {"(id int unique deferrable, state int)": "must name one row", "(id int primary key, state bool)": "make it an int"},
		sqldb.SQLite:   {"(id blob primary key default (x'00'), state int)": "whole number or text"},
	}
	onEach(t, func(s *site) {
		for columns, want := range tables[s.db.Dialect] {
			s.exec("drop table if exists job", "create table job "+columns)
			if s.db.Dialect == sqldb.SQLite {
				s.exec("insert into job (state) values (0)")
			}
			_, err := s.tryStart("table: job", Options{})
			wantError(s, err, want)
		}
	})
}

func TestMistakesInTheSpec(t *testing.T) {
	for tasks, want := range map[string]string{
		"on_done: {state: 0}":                    "other than 0 and 2",
		"on_done: {id: 4}":                       "id",
		"on_done: {remark: '${{ item.title }}'}": "item",
		"where: day = ${{ batch.date }}":         "batch",
		"where: id = ${{ task.id }}":             "task",
		"batch: {every: 10s}":                    "1m",
		"batch: {every: 1d, zone: Asia/Shangai}": "Asia/Shangai",
		"batch: {every: 1d, table: job}":         "task table",
		"batch: {every: 1d, finish_after: [{batch_table: shop_batch_record}]}": "itself",
		"batch: {every: 1d, finish_after: [{redis_key: 'crawlrun:shop'}]}":     "itself",
	} {
		_, diags := compileTasks(t, "table: job\n"+tasks)
		if len(diags.List) != 1 || diags.List[0].Pos.Line != 3 || !strings.Contains(diags.List[0].Message, want) {
			t.Errorf("%s: got %s, want %q", tasks, fmt.Sprint(diags.List), want)
		}
	}
}
