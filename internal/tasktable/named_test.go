package tasktable

import "testing"

func TestNamedRows(t *testing.T) {
	onEach(t, func(s *site) {
		s.jobs(0, 0, 0, 0, 0)
		c := s.start(weekly + "\nwhere: id <> 5").open()
		c.finish("1 2 3 4", outcomes{"2": withdrawn})
		s.exec("update job set state = 0 where id = 4")

		_, err := c.table.Find(s.Context(), []string{"1", "5", "9", "1x", "1 or 1=1"})
		wantError(s, err, `no row with the id "9", "1x", "1 or 1=1"`, "tasks.where leaves out 5")
		tasks, err := c.table.Find(s.Context(), []string{"3", "2", "3"})
		s.must(err)
		c.table.LeaveWaiting(true)
		for range 2 {
			s.must(c.table.Retake(s.Context(), tasks))
		}
		s.wantStates("1 2 2 0 0")
		c.finish("2 3", nil)
		s.want("select state, remark from job order by id", "1,NULL 1,NULL 1,NULL 0,NULL 0,NULL")
		s.want("select count(*) from crawlrun_failed_tasks", "0")

		c.table.LeaveWaiting(false)
		c.finish("4", nil)
		s.wantRecords("1,4,4,0,1")
	})
}

func TestADecimalIDIsFoundHoweverItIsTyped(t *testing.T) {
	onEach(t, func(s *site) {
		s.exec("create table job (id decimal(8,2) primary key, state int default 0, remark text)", "insert into job (id) values (7), (70)")
		table := s.start(weekly).open().table
		for _, id := range []string{"7", "7.0", "07.00"} {
			if tasks, err := table.Find(s.Context(), []string{id}); err != nil || len(tasks) != 1 || !sameNumber(tasks[0].ID, "7") {
				s.Errorf("%s: got %v, %v", id, tasks, err)
			}
		}
		_, err := table.Find(s.Context(), []string{"7.001", "7x"})
		wantError(s, err, `no row with the id "7.001", "7x"`)
	})
}
