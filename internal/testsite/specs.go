package testsite

import _ "embed" // for the specs

// Specs that crawl the site. Each takes its address as the var "base", and
// emits the item "book" with no key, so that a repeated row shows.
var (
	// ShelvesSpec follows the shelves to each book. It has no sinks, and gives the answers.
	//
	//go:embed specs/shelves.yaml
	ShelvesSpec string

	// APISpec pages through the API. It has no sinks, and gives the answers.
	//
	//go:embed specs/api.yaml
	APISpec string

	// BatchSpec is a weekly batch from the table of TaskTable into the table "book".
	//
	//go:embed specs/batch.yaml
	BatchSpec string
)

// TaskTable creates BatchSpec's task table, in any dialect. A row's id is a book's.
const TaskTable = "create table book_task (id integer primary key, state integer default 0, note varchar(255))"
