package eval

import (
	"maps"
	"slices"
)

// Name is a set of the things that an expression can read.
type Name uint32

// The names of the language. NameNow stands for now(), and NameSelectors for
// exists, text, texts and form_of.
const (
	NameVars Name = 1 << iota
	NameEnv
	NameNow
	NameRun
	NameBatch
	NameSession
	NameTask
	NameParent
	NameURL
	NameStatus
	NameHeaders
	NameBody
	NameAttempt
	NameDepth
	NameError
	NamePage
	NameItem
	NameValue
	NamePageNo
	NameRequest
	NameSelectors
	NameLocal
	NameRowNo
	NameRowKey
)

const (
	// Settings is what is known when a spec loads.
	Settings = NameVars | NameEnv
	// Crawl is what is known anywhere in a run.
	Crawl = Settings | NameNow | NameRun | NameBatch
	// Response is what comes with a page.
	Response = NameURL | NameStatus | NameHeaders | NameBody | NameAttempt | NameDepth | NameError | NameSelectors
	// Late is what a request works out at each attempt.
	Late = NameEnv | NameNow | NameSession | NameRequest
)

// Members is the shape of a local name that holds figures: its leaves are
// numbers. A local whose Members are nil may hold anything.
type Members map[string]Members

// Names says what an expression may read. Anything else is a mistake at load.
type Names struct {
	Globals *Globals
	Has     Name
	// These are the members that exist. Query and Form are those of request, and
	// a nil Form is one whose entries are not known.
	Page, Item, Parent, Session, Query, Form []string
	// Open lists the names whose members are not checked.
	Open Name
	// Locals are read directly, and hide the language's names.
	Locals map[string]Members
	// Ended says that the run has its verdict, which is run.passed.
	Ended bool
	// Always says that any crawl of the spec comes to the expression.
	Always bool
	// Selector checks a selector that is written as a literal.
	Selector func(source string) error
	// OnRead is told of each read that compiles.
	OnRead func(Read)
	// Where names the place of an offset into the source, for errors at run time.
	Where func(offset int) string
}

// Read is one use of a name. Member is empty where the whole is read.
type Read struct {
	Name   Name
	Member string
	// Offset is that of the member in the source, in bytes.
	Offset int
}

// available lists the names that can be written here.
func (n *Names) available() []string {
	names := slices.Collect(maps.Keys(n.Locals))
	for word, r := range roots {
		if n.Has&r.name != 0 {
			names = append(names, word)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// members lists what a name holds, if that is known at load.
func (n *Names) members(name Name) ([]string, bool) {
	if n.Open&name != 0 {
		return nil, false
	}
	switch name {
	case NameVars:
		return slices.Sorted(maps.Keys(n.Globals.Vars)), true
	case NamePage:
		return n.Page, true
	case NameItem:
		return n.Item, true
	case NameParent:
		return n.Parent, true
	case NameSession:
		return n.Session, true
	case NameRun:
		if n.Ended {
			return []string{"id", "passed", "started"}, true
		}
		return []string{"id", "started"}, true
	case NameBatch:
		return []string{"date", "id"}, true
	}
	return nil, false
}

// IsReserved reports whether a local name would hide one that requests rely on.
func IsReserved(word string) bool { return roots[word].name&(Late|NameVars) != 0 }
