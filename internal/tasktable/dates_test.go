package tasktable

import (
	"testing"
	"time"

	"crawlrun/internal/schedule"
	"crawlrun/internal/sqldb"
)

const inBerlin = "2006-01-02 15:04 MST"

var berlin, _ = time.LoadLocation("Europe/Berlin")

// startAt starts a coordinator whose batches go by a schedule in Berlin.
func (s *site) startAt(cron, now string) *coordinator {
	s.Helper()
	times, err := schedule.Parse(cron, berlin)
	s.must(err)
	s.now, err = time.ParseInLocation(inBerlin, now, berlin)
	s.must(err)
	c := s.start(weekly)
	c.table.Batches.plan.times, c.table.progress.zone = times, sqldb.ZoneOf(berlin)
	return c
}

func TestScheduledBatches(t *testing.T) {
	for _, dateType := range []string{"date", "datetime"} {
		onEach(t, func(s *site) {
			s.jobs(0)
			s.feapderRecords("shop_batch_record", dateType)
			for _, step := range []struct {
				why, cron, now string
				opens          bool
				date, deadline string
			}{
				{"the first", "30 2 * * *", "2026-03-23 14:00 CET", true, "2026-03-23 02:30 CET", "2026-03-24 02:30 CET"},
				{"too early", "30 2 * * *", "2026-03-24 02:29 CET", false, "2026-03-23 02:30 CET", "2026-03-24 02:30 CET"},
				{"late", "30 2 * * *", "2026-03-24 23:00 CET", true, "2026-03-24 02:30 CET", "2026-03-25 02:30 CET"},
				{"four missed times", "30 2 * * *", "2026-03-28 09:00 CET", true, "2026-03-28 02:30 CET", "2026-03-29 03:00 CEST"},
				{"make one batch", "30 2 * * *", "2026-03-28 09:01 CET", false, "2026-03-28 02:30 CET", "2026-03-29 03:00 CEST"},
				{"a skipped time", "30 2 * * *", "2026-03-29 03:00 CEST", true, "2026-03-29 03:00 CEST", "2026-03-30 02:30 CEST"},
				{"a repeated time", "30 2 * * *", "2026-10-25 02:30 CEST", true, "2026-10-25 02:30 CEST", "2026-10-26 02:30 CET"},
				{"comes once", "30 2 * * *", "2026-10-25 02:31 CET", false, "2026-10-25 02:30 CEST", "2026-10-26 02:30 CET"},
				{"late again", "30 2 * * *", "2026-10-26 10:00 CET", true, "2026-10-26 02:30 CET", "2026-10-27 02:30 CET"},
				{"a new schedule", "30 2,6 * * *", "2026-10-26 11:00 CET", false, "", "2026-10-27 02:30 CET"},
			} {
				c := s.startAt(step.cron, step.now)
				if due := c.next(); due.Work != step.opens {
					s.Fatalf("%s: %+v", step.why, due)
				} else if due.Work {
					c.open().finish("1", nil)
				}
				b := s.startAt(step.cron, step.now).next().Batch
				if step.date != "" && b.Date.Format(inBerlin) != step.date || b.Deadline.Format(inBerlin) != step.deadline {
					s.Errorf("%s: %+v", step.why, b)
				}
			}
		})
	}
}
