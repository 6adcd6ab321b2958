package schema

import (
	"slices"
	"time"
)

// Parser says what to take from one kind of page.
type Parser struct {
	Pos Pos
	// Fields that are read once from the whole page, and known as `page.<name>`.
	Page Map[Field] `key:"page" example:"{last: {select: .pager .last, type: int}}"`
	// Rules to try before the spec's own.
	Rules []Rule `key:"rules" example:"[{when: exists('.blocked'), then: retry}]"`
	// The records to store, by a name of your choice.
	Items Map[Item] `key:"items" example:"{book: {each: .book, fields: {title: h2}}}"`
	// The requests to make from this page.
	Follow []Follow `key:"follow" example:"[{select: .book a, parse: book}]"`
	// How to reach the following page, which this parser reads too: by a link, or by altering the request just made.
	Next *Next `key:"next" example:"a.next"`
	// Columns to write to the task's row when the task ends. Every entry whose `when` is true is used; if two set one column, the later wins.
	Update []Update `key:"update" example:"[{when: exists('.gone'), set: {note: out of print}}]"`
	// A condition under which the page may have no items or links; without it, such a page fails. Paging also stops at a page where it is true, unless that has both rows and a next link.
	Empty Expr `key:"empty" example:"exists('.no-results')"`
	// Store the response unchanged in this file, on the worker's disk. A path with placeholders must begin with a fixed folder, and cannot lead out of it.
	Save Template `key:"save" example:"covers/${{ md5(url) }}.jpg"`
	// Retries for this parser's requests. Keys left out come from the spec's `retry`.
	Retry *Retry `key:"retry" example:"{retries: 10}"` // never nil once loaded
}

// Item is one kind of record.
type Item struct {
	Pos Pos
	// Make one item for each match. The fields' selectors then search only that match.
	Each Chain `key:"each" implied:"one item from the whole page" example:".book"`
	// Make each row of the match and the siblings after it, up to one that this selects or to the next match.
	Until Selector `key:"until" needs:"each" example:"h2"`
	// Make an item for every combination of these values, in each row. Read each by its bare name.
	For Map[Node] `key:"for" example:"{size: texts('.size')}"`
	// The most items to keep from one page. The rows after them are not read.
	Max int `key:"max" implied:"no limit" min:"1" needs:"each for" example:"10"`
	// Keep the item only if this holds.
	When Expr `key:"when" example:"item.price > 0"`
	// The values of the item, in order. Each may read those before it as `item.<name>`.
	Fields Map[Field] `key:"fields" required:"true" example:"{title: h2, price: {select: .price, type: decimal}}"`
	// The fields that identify an item. They are required, and a table upserts by them.
	Key []Text `key:"key" example:"isbn"`
	// The requests to make for each item. They can read `item`.
	Follow []Follow `key:"follow" example:"[{select: a.author, parse: author}]"`
}

// Field is one value. A plain string or list is its select.
type Field struct {
	Pos Pos
	// The selector that finds the value. The first match is used.
	Select Chain `key:"select" short:"true" example:".price"`
	// Take each match together with the siblings after it, up to one that this selects or to the next match.
	Until Selector `key:"until" example:"h2"`
	// Selectors of nodes to leave out of what `select` matched. Other fields still see them.
	Remove []Selector `key:"remove" example:"[.advert, sup]"`
	// Give a list of every match, with `regex`, `expr` and `type` applied to each.
	All bool `key:"all" default:"false" example:"true"`
	// Keep what the first group of this regular expression captures, or all that it matches if it has none. Text that does not fit counts as missing.
	Regex Text `key:"regex" is:"regex" example:"(\\d+) pages"`
	// An expression that computes the field. With `select`, it reads the match as `value`, and is skipped if nothing matched.
	Expr Expr `key:"expr" example:"lower(value)"`
	// What to convert the value to. A `duration` is a number of seconds. If left out, the value is stored as it was found.
	Type Type `key:"type" enum:"string int float decimal bool date datetime duration url json" example:"decimal"`
	// How dates are written: strftime layouts, `loose` (the one date in a text), `unix`, `unix_ms` or `relative`. For a duration, what bare digits count: `%M:%S`, `%H:%M`, `%H`, `%M` or `%S`.
	Format []Text `key:"format" implied:"whatever can be read in only one way" example:"'%d.%m.%Y'"`
	// The IANA time zone to assume for a time that is written without one.
	// With no `zone`, such a time counts as UTC, but a table gets it as it is written.
	Zone Text `key:"zone" implied:"UTC" example:"Europe/Berlin"`
	// How numbers and dates are written: `de` reads `1.299,00` and `3. März 2026`, `zh` reads `1.2万`, and `en-GB` reads `03/04/2026` as 3 April.
	Locale Text `key:"locale" implied:"English, refusing what other locales read differently" example:"de"`
	// A selector or a field to try if this one is missing. It has this field's `type`, `all` and `fields`, but its own `regex` and `expr`.
	Else *Field `key:"else" example:".old-price"`
	// The value to use if the field is missing. A field with no `default` fails a built-in check if no row has it; `default: null` says that it may be absent.
	Default *Node `key:"default" implied:"null" example:"0"`
	// Fail the page if the value is missing.
	Required bool `key:"required" default:"false" example:"true"`
	// Whether text that does not convert fails the page, or counts as missing.
	Invalid string `key:"invalid" default:"fail" enum:"fail missing" example:"missing"`
	// Make an object of these fields, read from the selected node; with `all`, a list of objects.
	Fields Map[Field] `key:"fields" example:"{name: .name, born: {select: .born, type: int}}"`
	// Let later fields read the value, but do not store it.
	Hidden bool `key:"hidden" default:"false" example:"true"`
}

// Type is what a field is converted to. The empty Type converts nothing.
type Type string

// The types of a field.
const (
	String   Type = "string"
	Int      Type = "int"
	Float    Type = "float"
	Decimal  Type = "decimal"
	Bool     Type = "bool"
	Date     Type = "date"
	Datetime Type = "datetime"
	Duration Type = "duration"
	URL      Type = "url"
	JSON     Type = "json"
)

// Rule decides what becomes of a response.
type Rule struct {
	Pos Pos
	// The responses that the rule is for. With no response, `status` is 0.
	When Expr `key:"when" required:"true" example:"status == 404"`
	// What to do: read the page even on an error status (`accept`), fetch it again (`retry`), drop it quietly (`skip`),
	// record a failure (`fail`), halt the run and keep its queue (`stop`), or sign in anew and fetch it again (`login`).
	Then Action `key:"then" required:"true" enum:"accept retry skip fail stop login" example:"skip"`
	// How long to wait before the retry.
	Wait time.Duration `key:"wait" implied:"the backoff" example:"30s"`
	// With `fail`: do not try the task again in later batches.
	Permanent bool `key:"permanent" default:"false" example:"true"`
	// The text to show in logs and in `crawlrun failed`, and to give as `error`.
	Reason Template `key:"reason" example:"out of print"`
}

// Action is what a rule does.
type Action string

// The actions of a rule.
const (
	ThenAccept Action = "accept"
	ThenRetry  Action = "retry"
	ThenSkip   Action = "skip"
	ThenFail   Action = "fail"
	ThenStop   Action = "stop"
	ThenLogin  Action = "login"
)

// Update is values for the row of a finished task.
type Update struct {
	Pos Pos
	// Write the columns only if this holds.
	When Expr `key:"when" example:"exists('.gone')"`
	// The columns and their values. The state may be set, to anything but 0 and 2.
	Set Map[Node] `key:"set" required:"true" example:"{note: out of print}"`
}

// Follows lists the follows of every parser, with those of its items.
func (s *Spec) Follows() (follows []Follow) {
	for _, p := range s.Parsers {
		follows = append(follows, p.Value.Follow...)
		for _, item := range p.Value.Items {
			follows = append(follows, item.Value.Follow...)
		}
	}
	return follows
}

// RemembersRequests reports whether some request has lasting dedup.
func (s *Spec) RemembersRequests() bool {
	scopes := []*Scope{&s.Dedup.Requests}
	for _, start := range s.Start {
		scopes = append(scopes, start.Dedup)
	}
	for _, follow := range s.Follows() {
		scopes = append(scopes, follow.Dedup)
	}
	return slices.ContainsFunc(scopes, func(scope *Scope) bool { return scope != nil && scope.Kind == ScopeLasting })
}

// PagesUntilSeen reports whether some `next` has `until_seen`.
func (s *Spec) PagesUntilSeen() bool {
	for _, p := range s.Parsers {
		if p.Value.Next != nil && p.Value.Next.UntilSeen {
			return true
		}
	}
	return false
}
