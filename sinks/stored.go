package sinks

import (
	"slices"

	"crawlrun/internal/value"
)

// NoteStored says that some sinks have the item at an index already, so that Set.Write keeps it from them.
func (e *Entry) NoteStored(item int, sinks []string) {
	if e.storedIn == nil {
		e.storedIn = map[int][]string{}
	}
	e.storedIn[item] = sinks
}

// withoutStored puts a nameless item, which no Route takes, in place of each that the sink has.
// The others so keep their indexes, which rejections and IDs go by.
func withoutStored(entries []Entry, sink string) []Entry {
	if !slices.ContainsFunc(entries, func(e Entry) bool { return e.storedIn != nil }) {
		return entries
	}
	entries = slices.Clone(entries)
	for i := range entries {
		e := &entries[i]
		e.Items = slices.Clone(e.Items)
		for item, sinks := range e.storedIn {
			if slices.Contains(sinks, sink) {
				e.Items[item] = value.Item{}
			}
		}
	}
	return entries
}
