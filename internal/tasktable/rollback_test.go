package tasktable

import (
	"strings"
	"testing"
)

// rollBackWhen makes SQLite end the whole transaction at such an update of a task's row.
func (s *site) rollBackWhen(condition string) {
	s.Helper()
	s.exec("create trigger veto before update on job when " + condition + " begin select raise(rollback, 'vetoed'); end")
}

func TestATriggerThatRollsBackFailsOnlyItsTask(t *testing.T) {
	s := newSite(t, "sqlite:tasks.db")
	s.jobs(0, 0, 0, 0, 0)
	s.rollBackWhen("new.score > 100")
	c := s.start(weekly).open()
	tasks := c.takeAll()
	how := outcomes{"2": updating("score", 2), "3": updating("score", 300), "4": updating("score", 4), "5": updating("score", 500)}
	// The second round is a run that resumes and sends the same endings again.
	for range 2 {
		refusals := c.end(tasks, how)
		if len(refusals) != 2 || refusals[0].ID != "3" || refusals[1].ID != "5" || !strings.Contains(refusals[0].Message, "vetoed") {
			t.Fatalf("refused %v", refusals)
		}
		s.want("select state, score from job order by id", "1,NULL 1,2 -1,NULL 1,4 -1,NULL")
		s.want("select count(*) from "+listTable, "2")
		s.wantRecords("1,5,5,2,0")
		c = s.start(weekly).open()
	}
	c.finish("", nil)
}

func TestNothingIsWrittenOutsideTheFencedTransaction(t *testing.T) {
	s := newSite(t, "sqlite:tasks.db")
	s.jobs(0, 0)
	c := s.start(weekly).open()
	tasks := c.takeAll()
	s.rollBackWhen("new.score > 100")
	// No fenced transaction can commit, since each ends by writing the counts.
	s.trip("update", "shop_batch_record", "1")
	endings := []Ending{updating("score", 1), updating("score", 200)}
	for i, task := range tasks {
		endings[i].ID, endings[i].Row = task.ID, task.Row
	}
	_, err := c.table.End(s.Context(), c.run, endings)
	wantError(t, err, "crash")
	s.want("select state, score from job order by id", "2,NULL 2,NULL")
	s.want("select count(*) from "+listTable, "0")

	s.exec("drop trigger trip")
	s.start(weekly).open().finish("1 2", outcomes{"1": endings[0], "2": endings[1]})
	s.wantStates("1 -1")
	s.wantRecords("1,2,2,1,1")
}

func TestANewBatchOpensThoughClearingARemarkRollsBack(t *testing.T) {
	s := newSite(t, "sqlite:tasks.db")
	s.jobs(0, 0)
	s.start(weekly).open().finish("1 2", outcomes{"1": outage})
	s.rollBackWhen("new.state = 0 and new.remark is not old.remark")
	s.now = s.now.Add(7 * day)
	s.start(weekly).open().finish("1 2", nil)
	s.wantRecords("1,2,2,1,1 2,2,2,0,1")
}
