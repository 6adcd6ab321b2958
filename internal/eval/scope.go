package eval

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"crawlrun/internal/value"
)

// Scope holds the values behind the names, other than vars and env. What is
// left out reads as null, zero or empty.
type Scope struct {
	// Secrets, if set, collects the texts that are computed from env and from values that change.
	Secrets *[]string
	Run     value.Run
	// Now is what now() gives. If it is zero, the clock is read.
	Now                   time.Time
	Task, Parent, Session map[string]any
	// Page gives one of the parser's page fields, when it is first needed.
	Page         func(name string) (any, error)
	Item, Locals []value.Field
	Value        any

	URL, Error                     string
	Status, Attempt, Depth, PageNo int
	Headers                        http.Header
	// Body is called only if an expression reads it.
	Body func() (string, error)
	Doc  Document
	Row  Row

	// Query and Form are the entries of the request being made.
	Query, Form map[string]any

	captured []any
}

// Document answers selectors, on the current row or else the whole page.
type Document interface {
	Exists(selector string) (bool, error)
	// Text gives nil if nothing matches.
	Text(selector string) (any, error)
	Texts(selector string) ([]any, error)
	FormOf(selector string) (map[string]any, error)
}

// Row is the innermost of the rows that are being read one by one.
type Row interface {
	// RowNo counts from 1.
	RowNo() int
	// RowKey is the name of a JSON member, or nil.
	RowKey() any
}

var errNoPage = errors.New("there is no page to select from")

// getter reads one value from a scope.
type getter func(*Scope) (any, error)

// root is a name of the language.
type root struct {
	name Name
	kind kind
	get  func(*Scope) any
	// only says where the name can be used.
	only string
}

const withResponse = "where there is a response"

var roots = map[string]root{
	"vars":    {name: NameVars, only: "in settings, requests and parsers"},
	"env":     {name: NameEnv, only: "outside vars; write env.NAME where the value is used"},
	"body":    {name: NameBody, kind: kindText, only: withResponse},
	"page":    {name: NamePage, only: "in a parser that has page fields; a name from a start's `for` is task.page"},
	"headers": {name: NameHeaders, only: withResponse, get: func(s *Scope) any { return allHeaders(s.Headers) }},
	"task":    {name: NameTask, only: "in what descends from a start row", get: func(s *Scope) any { return s.Task }},
	"parent":  {name: NameParent, only: "in a parser that a follow with `with` leads to", get: func(s *Scope) any { return s.Parent }},
	"session": {name: NameSession, only: "in the requests and parsers of a spec that has a login", get: func(s *Scope) any { return s.Session }},
	"item":    {name: NameItem, only: "in an item's when, in a follow that is under the item, and in a field, which sees the fields above it", get: func(s *Scope) any { return value.Object(s.Item) }},
	"value":   {name: NameValue, only: "in the expr of a field that has a select", get: func(s *Scope) any { return s.Value }},
	"url":     {name: NameURL, kind: kindText, only: withResponse, get: func(s *Scope) any { return s.URL }},
	"error":   {name: NameError, kind: kindText, only: withResponse + ", and in on_failed", get: func(s *Scope) any { return s.Error }},
	"status":  {name: NameStatus, kind: kindNumber, only: withResponse, get: func(s *Scope) any { return s.Status }},
	"attempt": {name: NameAttempt, kind: kindNumber, only: withResponse, get: func(s *Scope) any { return s.Attempt }},
	"depth":   {name: NameDepth, kind: kindNumber, only: withResponse, get: func(s *Scope) any { return s.Depth }},
	"pageno":  {name: NamePageNo, kind: kindNumber, only: "in a parser", get: func(s *Scope) any { return s.PageNo }},
	"rowno":   {name: NameRowNo, kind: kindNumber, only: "in the rows of `each`, of an item's `for`, or of a field with `all`", get: func(s *Scope) any { return s.Row.RowNo() }},
	"rowkey":  {name: NameRowKey, only: "in rows that a JSONPath selects, as with `each: $.*`", get: func(s *Scope) any { return s.Row.RowKey() }},
	"request": {name: NameRequest, only: "in a request's query, form, json, body and headers", get: func(s *Scope) any {
		return map[string]any{"query": s.Query, "form": s.Form}
	}},
	"run": {name: NameRun, only: "during a run, not in a setting", get: func(s *Scope) any {
		run := value.Object{{Name: "id", Value: s.Run.ID}, {Name: "started", Value: s.Run.Started}}
		if s.Run.Passed != nil {
			run = append(run, value.Field{Name: "passed", Value: *s.Run.Passed})
		}
		return run
	}},
	"batch": {name: NameBatch, only: "during the run of a spec that has tasks.batch", get: func(s *Scope) any {
		return value.Object{{Name: "date", Value: s.Run.BatchDate}, {Name: "id", Value: s.Run.BatchID}}
	}},
}

// whole reads all that a name holds.
func (r root) whole(n *Names) getter {
	switch r.name {
	case NameVars:
		g := n.Globals
		return func(*Scope) (any, error) { return g.Vars, nil }
	case NameBody:
		return readBody
	case NamePage:
		fields := slices.Clone(n.Page)
		return func(s *Scope) (any, error) { return allPageFields(s, fields) }
	}
	return func(s *Scope) (any, error) { return r.get(s), nil }
}

// member reads one member, without building the whole.
func (r root) member(n *Names, name string) getter {
	switch r.name {
	case NamePage:
		return func(s *Scope) (any, error) { return pageField(s, name) }
	case NameHeaders:
		return func(s *Scope) (any, error) { return header(s.Headers, name), nil }
	case NameItem:
		return func(s *Scope) (any, error) { return memberOf(value.Object(s.Item), name), nil }
	}
	whole := r.whole(n)
	return func(s *Scope) (any, error) {
		v, err := whole(s)
		return memberOf(v, name), err
	}
}

func memberOf(v any, name string) any {
	if o, ok := v.(value.Object); ok {
		member, _ := o.Get(name)
		return member
	}
	m, _ := v.(map[string]any)
	return m[name]
}

func readBody(s *Scope) (any, error) {
	if s.Body == nil {
		return "", nil
	}
	return s.Body()
}

func pageField(s *Scope, name string) (any, error) {
	if s.Page == nil {
		return nil, nil
	}
	return s.Page(name)
}

func allPageFields(s *Scope, names []string) (any, error) {
	fields := make(value.Object, len(names))
	for i, name := range names {
		v, err := pageField(s, name)
		if err != nil {
			return nil, err
		}
		fields[i] = value.Field{Name: name, Value: v}
	}
	return fields, nil
}

// header joins repeats of a header, as HTTP allows. An absent one is null.
func header(h http.Header, name string) any {
	if values := h.Values(name); len(values) > 0 {
		return strings.Join(values, ", ")
	}
	return nil
}

func allHeaders(h http.Header) map[string]any {
	all := make(map[string]any, len(h))
	for name, values := range h {
		all[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return all
}

func (s *Scope) now() time.Time {
	if s.Now.IsZero() {
		return time.Now()
	}
	return s.Now.Round(0)
}
