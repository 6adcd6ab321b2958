package schema

import (
	"cmp"
	"time"

	"crawlrun/internal/convert"
	"crawlrun/internal/schedule"
)

// Schedule is the times at which a run is due.
type Schedule struct {
	Pos Pos
	// Times is nil only if the schedule has a mistake.
	Times *schedule.Times

	// Minute, hour, day of the month, month and day of the week, as in a crontab; or `@hourly`, `@daily`, `@weekly`, `@monthly` or `@yearly`.
	Cron Text `key:"cron" short:"true" required:"true" example:"0 3 * * 1-5"`
	// The IANA zone whose clocks `cron` goes by. It is never the machine's own, so every machine of a fleet agrees.
	Zone Text `key:"zone" implied:"tasks.batch.zone, else UTC" example:"Europe/Berlin"`
}

// Times gives those of the spec's schedule, or nil if it has none.
func (s *Spec) Times() *schedule.Times {
	if s.Schedule == nil {
		return nil
	}
	return s.Schedule.Times
}

// loadSchedule reads the schedule, and checks that batches have no other clock to go by.
func (l *loader) loadSchedule() {
	s, batch := l.spec.Schedule, new(Batch)
	if tasks := l.spec.Tasks; tasks != nil && tasks.Batch != nil {
		batch = tasks.Batch
	}
	if s == nil || !s.Cron.IsSet() {
		return
	}
	if batch.Every != 0 {
		l.errorf(batch.Pos, `"schedule" says when a batch is due, in place of "every"; remove one of them (a batch with no other key is written batch: {})`)
	}
	if s.Zone.IsSet() && batch.Zone.IsSet() && s.Zone.Value != batch.Zone.Value {
		l.errorf(batch.Zone.Pos, "batches are dated by the schedule, whose zone is %s; remove this one", s.Zone.Value)
	}
	zone := time.UTC
	if name := cmp.Or(s.Zone, batch.Zone); name.IsSet() {
		if named, err := convert.NewZone(name.Value); err != nil {
			l.errorf(name.Pos, "%v", err)
		} else {
			zone = named
		}
	}
	var err error
	if s.Times, err = schedule.Parse(s.Cron.Value, zone); err != nil {
		l.errorf(s.Cron.Pos, "%v", err)
	}
}
