// Package seed reads the rows that a crawl starts from.
//
// Invariants:
//   - A source that is opened at a Batch's Position gives every row after that
//     Batch. It gives an earlier row again only with the RowKey that it had.
//   - Identical rows are separate rows, except under repeat.
//   - A source never drops a row silently: for what it cannot read, it returns
//     a Row with Err set, or an error.
//   - Memory does not grow with the number of rows.
package seed

import (
	"context"
	"io"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/dedup"
	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Source gives the rows of one start entry, to one goroutine. After an error
// it must be closed, and may be opened again at the last stored Position.
type Source interface {
	// Next gives up to limit rows, and may block. Rows that were taken from
	// Redis before a crash come back as one Batch, whatever the limit is now.
	Next(ctx context.Context, limit int) (Batch, error)
	// Queued says that the last Batch and its Position are in the store.
	Queued(ctx context.Context) error
	Close() error
}

// Batch is some rows, or none, and the position from which to resume after them.
type Batch struct {
	Rows     []Row
	Position []byte
	State    State
}

// State says what follows a Batch.
type State int

// The states of a source.
const (
	// More says that Next may be called at once.
	More State = iota
	// CaughtUp says that there is nothing more now, but that there may be later.
	CaughtUp
	Done
)

// Row is one start row, which the spec reads as task.
type Row struct {
	Values map[string]any
	// RowKey, if not zero, is the same whenever the source gives this row.
	RowKey dedup.Key
	// Where locates the row in messages, as in "seeds.csv:12".
	Where string
	// Err says why the row is unusable.
	Err error
}

// Options is what sources need from the run. Each kind of source uses only some of the fields.
type Options struct {
	Run   value.Run
	Stdin io.Reader
	// SpoolDir holds a query's rows while they are handed out.
	SpoolDir string
	// Columns are the task columns that the spec reads.
	Columns []schema.Text
	DB      func(ctx context.Context) (*sqldb.DB, error)
	Redis   func(ctx context.Context) (redis.UniversalClient, error)
	// Peek leaves in Redis the rows that are read from it.
	Peek bool
	// Fetch gets a sitemap, with retries. Its last answer may have any status.
	Fetch func(ctx context.Context, url string) (*web.Response, error)
}
