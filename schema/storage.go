package schema

import "time"

// Sink is a file or a table that items are written to.
type Sink struct {
	Pos      Pos
	File     Template `key:"file"`
	Table    Text     `key:"table"`
	Items    []Text   `key:"items"`
	Database Setting  `key:"database"`
	// Overwrite is nil when left out, which means every column.
	Overwrite *[]Text `key:"overwrite"`
	Append    *bool   `key:"append"`
}

// Tasks is the user's table of work.
type Tasks struct {
	Pos      Pos
	Table    Text      `key:"table"`
	ID       string    `key:"id" default:"id"`
	State    string    `key:"state" default:"state"`
	Where    Template  `key:"where"`
	OrderBy  Text      `key:"order_by"`
	Add      Template  `key:"add"`
	OnDone   Map[Node] `key:"on_done"`
	OnFailed Map[Node] `key:"on_failed"`
	Batch    *Batch    `key:"batch"`
}

// Batch makes the task table's work come round again.
type Batch struct {
	Pos         Pos
	Every       time.Duration `key:"every"`
	Table       string        `key:"table"`
	Reset       bool          `key:"reset" default:"true"`
	Zone        Text          `key:"zone"`
	FinishAfter []Upstream    `key:"finish_after"`
}

// Upstream is another crawl that a batch waits for.
type Upstream struct {
	Pos        Pos
	BatchTable string `key:"batch_table"`
	RedisKey   string `key:"redis_key"`
}
