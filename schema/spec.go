// Package schema declares the spec language and loads specs.
//
// Each key is declared once, as a struct field: its comment is its description
// for users, and its tags (see key) hold the rest. The loader, the JSON Schema
// and the reference all derive from those declarations. A loaded Spec has its
// defaults filled in and its settings evaluated. Expressions, templates and selectors
// stay as text with a position, for the packages that use them to compile.
package schema

import (
	"time"

	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
)

// Spec is one crawl.
type Spec struct {
	Pos Pos
	// Path is the file as it was named, and Dir its folder, made absolute.
	Path, Dir string
	// Globals holds vars, with overrides applied, and the environment.
	Globals *eval.Globals
	// Hash covers the merged spec and its vars, but no comment, layout,
	// position or value from env. Definition covers only start, vars and tasks.
	Hash, Definition string
	// Outline covers where rows come from and where they go, as the files have it, whatever --var says.
	Outline string
	// Fields covers what parsers make rows of: their items and page.
	Fields string

	dirs map[string]string

	// The name of the crawl. Its state file, Redis keys and batch table are named after it, so no two specs that share a server may have the same.
	Name string `key:"name" implied:"the file's stem" example:"books"`
	// Specs to inherit from. Later ones override earlier ones, and this one overrides them all. Maps merge, and lists replace.
	// If one of them has a `name`, this spec must state its own.
	Extends []Text `key:"extends" is:"literal" example:"base.yaml"`
	// Values to read as `vars.<name>`. `--var name=value` overrides one and keeps its type.
	// A var may read the vars above it, but not `env`.
	Vars Map[Node] `key:"vars" example:"{site: 'https://books.example', pages: 50}"`
	// The database of the task table, start queries, table sinks and hooks:
	// `postgres://user:password@host/name`, `mysql://user:password@host/name` or `sqlite:path`.
	Database Setting `key:"database" example:"${{ env.BOOKS_DB }}"`
	// Where pending work is kept, and how it is handed out.
	Queue Queue `key:"queue" example:"{redis: '${{ env.BOOKS_REDIS }}'}"`
	// When to crawl. A run is due if there has been none, or if a scheduled time has come since the last began. With `tasks.batch`, it stands in place of `every`.
	Schedule *Schedule `key:"schedule" example:"{cron: '0 3 * * 1-5', zone: Europe/Berlin}"`
	// A table of your own whose rows are the work to do.
	Tasks *Tasks `key:"tasks" example:"{table: book_task}"`
	// The first requests. An entry with a source of rows, such as `file` or `sql`, makes one request for each row.
	Start []Start `key:"start" required:"true" example:"[{url: 'https://books.example/'}]"`
	// Settings for every request: limits, headers, proxies and so on.
	HTTP HTTP `key:"http" example:"{rate: 5/s}"`
	// How often a request is tried again, and how long it waits.
	Retry Retry `key:"retry" example:"{retries: 3}"`
	// What to do with a response. The first rule that matches wins. If none does, the status decides: 2xx is parsed,
	// 408, 429, 5xx and no answer at all are retried, and the rest fail.
	Rules []Rule `key:"rules" example:"[{when: status == 404, then: skip}]"`
	// For how long duplicate requests and items are dropped.
	Dedup Dedup `key:"dedup" example:"{items: 30d}"`
	// What to take from each kind of page, by a name of your choice.
	Parsers Map[Parser] `key:"parsers" required:"true" example:"{book: {items: {book: {fields: {title: h1}}}}}"`
	// The files and tables that items are written to.
	Sinks []Sink `key:"sinks" implied:"JSON Lines on standard output" example:"[{file: books.csv}]"`
	// Conditions on the finished run. They read `items`, `fill`, `changes`, `pages` and `failed`, and the same figures of an earlier run under `previous`.
	// If one is false, the run has not passed, and exits with 3. Built-in checks run beside them. One that reads `failed` sets how many failures a run may have and still pass.
	Checks []Expr `key:"checks" example:"[items.book >= 500, fill.book.price > 0.9]"`
	// Statements and programs that the coordinator runs once for each run or batch.
	Hooks Hooks `key:"hooks" example:"{end: [{run: [./publish.sh]}]}"`
	// Whom to tell when something goes wrong.
	Alerts *Alerts `key:"alerts" example:"{to: [{slack: '${{ env.SLACK_URL }}'}]}"`
	// The requests that open a session. Workers share the session, which is opened before the crawl and renewed by `then: login`.
	Login *Login `key:"login" example:"{steps: [{url: 'https://books.example/login', form: {token: '${{ env.TOKEN }}'}}]}"`
	// Saved responses and their expected results, for `crawlrun test`.
	Tests []Test `key:"tests" example:"[{name: one book, parser: book, url: 'https://books.example/1', file: tests/book.html, expect: tests/book.json}]"`
}

// Queue says where pending work is kept and how it is handed out.
type Queue struct {
	// The URL of the Redis that a fleet shares.
	Redis Setting `key:"redis" implied:"an embedded store" example:"redis://localhost:6379/0"`
	// The prefix of this crawl's keys in Redis. On Redis Cluster it needs a hash tag.
	Key string `key:"key" implied:"crawlrun:<name>" example:"crawl:books"`
	// How long after a worker stops responding its requests go to other workers.
	Lease time.Duration `key:"lease" default:"30s" min:"1ms" example:"1m"`
	// The coordinator adds start rows when the queue holds fewer requests than this.
	RefillBelow int `key:"refill_below" default:"10000" min:"1" example:"2000"`
	// The most start rows that are added at a time.
	Refill int `key:"refill" default:"10000" min:"1" example:"5000"`
	// How many requests a worker claims beyond those that it is fetching.
	Prefetch int `key:"prefetch" default:"0" example:"16"`
	// The least time from the end of one run to the start of the next. A run that is too early says so and exits with 0. With `schedule`, a run waits for both. It has no effect with `tasks`.
	MinInterval time.Duration `key:"min_interval" example:"1d"`
	// Queue the failed requests again when a run starts.
	RetryFailed bool `key:"retry_failed" default:"false" example:"true"`
}

// Dedup says for how long requests and items count as seen.
type Dedup struct {
	// For how long a request is not made again. Start requests are exempt, and a `next` page is never skipped because an earlier run fetched it.
	Requests Scope `key:"requests" default:"run" example:"7d"`
	// For how long an equal item is not stored again. Beyond a run, an item with a `key` is compared with the last one under that key.
	Items Scope `key:"items" default:"none" example:"forever"`
	// The fields by which items are compared.
	ItemFields []Text `key:"item_fields" implied:"all stored fields" example:"[isbn, price]"`
}

// Test is a saved response and the result that a parser must give for it.
type Test struct {
	Pos Pos
	// What the test is called in reports.
	Name Text `key:"name" implied:"the stem of file, else the parser's name" example:"a book that is sold out"`
	// The parser to run.
	Parser Text `key:"parser" implied:"the first parser" example:"book"`
	// The address of the page, which `--record` fetches and links resolve against.
	URL Template `key:"url" implied:"the start request's" example:"https://books.example/1"`
	// What the parser reads as `task`, and what the start request is made from.
	Task Map[Node] `key:"task" example:"{id: 1}"`
	// What the parser reads as `parent`.
	Parent Map[Node] `key:"parent" example:"{genre: poetry}"`
	// The saved response: what `--record` wrote, or a page saved by hand.
	File Text `key:"file" implied:"tests/<spec>/<test>.html, .json or .xml" example:"tests/book.html"`
	// What the page must give, as JSON: its verdict, items, links and updates. `--update` writes it.
	Expect Text `key:"expect" implied:"tests/<spec>/<test>.expect.json" example:"tests/book.json"`
}

// Secrets is what must be kept out of this spec's messages and stored data.
func (s *Spec) Secrets() *secret.Set { return &s.Globals.Secrets }
