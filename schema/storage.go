package schema

import "time"

// Sink is a file, a table or a program that items are written to.
type Sink struct {
	Pos Pos
	// A file to write, or an `s3://bucket/key`. Its extension gives the format: `.jsonl`, `.csv` or `.tsv`, which `.gz` or `.zst` may follow, or `.json`, `.parquet` or `.xlsx`.
	File Template `key:"file" one:"place" required:"true" example:"books.csv"`
	// A table to write. A missing one is created. In PostgreSQL, it may be `schema.table`.
	Table Text `key:"table" one:"place" required:"true" example:"book"`
	// A program and its arguments. It is run for each group of items, reads them as JSON Lines, and exits with 0 once it has stored them.
	Run []Template `key:"run" is:"argv" one:"place" required:"true" example:"[./load.sh, books]"`
	// The names of the items to write here. Needed if the spec has several.
	Items []Text `key:"items" example:"book"`
	// The database that holds the table.
	Database Setting `key:"database" implied:"the spec's database" needs:"table" example:"sqlite:books.db"`
	// Which columns are updated when a row with the same key exists. With `[]`, that row is left alone.
	Overwrite *[]Text `key:"overwrite" default:"all" needs:"table" example:"[price, stock]"` // nil for all
	// Add a column to the table for each field that has none, instead of refusing to start.
	AddColumns bool `key:"add_columns" needs:"table" example:"true"`
	// Write only the items that are new, changed or gone, by their `key`, with `_change` and `_before`. A list names the fields to compare; `true` compares them all.
	Changes Changes `key:"changes" implied:"false" example:"[price, stock]"`
	// Add to the file of the last run, instead of moving it to `NAME.prev`.
	Append *bool `key:"append" implied:"true with a task table or lasting dedup" needs:"file" example:"true"`
}

// Tasks is the user's table of work.
type Tasks struct {
	Pos Pos
	// The table, in `database`. Its columns are read as `task.<column>`.
	Table Text `key:"table" required:"true" example:"book_task"`
	// The column that identifies a row.
	ID string `key:"id" default:"id" example:"isbn"`
	// The column that tracks a row: it waits at 0, is being crawled at 2, and ends at 1, or at -1 if it fails.
	State string `key:"state" default:"state" example:"crawl_state"`
	// An SQL condition. Only the rows that meet it are crawled.
	Where Template `key:"where" example:"language = 'en'"`
	// An SQL ORDER BY list: the order in which rows are queued.
	OrderBy Text `key:"order_by" example:"sales desc"`
	// A statement that adds rows. It runs whenever a coordinator starts, and when a batch opens, before the states are reset.
	Add Template `key:"add" example:"insert ignore into book_task (id) select id from new_book"`
	// Columns to write when a task is done.
	OnDone Map[Node] `key:"on_done" example:"{seen_at: '${{ now() }}'}"`
	// Columns to write when a task has failed.
	OnFailed Map[Node] `key:"on_failed" example:"{note: '${{ error }}'}"`
	// Crawl all the rows again at intervals, or by the `schedule`. Without it, a run crawls the rows in states 0 and 2, once.
	Batch *Batch `key:"batch" example:"{every: 1d}"`
}

// Batch repeats the crawl of the task table at intervals.
type Batch struct {
	Pos Pos
	// The time from the date of one batch until the next is due. Needed unless the spec has a `schedule`.
	Every time.Duration `key:"every" min:"1m" example:"7d"`
	// The table of batch records, which is created if it is missing.
	Table string `key:"table" implied:"<name>_batch_record" example:"book_batches"`
	// Set done rows back to 0 when a batch opens. If false, done rows stay done.
	Reset bool `key:"reset" default:"true" example:"false"`
	// The IANA zone of batch dates.
	Zone Text `key:"zone" implied:"the schedule's zone, else the database's" example:"Asia/Shanghai"`
	// Other crawls that add rows to this task table. The batch stays open while any of them is unfinished, has not passed, or has a new batch due.
	FinishAfter []Upstream `key:"finish_after" example:"[{batch_table: catalog_batch_record}]"`
}

// Upstream is another crawl that a batch waits for.
type Upstream struct {
	Pos Pos
	// The other crawl's table of batch records.
	BatchTable string `key:"batch_table" one:"crawl" required:"true" example:"catalog_batch_record"`
	// The other crawl's `queue.key`, or feapder's `redis_key`.
	RedisKey string `key:"redis_key" one:"crawl" required:"true" example:"crawlrun:catalog"`
}
