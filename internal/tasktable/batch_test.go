package tasktable

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
)

// feapderRecords makes the record table as feapder does, with a DATE or a DATETIME.
func (s *site) feapderRecords(name, dateType string) {
	s.Helper()
	id := s.db.TypeOf(sqldb.Serial)
	s.exec(fmt.Sprintf("create table %s (id %s, batch_date %s, total_count int, done_count int, fail_count int, `interval` float(11), "+
		"interval_unit varchar(20), create_time datetime default current_timestamp, update_time datetime default current_timestamp, is_done int default 0)", name, id, dateType))
}

func TestTablesThatFeapderLeftMidBatch(t *testing.T) {
	for _, dateType := range []string{"date", "datetime"} {
		onEach(t, func(s *site) {
			s.jobs(1, 2, 0, -1, 2, 1, 0)
			s.feapderRecords("shop_batch_record", dateType)
			s.exec("insert into shop_batch_record (id, batch_date, total_count, done_count, `interval`, interval_unit) values (12, '2026-03-02', 7, 0, 7, 'day')")

			c := s.start(weekly).open()
			if want := s.db.Zone.At(time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)); c.run.BatchID != 12 || !c.run.BatchDate.Equal(want) {
				s.Fatalf("adopted %+v", c.run)
			}
			s.wantRecords("12,7,3,1,0")
			c.finish("2 5 3 7", nil)
			s.wantRecords("12,7,7,1,1")

			at := s.db.Zone.At(time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC))
			s.now = at.Add(-time.Second)
			if due := s.start(weekly).next(); due.Work || !due.Batch.Deadline.Equal(at) {
				s.Fatalf("before the next batch: %+v", due)
			}
			s.now = at
			c = s.start(weekly).open()
			s.wantStates("0 0 0 -1 0 0 0")
			s.wantRecords("12,7,7,1,1 13,7,1,1,0")
			s.want("select substr(cast(batch_date as char), 1, 10), `interval`, interval_unit from shop_batch_record where id = 13", "2026-03-09,7,day")
			c.finish("1 2 3 5 6 7", nil)
		})
	}
}

func TestOnlyAnOutageIsTriedInTheNextBatch(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0, 0, -1, 0)
		c := s.start(weekly).open()
		tasks := c.takeAll()
		s.exec("update job set state = -1, remark = 'by hand' where id = 6")
		c.end(tasks, outcomes{"2": outage, "3": withdrawn, "4": updating("state", -1), "6": outage})
		c.finish("", nil)
		s.want("select state, remark from job order by id", "1,NULL -1,status 503 -1,withdrawn -1,NULL -1,NULL -1,by hand")
		s.wantRecords("1,6,6,5,1")

		s.now = s.now.Add(7 * day)
		s.start(weekly).open().finish("1 2", nil)
		s.want("select state, remark from job where id in (2, 3) order by id", "1,NULL -1,withdrawn")

		s.exec("update job set state = -1 where id = 2")
		s.now = s.now.Add(7 * day)
		s.start(weekly).open().finish("1", nil)
	})
}

func TestIncrementalBatch(t *testing.T) {
	const tasks = "table: job\nadd: insert into job (id) select id from fresh where id not in (select id from job)\nbatch: {every: 1d, reset: false}"
	onEach(t, func(s *site) {
		s.jobs(1, 0)
		s.exec("create table fresh (id int)", "insert into fresh values (3)")
		s.start(tasks).open().finish("2 3", outcomes{"2": outage})

		s.exec("insert into fresh values (4)")
		c := s.start(tasks).open()
		s.wantRecords("1,4,3,1,0")
		c.finish("4", nil)

		s.exec("insert into fresh values (5)")
		s.now = s.now.Add(day)
		c.open().finish("2 5", nil)
		s.wantRecords("1,4,4,1,1 2,5,5,0,1")
	})
}

func TestDailyChangedToHourly(t *testing.T) {
	const hourly = "table: job\nbatch: {every: 1h}"
	for _, dateType := range []string{"date", "datetime"} {
		onEach(t, func(s *site) {
			s.jobs(0, 0)
			s.feapderRecords("shop_batch_record", dateType)
			s.start("table: job\nbatch: {every: 1d}").open().finish("1 2", nil)
			for hour := 10; hour < 13; hour++ {
				c := s.start(hourly).open()
				c.finish("1 2", nil)
				date := s.db.Zone.At(time.Date(2026, 3, 4, hour, 0, 0, 0, time.UTC))
				if due := s.start(hourly).next(); due.Work || !c.run.BatchDate.Equal(date) || !due.Batch.Deadline.Equal(date.Add(time.Hour)) {
					s.Fatalf("%s, hour %d: ran %v, then %+v", dateType, hour, c.run.BatchDate, due)
				}
				s.now = s.now.Add(time.Hour)
			}
		})
	}
}

func TestBatchDatesAreInTheServersZone(t *testing.T) {
	t.Run("mysql", func(t *testing.T) { checkDatesAt8East(t, testserver.OwnMySQL(t, "--default-time-zone=+08:00")) })
	t.Run("postgres", func(t *testing.T) { checkDatesAt8East(t, testserver.OwnPostgres(t, "--timezone=Asia/Shanghai")) })
}

func checkDatesAt8East(t *testing.T, server testserver.SQLServer) {
	s := newSite(t, server.NewDatabase(t))
	s.jobs(0)
	const daily = "table: job\nbatch: {every: 1d}"
	s.now = time.Date(2026, 3, 4, 17, 0, 0, 0, time.UTC)
	s.start(daily).open().finish("1", nil)
	s.want("select cast(batch_date as char), cast(create_time as char) from shop_batch_record", "2026-03-05 00:00:00,2026-03-05 01:00:00")
	if due := s.start(daily).next(); due.Work || !due.Batch.Deadline.Equal(time.Date(2026, 3, 5, 16, 0, 0, 0, time.UTC)) {
		t.Fatalf("%+v", due)
	}

	c := s.start(daily)
	c.table.Batches.now = s.db.Now
	s.exec("update shop_batch_record set batch_date = now() - interval '23' hour")
	if c.next().Work {
		t.Error("due an hour early by the server's clock")
	}
	s.exec("update shop_batch_record set batch_date = now() - interval '25' hour")
	if !c.next().New {
		t.Error("not due an hour late by the server's clock")
	}
}

func TestSummerTimeRepeatsNoBatch(t *testing.T) {
	s := newSite(t, "sqlite:tasks.db")
	s.jobs(0)
	c := s.start("table: job\nbatch: {every: 1d, zone: Europe/Berlin}")
	s.now = time.Date(2026, 10, 24, 12, 0, 0, 0, time.UTC)
	for range 60 {
		if c.next().Work {
			c.open().finish("1", nil)
		}
		s.now = s.now.Add(time.Hour)
	}
	s.want("select cast(batch_date as char) from shop_batch_record", "2026-10-24 00:00:00 2026-10-25 00:00:00 2026-10-26 00:00:00 2026-10-27 00:00:00")
}

// trip makes a kind of write fail for as long as the trigger stands.
func (s *site) trip(event, table, when string) {
	s.Helper()
	body := "when " + when + " begin select raise(abort, 'crash'); end"
	switch s.db.Dialect {
	case sqldb.MySQL:
		body = "if " + when + " then signal sqlstate '45000' set message_text = 'crash'; end if"
	case sqldb.Postgres:
		s.exec("create function trip() returns trigger language plpgsql as 'begin raise ''crash''; end'")
		body = "when ((" + when + ")::bool) execute function trip()"
	}
	s.exec(fmt.Sprintf("create trigger trip before %s on %s for each row %s", event, table, body))
}

func TestCrashAtEachStepOfOpening(t *testing.T) {
	const tasks = weekly + "\nadd: insert into job (id) select id from fresh where id not in (select id from job)"
	steps := [][3]string{
		{"insert", "job", "1"},
		{"insert", "shop_batch_record", "1"},
		{"update", "job", "old.id = 1"},
		{"update", "job", "old.id = 4"},
		{"update", "job", "old.id = 7"},
		{"update", "job", "old.state = -1"},
		{"delete", listTable, "1"},
		{"update", "shop_batch_record", "1"},
	}
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0, 0, 0, 0, 0)
		s.exec("create table fresh (id int)")
		c := s.start(tasks).open()
		c.finish("1 2 3 4 5 6 7", outcomes{"2": outage, "5": withdrawn})
		s.exec("insert into fresh values (8)")
		for i, step := range steps {
			s.exec("delete from job where id = 8")
			s.now = s.now.Add(7 * day)
			s.trip(step[0], step[1], step[2])
			_, err := s.start(tasks).table.Batches.Open(s.Context())
			wantError(s, err, "crash")
			s.exec("drop trigger trip")

			last := c.run
			if ok, err := s.start(weekly).table.Batches.Resume(s.Context(), last); err != nil || ok != (i < 2) {
				s.Fatalf("after a crash at %v, resuming the batch before gives %t, %v", step, ok, err)
			}
			c = s.start(tasks).open()
			s.wantStates("0 0 0 0 -1 0 0 0")
			c.finish("1 2 3 4 6 7 8", outcomes{"2": outage})
			s.want("select count(*), max(id), sum(is_done), min(total_count) from shop_batch_record", fmt.Sprintf("%d,%[1]d,%[1]d,7", i+2))
		}
	})
}

func TestDeposedCoordinatorWritesNothing(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0)
		old := s.start(weekly).open()
		tasks, _, err := old.table.Take(s.Context(), 1)
		s.must(err)
		s.start(weekly)

		_, _, takeErr := old.table.Take(s.Context(), 1)
		_, endErr := old.table.End(s.Context(), old.run, []Ending{{ID: tasks[0].ID, Row: tasks[0].Row}})
		_, closeErr := old.table.Batches.Close(s.Context())
		_, openErr := old.table.Batches.Open(s.Context())
		for i, err := range []error{takeErr, endErr, closeErr, openErr} {
			if !errors.Is(err, sqldb.ErrFenced) {
				s.Errorf("call %d: %v", i, err)
			}
		}
		s.wantStates("2 0 0")
	})
}

func TestFinishAfterABatch(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0)
		c := s.start("table: job\nbatch:\n  every: 1d\n  finish_after: [{batch_table: list_record}]").open()
		c.end(c.takeAll(), nil)
		waits := func(want string) {
			s.Helper()
			if got := c.close(); got.Closed || !strings.Contains(got.WaitingFor, want) {
				s.Fatalf("got %+v, want to wait for %q", got, want)
			}
		}
		waits("does not exist yet")
		s.feapderRecords("list_record", "datetime")
		waits("the first batch")
		s.exec("insert into list_record (batch_date, `interval`, interval_unit, is_done) values ('2026-03-04 04:00:00', 6, 'hour', 1)")
		waits("due since 2026-03-04 10:00:00")
		s.exec("insert into list_record (batch_date, `interval`, interval_unit, is_done) values ('2026-03-04 10:00:00', 6, 'hour', 0)")
		waits("still open")
		s.exec("insert into job (id) values (2)", "update list_record set is_done = 1")
		c.finish("2", nil)
		s.wantRecords("1,2,2,0,1")
	})
}

func TestRowsAddedAsTheUpstreamFinishesAreSwept(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0)
		c := s.start("table: job\nbatch:\n  every: 1d\n  finish_after: [{redis_key: 'feapder:list'}]").open()
		c.end(c.takeAll(), nil)
		asked := 0
		c.table.Batches.upstreams.stageAt = func(_ context.Context, key string) (Stage, error) {
			if asked++; asked == 2 {
				s.exec("insert into job (id) values (0)")
			}
			if key == "feapder:list" && asked == 1 {
				return Working, nil
			}
			return Passed, nil
		}
		if got := c.close(); !strings.Contains(got.WaitingFor, "feapder:list") {
			s.Fatalf("%+v", got)
		}
		if got := c.close(); got != (Closing{}) {
			s.Fatalf("%+v", got)
		}
		c.finish("0", nil)
	})
}
