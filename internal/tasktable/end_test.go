package tasktable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
)

func TestUpdatesFollowOnDoneAndOnFailed(t *testing.T) {
	const tasks = "table: job\non_done:\n  remark: fine\n  score: ${{ task.id * 10 }}\non_failed:\n  remark: ${{ error }}"
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0, 0, 0, 0)
		failed := updating("score", 5)
		failed.Failed, failed.Error = true, "status 500"
		s.start(tasks).open().finish("1 2 3 4 5 6", outcomes{
			"2": updating("remark", "first", "Remark", "it's ? 100%"),
			"3": updating("score", nil),
			"4": updating("state", 0, "state", 9),
			"5": failed,
		})
		s.want("select state, remark, score from job order by id", "1,fine,10 1,it's ? 100%,20 1,fine,NULL 9,fine,40 -1,status 500,5 1,fine,60")
	})
}

func (s *site) needsCheck() {
	if s.db.Dialect == sqldb.MySQL && testserver.MySQL(s.T).Is57 {
		s.Skip("MySQL 5.7 ignores CHECK")
	}
}

func TestARefusedValueFailsOnlyItsTask(t *testing.T) {
	onEach(t, func(s *site) {
		s.needsCheck()
		s.exec("create table job (id int primary key, state int default 0, remark varchar(200), score int check (score < 100))",
			"insert into job (id) values (1), (2), (3), (4), (5), (6), (7)")
		c := s.start(weekly).open()
		tasks := c.takeAll()
		how := outcomes{
			"1": updating("score", 1), "2": updating("score", 200), "3": updating("score", 3), "4": updating("score", 4),
			"5": updating("state", 0), "6": updating("state", "soon"), "7": updating("state", nil),
		}
		for range 2 {
			var ids []string
			for _, r := range c.end(tasks, how) {
				ids = append(ids, r.ID)
				s.want("select remark from job where id = "+r.ID, r.Message)
			}
			if got := strings.Join(ids, " "); got != "2 5 6 7" {
				s.Fatalf("refused %q", got)
			}
			s.want("select state, score from job order by id", "1,1 -1,NULL 1,3 1,4 -1,NULL -1,NULL -1,NULL")
			s.wantRecords("1,7,7,4,0")
		}
		c.finish("", nil)
		s.now = s.now.Add(7 * day)
		c.open().finish("1 2 3 4 5 6 7", nil)
	})
}

func TestErrorTextIsMadeToFit(t *testing.T) {
	s := onMySQL(t)
	s.exec("create table job (id int primary key, state int default 0, remark varchar(6) charset utf8mb3 not null default '', more tinytext)",
		"insert into job (id) values (1), (2), (3)")
	c := s.start("table: job\non_failed:\n  remark: ${{ error }}\n  more: 'e: ${{ error }}'").open()
	tasks := c.finish("1 2 3", outcomes{
		"1": {Failed: true, Error: strings.Repeat("错", 500)},
		"2": {Failed: true, Error: "no 😀 here"},
		"3": {Failed: true, Error: "a\xffb"},
	})
	s.want("select state, remark, length(more) from job order by id", "-1,错错错错错错,255 -1,no ? h,12 -1,a?b,6")
	c.end(tasks[:1], nil)
	s.want("select state, remark, more from job where id = 1", "1,,NULL")
}

func TestARowThatRefusesItsRemarkStillEnds(t *testing.T) {
	onEach(t, func(s *site) {
		s.needsCheck()
		s.exec("create table job (id int primary key, state int default 0, remark varchar(200) check (remark = 'never'))", "insert into job (id) values (1)")
		c := s.start(weekly).open()
		if refusals := c.end(c.takeAll(), outcomes{"1": withdrawn}); len(refusals) != 1 {
			s.Fatalf("%v", refusals)
		}
		s.want("select state, again from job, "+listTable, "-1,0")
	})
}

func TestLargeValuesStayUnderThePacketLimit(t *testing.T) {
	s := newSite(t, testserver.OwnMySQL(t, "--max-allowed-packet=1M").NewDatabase(t))
	s.jobs(slices.Repeat([]any{0}, 12)...)
	s.exec("alter table job add page longtext")
	how := outcomes{"12": updating("page", strings.Repeat("x", 2<<20))}
	for id := 1; id < 12; id++ {
		how[strconv.Itoa(id)] = updating("page", strings.Repeat("'", 200_000+id))
	}
	c := s.start("table: job").open()
	if refusals := c.end(c.takeAll(), how); len(refusals) != 1 || !strings.Contains(refusals[0].Message, "max_allowed_packet") {
		t.Fatalf("%v", refusals)
	}
	s.want("select state, count(*), sum(length(page) = 200000 + id) from job group by 1 order by 1", "-1,1,NULL 1,11,11")
}

func TestRetryAfterTheBatchIsDone(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0, 0)
		first := s.start(weekly).open()
		tasks := first.finish("1 2 3 4", outcomes{"1": outage, "2": outage, "3": withdrawn})

		s.now = s.now.Add(7 * day)
		c := s.start(weekly)
		c.run = first.run
		if ok, err := c.table.Batches.Resume(s.Context(), c.run); !ok || err != nil {
			s.Fatal(ok, err)
		}
		c.end(tasks[:3], outcomes{"2": withdrawn, "3": outage})
		s.want("select state, remark from job order by id", "1,NULL -1,withdrawn -1,status 503 1,NULL")
		s.wantRecords("1,4,4,2,1")
		c.finish("", nil)

		c.open()
		s.wantStates("0 -1 0 0")
		if ok, err := c.table.Batches.Resume(s.Context(), first.run); ok || err != nil {
			s.Fatal(ok, err)
		}
		c.takeAll()
		c.run = first.run
		c.end(tasks, nil)
		s.wantStates("2 -1 2 2")
	})
}

func TestARowResetByHandLosesItsRemark(t *testing.T) {
	const tasks = "table: job\non_failed:\n  remark: ${{ error }}\n  score: ${{ (task.score ?? 0) + 1 }}"
	onEach(t, func(s *site) {
		s.jobs(0, 0)
		s.exec("update job set remark = 'mine' where id = 2")
		s.start(tasks).open().finish("1 2", outcomes{"1": outage})
		s.exec("update job set state = 0")
		s.start(tasks).open().finish("1 2", nil)
		s.want("select state, remark, score from job order by id", "1,NULL,1 1,mine,NULL")
		s.want("select count(*) from "+listTable, "0")
	})
}

func TestAGroupTakesFewStatements(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(slices.Repeat([]any{0}, 2000)...)
		c := s.start(weekly)
		c.table.rows.windowSize = windowRows
		tasks, _, err := c.open().table.Take(s.Context(), 2000)
		s.must(err)
		how := outcomes{}
		for i, task := range tasks {
			how[task.ID] = []Ending{{}, updating("score", i+1), updating("remark", task.ID, "score", i+1), {Failed: true, Error: task.ID}}[i%4]
		}
		before := s.updatesSoFar()
		c.end(tasks, how)
		if n := s.updatesSoFar() - before; n > 10 {
			s.Errorf("%d updates", n)
		}
		s.want("select sum(state), count(case when score = id then 1 end), count(case when cast(remark as decimal) = id then 1 end) from job", "1000,1000,1000")
		s.wantRecords("1,2000,2000,500,0")
	})
}

// updatesSoFar is always 0 but in MySQL, which alone keeps such a count.
func (s *site) updatesSoFar() (n int) {
	if s.db.Dialect == sqldb.MySQL {
		s.must(s.db.QueryRow("show global status like 'Com_update'").Scan(new(string), &n))
	}
	return n
}

func TestBatchDateInSettings(t *testing.T) {
	onEach(t, func(s *site) {
		s.exec("create table job (id int primary key, state int default 0, batch datetime, seen datetime, price decimal(6,2))", "insert into job (id) values (1), (2)")
		price, err := value.ParseDecimal("12.25")
		s.must(err)
		s.start("table: job\non_done:\n  batch: ${{ batch.date }}\n  seen: ${{ now() }}\nbatch: {every: 1d}").open().
			finish("1 2", outcomes{"1": updating("price", price), "2": updating("price", 3)})
		s.want(fmt.Sprintf("select cast(batch as char), id from job where seen > '2020-01-01' and price in (%s, 3) order by id", price), "2026-03-04 00:00:00,1 2026-03-04 00:00:00,2")
	})
}
