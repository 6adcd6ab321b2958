// Package schema declares the spec language and loads specs.
//
// Each key is declared once, as a struct field with tags. The loader, the JSON
// Schema and the reference all derive from those declarations. A loaded Spec
// has its defaults filled in and its settings worked out. Expressions,
// templates and selectors stay as positioned text for their users to compile.
package schema

import (
	"time"

	"crawlrun/internal/eval"
)

// Spec is one crawl.
type Spec struct {
	Pos Pos
	// Path is the file as it was named, and Dir its folder, made absolute.
	Path, Dir string
	// Globals holds vars, with overrides applied, and the environment.
	Globals *eval.Globals
	// Hash covers the merged spec and its vars, but no comment, layout or
	// position. Definition covers only start, vars and tasks.
	Hash, Definition string

	Name     string      `key:"name"`
	Extends  []Text      `key:"extends"`
	Vars     Map[Node]   `key:"vars"`
	Database Setting     `key:"database"`
	Queue    Queue       `key:"queue"`
	Tasks    *Tasks      `key:"tasks"`
	Start    []Start     `key:"start"`
	HTTP     HTTP        `key:"http"`
	Retry    Retry       `key:"retry"`
	Rules    []Rule      `key:"rules"`
	Dedup    Dedup       `key:"dedup"`
	Parsers  Map[Parser] `key:"parsers"`
	Sinks    []Sink      `key:"sinks"`
	Checks   []Expr      `key:"checks"`
	Hooks    Hooks       `key:"hooks"`
	Alerts   *Alerts     `key:"alerts"`
	Login    *Login      `key:"login"`
	Tests    []Test      `key:"tests"`
}

// Queue says where pending work is kept and how it is handed out.
type Queue struct {
	Redis       Setting       `key:"redis"`
	Key         string        `key:"key"`
	Lease       time.Duration `key:"lease" default:"30s"`
	RefillBelow int           `key:"refill_below" default:"10000"`
	Refill      int           `key:"refill" default:"10000"`
	Prefetch    int           `key:"prefetch" default:"0"`
	MinInterval time.Duration `key:"min_interval"`
	RetryFailed bool          `key:"retry_failed" default:"false"`
}

// HTTP holds what applies to every request.
type HTTP struct {
	Pos         Pos
	Concurrency int           `key:"concurrency" default:"64"`
	PerHost     int           `key:"per_host" default:"8"`
	Rate        Rate          `key:"rate"`
	Delay       Span          `key:"delay"`
	Timeout     time.Duration `key:"timeout" default:"30s"`
	MaxBody     Size          `key:"max_body" default:"32MB"`
	MaxDepth    *int          `key:"max_depth"`
	MaxOutage   time.Duration `key:"max_outage" default:"10m"`
	Headers     Map[Template] `key:"headers"`
	Cookies     Map[Template] `key:"cookies"`
	UserAgent   []Setting     `key:"user_agent"`
	Proxy       *Proxy        `key:"proxy"`
	Robots      bool          `key:"robots" default:"true"`
	Allow       []string      `key:"allow"`
	Encoding    Text          `key:"encoding"`
	Cache       Setting       `key:"cache"`
	CAFile      Setting       `key:"ca_file"`
	Browser     Browser       `key:"browser"`
}

// Proxy is written as one URL, a list of them, or a map.
type Proxy struct {
	Pos      Pos
	URLs     []Setting     `key:"urls"`
	Provider Setting       `key:"provider"`
	Refresh  time.Duration `key:"refresh" default:"5m"`
	Scheme   string        `key:"scheme" default:"http"`
	Username Setting       `key:"username"`
	Password Setting       `key:"password"`
}

// Browser sets up the Chromium that render uses.
type Browser struct {
	Path Setting `key:"path"`
	Tabs int     `key:"tabs" default:"4"`
}

// Retry says how often a request is tried again, and how long it waits.
type Retry struct {
	Retries    int           `key:"retries" default:"5"`
	Backoff    time.Duration `key:"backoff" default:"500ms"`
	MaxBackoff time.Duration `key:"max_backoff" default:"1m"`
}

// Dedup says for how long requests and items count as seen.
type Dedup struct {
	Requests   Scope  `key:"requests" default:"run"`
	Items      Scope  `key:"items" default:"none"`
	ItemFields []Text `key:"item_fields"`
}

// Test is a saved response and what a parser must make of it.
type Test struct {
	Pos    Pos
	Name   Text      `key:"name"`
	Parser Text      `key:"parser"`
	URL    Template  `key:"url"`
	Task   Map[Node] `key:"task"`
	Parent Map[Node] `key:"parent"`
	File   Text      `key:"file"`
	Expect Text      `key:"expect"`
}
