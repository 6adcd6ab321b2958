package schema

import "time"

// Parser says what to take from one kind of page.
type Parser struct {
	Pos    Pos
	Page   Map[Field] `key:"page"`
	Rules  []Rule     `key:"rules"`
	Items  Map[Item]  `key:"items"`
	Follow []Follow   `key:"follow"`
	Next   *Next      `key:"next"`
	Update []Update   `key:"update"`
	Empty  Expr       `key:"empty"`
	Save   Template   `key:"save"`
	// Retry is never nil once loaded: keys left out come from the spec's retry.
	Retry *Retry `key:"retry"`
}

// Item is one kind of record.
type Item struct {
	Pos    Pos
	Each   Chain      `key:"each"`
	When   Expr       `key:"when"`
	Fields Map[Field] `key:"fields"`
	Key    []Text     `key:"key"`
	Follow []Follow   `key:"follow"`
}

// Field is one value. A plain string or list is its select.
type Field struct {
	Pos      Pos
	Select   Chain      `key:"select"`
	All      bool       `key:"all" default:"false"`
	Regex    Text       `key:"regex"`
	Expr     Expr       `key:"expr"`
	Type     Type       `key:"type"`
	Format   []Text     `key:"format"`
	Zone     Text       `key:"zone"`
	Locale   Text       `key:"locale"`
	Default  *Node      `key:"default"`
	Required bool       `key:"required" default:"false"`
	Invalid  string     `key:"invalid" default:"fail"`
	Fields   Map[Field] `key:"fields"`
	Hidden   bool       `key:"hidden" default:"false"`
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
	URL      Type = "url"
	JSON     Type = "json"
)

// Rule decides what becomes of a response.
type Rule struct {
	Pos       Pos
	When      Expr          `key:"when"`
	Then      Action        `key:"then"`
	Wait      time.Duration `key:"wait"`
	Permanent bool          `key:"permanent" default:"false"`
	Reason    Template      `key:"reason"`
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

// Update names columns to write to the task's row when the task ends.
type Update struct {
	Pos  Pos
	When Expr      `key:"when"`
	Set  Map[Node] `key:"set"`
}
