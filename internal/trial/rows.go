package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"crawlrun/internal/seed"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/web"
)

// maxRows bounds the search for a row that a start entry takes.
const maxRows = 10_000

// TaskRow reads one row of the task table.
func (t *Trial) TaskRow(ctx context.Context, id string) (map[string]any, error) {
	rows, err := t.taskRows(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fmt.Errorf("the task table %s has no row whose %s is %q", t.Spec.Tasks.Table.Value, t.Spec.Tasks.ID, id)
	}
	return rows[0], nil
}

func (t *Trial) taskRows(ctx context.Context, id string) ([]map[string]any, error) {
	db, err := t.database(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return t.Tasks.Peek(ctx, db, t.run, id, maxRows)
}

func (t *Trial) database(ctx context.Context) (*sqldb.DB, error) {
	setting := t.Spec.Database
	if !setting.IsSet() {
		return nil, errors.New("the rows are in a database: set `database` in the spec, or pass --database")
	}
	url, err := setting.Get()
	if err != nil {
		return nil, err
	}
	return sqldb.Open(ctx, url, t.Spec.DirOf(setting.Pos), sqldb.Options{Existing: true, OnlyReads: true})
}

// firstTask gives the first row of the first start entry for a parser, else of
// the first entry of all. It is nil if that entry has no rows.
func (f *Fetcher) firstTask(ctx context.Context, parser string, stdin io.Reader) (map[string]any, error) {
	t := f.trial
	entry := max(0, t.entryFor(parser))
	switch src := t.Spec.Start[entry]; {
	case t.Sources.FromTasks(entry):
		return t.firstOfTable(ctx, entry)
	case src.Redis.IsSet():
		return nil, errors.New("reading a row from Redis would take it from the crawl")
	case !src.HasSource():
		return nil, nil
	}
	var db *sqldb.DB
	row, err := t.firstRow(ctx, entry, seed.Options{
		Stdin: stdin,
		DB: func(ctx context.Context) (_ *sqldb.DB, err error) {
			if db == nil {
				db, err = t.database(ctx)
			}
			return db, err
		},
		Fetch: func(ctx context.Context, url string) (*web.Response, error) {
			req, err := t.Starts.Sitemap(entry, url)
			if err != nil {
				return nil, err
			}
			return f.Get(ctx, req)
		},
	})
	if db != nil {
		_ = db.Close() // it was only read
	}
	return row, err
}

func (t *Trial) firstOfTable(ctx context.Context, entry int) (map[string]any, error) {
	rows, err := t.taskRows(ctx, "")
	for _, row := range rows {
		requests, unusable := t.Starts.Requests(entry, row, t.run)
		if len(requests) > 0 {
			return row, nil
		}
		err = cmp.Or(err, unusable)
	}
	return nil, cmp.Or(err, t.noRow(entry))
}

// firstRow gives the first usable row of an entry's source that its `when` takes.
func (t *Trial) firstRow(ctx context.Context, entry int, opts seed.Options) (map[string]any, error) {
	opts.Run, opts.Columns = t.run, t.ColumnsOf(entry)
	source, err := t.Sources.Open(ctx, entry, nil, opts)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	var unusable error
	for range maxRows {
		batch, err := source.Next(ctx, 1)
		if err != nil {
			return nil, err
		}
		for _, row := range batch.Rows {
			if row.Err != nil {
				unusable = cmp.Or(unusable, fmt.Errorf("%s: %w", row.Where, row.Err))
				continue
			}
			requests, err := t.Starts.Requests(entry, row.Values, t.run)
			if len(requests) > 0 {
				return row.Values, nil
			}
			unusable = cmp.Or(unusable, err)
		}
		if batch.State != seed.More {
			break
		}
	}
	return nil, cmp.Or(unusable, t.noRow(entry))
}

func (t *Trial) noRow(entry int) error {
	return fmt.Errorf("the start entry at %s has no row to take", t.Spec.Start[entry].Pos)
}
