package sinks

import (
	"context"
	"fmt"
	"maps"

	"crawlrun/internal/export"
	"crawlrun/internal/value"
)

// sheetLimits keeps out of a workbook's spool what Excel cannot hold, so that
// the user hears of it at once, and the spool can always be converted.
type sheetLimits struct {
	route Route
	// rows counts the spool's items by name. It is nil until they have been counted.
	rows map[string]int
}

// admit gives the entries less the items that it rejects. It fails if they would overfill a sheet.
func (l *sheetLimits) admit(ctx context.Context, spool *fileSink, entries []Entry) (admitted []Entry, rejected []Rejection, _ error) {
	if l.rows == nil || spool.failed {
		if err := l.count(ctx, spool); err != nil {
			return nil, nil, err
		}
	}
	for i, e := range entries {
		kept := Entry{ID: e.ID, Only: e.Only, Task: e.Task, Take: e.Take}
		for j, item := range e.Items {
			if !l.route.Takes(e, item) {
				continue
			}
			if r := (Format{conversion: toWorkbook}).Reject(l.route, item); r != nil {
				r.Entry, r.Item = i, j
				rejected = append(rejected, *r)
				continue
			}
			if kept.Items = append(kept.Items, item); len(e.Remembered) > 0 {
				kept.Remembered = append(kept.Remembered, e.Remembered[j])
			}
		}
		admitted = append(admitted, kept)
	}
	rows := maps.Clone(l.rows)
	for _, e := range spool.state.unwritten(l.route, admitted) {
		for _, item := range e.Items {
			if rows[item.Name]++; rows[item.Name] > export.SheetRows {
				return nil, nil, fmt.Errorf("a sheet in Excel holds %d rows, and there are more %q items than that; "+
					"write a .parquet or .csv file instead, and start over with --fresh", export.SheetRows, item.Name)
			}
		}
	}
	l.rows = rows
	return admitted, rejected, nil
}

func (l *sheetLimits) count(ctx context.Context, spool *fileSink) error {
	l.rows = nil
	err := spool.reloadIfFailed(ctx)
	if err == nil && spool.out == nil {
		err = spool.begin()
	}
	if spool.failed = err != nil; spool.failed {
		return err
	}
	rows := map[string]int{}
	if err := spool.rows().items(func(item value.Item, _ int) error { rows[item.Name]++; return nil }); err != nil {
		return err
	}
	l.rows = rows
	return nil
}
