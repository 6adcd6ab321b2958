package learn

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"crawlrun/internal/induce"
	"crawlrun/internal/spectest"
	"crawlrun/internal/textfile"
	"crawlrun/internal/value"
	"crawlrun/internal/xslices"
)

const notesVersion = 1

// notes is what learn remembers between calls. Each entry describes something as learn left it, and
// lapses when that is changed. So with no notes, every field is a person's and every expected value binds.
type notes struct {
	Version int `json:"version"`
	// Fields has the text of each field that learn wrote, by its path in the spec.
	Fields map[string]string `json:"fields"`
	// Tests is by the path of the expectation, and then by item.
	Tests map[string]map[string]*itemNote `json:"tests"`
}

// An itemNote is about one item in one test's expectation.
type itemNote struct {
	// Typed has the values that a user gave, for each row that was shown.
	Typed []typedRow `json:"typed,omitempty"`
	// Written has a digest of the values of each field that learn wrote. Of those, only the Typed bind.
	Written map[string]string `json:"written"`
}

// A typedRow has the texts that were typed for each field: none if the row has no such value, and several for a list.
type typedRow map[string][]string

// want gives a typed value as an example has it.
func want(texts []string) any {
	list := xslices.Map(texts, func(text string) any { return induce.Typed(text) })
	switch len(list) {
	case 0:
		return nil
	case 1:
		return list[0]
	}
	return list
}

func notesFile(specPath string) string {
	return filepath.Join(spectest.Folder(specPath), "learn.notes")
}

func newNotes() *notes {
	return &notes{notesVersion, map[string]string{}, map[string]map[string]*itemNote{}}
}

func readNotes(specPath string) (*notes, error) {
	n, path := newNotes(), filepath.Join(filepath.Dir(specPath), notesFile(specPath))
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return n, nil
	} else if err != nil {
		return nil, err
	}
	if err = json.Unmarshal(textfile.Decode(data), n); err == nil && (n.Version != notesVersion || n.Fields == nil || n.Tests == nil) {
		err = fmt.Errorf("it is not of version %d", notesVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; mend it, or delete it, after which every value in the tests counts as an example", path, err)
	}
	return n, nil
}

func (n *notes) encode() []byte {
	data, _ := json.MarshalIndent(n, "", "  ") // it holds only text
	return append(data, '\n')
}

// item gives the note on an item of a test, less what it says of fields whose expected values have been changed since.
func (n *notes) item(expect, item string, expected []map[string]any) *itemNote {
	expect = filepath.ToSlash(expect)
	if n.Tests[expect] == nil {
		n.Tests[expect] = map[string]*itemNote{}
	}
	note := n.Tests[expect][item]
	if note == nil || note.Written == nil {
		note = &itemNote{Written: map[string]string{}}
		n.Tests[expect][item] = note
	}
	for field, was := range note.Written {
		if was != digest(expected, field) {
			delete(note.Written, field)
			note.forget(field)
		}
	}
	return note
}

func (n *itemNote) forget(field string) {
	for _, row := range n.Typed {
		delete(row, field)
	}
}

// tidy drops what says nothing.
func (n *notes) tidy() {
	for _, items := range n.Tests {
		maps.DeleteFunc(items, func(_ string, note *itemNote) bool {
			if note != nil {
				note.Typed = slices.DeleteFunc(note.Typed, func(row typedRow) bool { return len(row) == 0 })
			}
			return note == nil || len(note.Typed)+len(note.Written) == 0
		})
	}
	maps.DeleteFunc(n.Tests, func(_ string, items map[string]*itemNote) bool { return len(items) == 0 })
}

// digest covers the values of a field in some rows. It is the same for 12.50 and 12.5, since JSON formatters rewrite those.
func digest(rows []map[string]any, field string) string {
	var column any
	_ = json.Unmarshal(value.AppendJSON(nil, xslices.Map(rows, func(row map[string]any) any { return row[field] })), &column) // it is JSON
	data, _ := json.Marshal(column)
	return fmt.Sprintf("%.6x", sha256.Sum256(data))
}

// rowsOf gives the rows of an item in an outcome or an expectation. They are not copies.
func rowsOf(outcome map[string]any, item string) (rows []map[string]any) {
	items, _ := outcome["items"].(map[string]any)
	list, _ := items[item].([]any)
	for _, v := range list {
		if row, ok := v.(map[string]any); ok {
			rows = append(rows, row)
		}
	}
	return rows
}
