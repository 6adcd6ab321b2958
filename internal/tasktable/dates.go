package tasktable

import "time"

// This file dates batches, by `every` or by the schedule. All its times are wall times: see record.

// opensAt gives the times of a batch that opens now. Under a schedule its date is the latest scheduled
// time, so that missed times make one batch, and a late batch does not move the next.
func (p *Plan) opensAt(now time.Time) record {
	if p.times == nil {
		every := p.tasks.Batch.Every
		return record{date: batchDate(now, every), opened: now, every: every}
	}
	date := p.times.LatestWall(now)
	return record{date: date, opened: now, every: p.times.NextWall(now).Sub(date)}
}

// dueAfter gives the time at which the batch after one is due. A schedule counts from when
// that batch began, since its date may come from another schedule, or from `every`.
func (p *Plan) dueAfter(last record) time.Time {
	if p.times == nil {
		return last.date.Add(p.tasks.Batch.Every)
	}
	return p.times.NextWall(last.began())
}

func (r record) began() time.Time {
	if r.opened.After(r.date) {
		return r.opened
	}
	return r.date
}

// withTimeOfDay restores the scheduled time of a batch whose table keeps only the day.
func (p *Plan) withTimeOfDay(r record) record {
	if p.times != nil && r.id != 0 {
		if date := p.times.LatestWall(r.began()); date.Truncate(day).Equal(r.date.Truncate(day)) {
			r.date = date
		}
	}
	return r
}

// batchDate gives the date of a batch that opens at a wall time, by `every`.
func batchDate(wall time.Time, every time.Duration) time.Time {
	switch {
	case every >= day:
		return wall.Truncate(day)
	case every >= time.Hour:
		return wall.Truncate(time.Hour)
	}
	return wall.Truncate(time.Minute)
}
