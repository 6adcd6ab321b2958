package tasktable

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"crawlrun/internal/sqldb"
)

func TestWithoutBatchOnlyStates0And2AreWorkedOff(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(1, 0, "null", 2, -1, 7, 0, 7)
		c := s.start("table: job").open()
		c.finish("4 2 7", outcomes{"7": outage})
		s.wantStates("1 1 NULL 1 -1 7 -1 7")
		if got := c.close().Strays; !strings.HasSuffix(got, "2 with state 7, 1 with state NULL") {
			s.Errorf("strays: %q", got)
		}
		if got, want := c.table.Counts(), (Counts{Total: 8, Done: 3, Failed: 2, Other: 3}); got != want {
			s.Errorf("counts: %+v", got)
		}
		if s.start("table: job").next().Work {
			s.Error("there is work in a finished table")
		}
	})
}

func TestTheLastSweepFindsLostAndLateRows(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
		c := s.start(weekly).open()
		c.end(slices.Delete(c.takeAll(), 4, 5), nil)
		s.exec("insert into job (id) values (-3)")
		if c.close().Closed {
			s.Fatal("closed with rows left")
		}
		c.finish("-3 5", nil)
		s.wantRecords("1,11,11,0,1")
	})
}

func TestPollingFindsRowsAnywhere(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
		c := s.start(weekly).open()
		c.finish("1 2 3 4 5 6 7 8 9 10", nil)
		if c.next().Work {
			s.Fatal("there is work in a finished table")
		}
		s.exec("insert into job (id) values (11)")
		c.open().finish("11", nil)

		s.exec("update job set state = 0 where id = 5")
		for polls := 0; !c.next().Work; polls++ {
			if polls > 4 {
				s.Fatal("a whole round of polls missed a row")
			}
		}
		c.open()
		s.wantRecords("1,11,11,0,0")
		c.finish("5", nil)
		s.wantRecords("1,11,11,0,1")
	})
}

func TestWhereLeavesOtherRowsAlone(t *testing.T) {
	const tasks = "table: job\nwhere: region = ${{ vars.region }} or region = 'pole' -- ours\nbatch: {every: 1d}"
	onEach(t, func(s *site) {
		s.exec("create table job (id int primary key, state int, region varchar(9))",
			"insert into job values (1, 1, 'north'), (2, 1, 'south'), (3, 2, 'south'), (4, 0, 'south'), (5, 1, 'pole'), (6, 0, 'north')")
		s.start(tasks).open().finish("1 5 6", outcomes{"6": outage})
		s.wantStates("1 1 2 0 1 -1")
		s.wantRecords("1,3,3,1,1")

		s.start("table: job\nwhere: region = 'south'\nbatch: {every: 1d, table: south_record}").open().finish("2 3 4", nil)
		s.now = s.now.Add(day)
		s.start(tasks).open().finish("1 5 6", nil)
	})
}

func TestOrderBy(t *testing.T) {
	const tasks = "table: job\norder_by: score desc"
	onEach(t, func(s *site) {
		s.exec(plainTable, "insert into job (id, score) values (1, 20), (2, 50), (3, 10), (4, 40), (5, 30), (6, 60), (7, 5)")
		c := s.start(tasks).open()
		c.table.cursor.refill = 3
		c.finish("6 2 4 5 1 3 7", nil)
		s.exec("insert into job (id, score) values (8, 1), (9, 2)")
		c.open().finish("9 8", nil)

		_, index, ok := strings.Cut(c.table.IndexAdvice, "run: ")
		if !ok {
			s.Fatalf("advice: %q", c.table.IndexAdvice)
		}
		s.exec(index)
		if advice := s.start(tasks).table.IndexAdvice; advice != "" {
			s.Errorf("with the index: %s", advice)
		}
	})
}

func TestIDsCompareAsInTheTable(t *testing.T) {
	onEach(t, func(s *site) {
		collate := map[sqldb.Dialect]string{sqldb.SQLite: " collate nocase", sqldb.Postgres: ` collate "und-x-icu"`}[s.db.Dialect]
		s.exec("create table job (`Code` varchar(20)"+collate+" unique, todo int default 0, remark varchar(20))",
			"insert into job (`Code`) values ('b'), ('A'), ('D'), ('c'), ('007'), ('7'), ('e''s'), ('茶'), (null)")
		const tasks = "table: job\nid: code\nstate: todo\non_done:\n  remark: ${{ task.Code }}\nbatch: {every: 1d, reset: false}"
		c := s.start(tasks).open()
		c.finish("007 7 A b c D e's 茶", outcomes{"007": outage, "茶": outage})
		s.want("select count(*) from job where todo = 1 and remark = `Code`", "6")
		if got := c.close().Strays; !strings.Contains(got, "1 with a NULL Code") {
			s.Errorf("strays: %q", got)
		}
		s.now = s.now.Add(day)
		s.start(tasks).open().finish("007 茶", nil)
	})
}

func TestLargeIDsStayExact(t *testing.T) {
	s := onMySQL(t)
	s.exec("create table job (id bigint unsigned primary key, state tinyint(1) default 0, score bigint)",
		"insert into job (id) values (9007199254740992), (9007199254740993), (18446744073709551614), (18446744073709551615)")
	s.start("table: job").open().finish("9007199254740992 9007199254740993 18446744073709551614 18446744073709551615", outcomes{
		"9007199254740992": updating("score", 9007199254740993), "9007199254740993": updating("score", 2.0),
		"18446744073709551614": updating("score", 3), "18446744073709551615": updating("score", 4),
	})
	s.want("select state, score from job order by id", "1,9007199254740993 1,2 1,3 1,4")
}

// Takeovers, lost queues, repeated endings and new rows come in a random order.
func TestEveryRowEndsOnceAndIsCounted(t *testing.T) {
	onEach(t, func(s *site) {
		random := rand.New(rand.NewPCG(7, 11))
		s.jobs(slices.Repeat([]any{0}, 40)...)
		c := s.start(weekly).open()
		var queue []Task
		ended, how := map[string]bool{}, outcomes{}
		total := 40
		for closed := false; !closed; {
			switch step := random.IntN(10); {
			case step == 0:
				c = s.start(weekly).open()
				queue = c.doing()
			case step == 1:
				queue = nil
			case step == 2 && total < 50:
				total++
				s.exec(fmt.Sprintf("insert into job (id) values (%d)", total*(1-2*random.IntN(2))))
			case step < 6:
				tasks, _, err := c.table.Take(s.Context(), 1+random.IntN(5))
				s.must(err)
				queue = append(queue, tasks...)
			case len(queue) == 0:
				closed = c.close().Closed
			default:
				n := 1 + random.IntN(len(queue))
				for _, task := range queue[:n] {
					if ended[task.ID] {
						s.Fatalf("task %s was handed out after it ended", task.ID)
					}
					if ended[task.ID] = true; random.IntN(4) == 0 {
						how[task.ID] = outage
					}
				}
				for range 1 + random.IntN(2) {
					c.end(queue[:n], how)
				}
				queue = queue[n:]
			}
		}
		s.wantRecords(fmt.Sprintf("1,%d,%[1]d,%d,1", total, len(how)))
		s.want("select count(*) from "+listTable, strconv.Itoa(len(how)))
	})
}
