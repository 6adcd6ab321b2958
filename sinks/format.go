package sinks

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/export"
	"crawlrun/internal/value"
)

// Format is how a file holds items. The zero Format is JSON Lines.
type Format struct {
	layout layout
	// conversion, if set, makes the file from a spool that has the layout.
	conversion conversion
}

// layout is how items are written as they come: one of these, or else the character that separates a row's cells.
type layout byte

const (
	jsonLines layout = iota
	// records keeps the types of values. Only a spool has it.
	records
)

func (l layout) hasHeader() bool { return l != jsonLines && l != records }

// conversion names a kind of file that is written whole.
type conversion byte

const (
	toGzip conversion = iota + 1
	toZstd
	toArray
	toParquet
	toWorkbook
)

// ItemField holds the item's name, where JSON has items of several names.
const ItemField = "_item"

var (
	formats = map[string]Format{
		".jsonl": {}, ".ndjson": {}, ".csv": {layout: ','}, ".tsv": {layout: '\t'},
		".json": {jsonLines, toArray}, ".parquet": {records, toParquet}, ".xlsx": {records, toWorkbook},
	}
	compressions = map[string]conversion{".gz": toGzip, ".zst": toZstd}
)

// FormatOf finds a file's format by its extensions.
func FormatOf(path string) (Format, bool) {
	path = strings.ToLower(path)
	compression, compressed := compressions[filepath.Ext(path)]
	if !compressed {
		f, ok := formats[filepath.Ext(path)]
		return f, ok
	}
	f, ok := formats[filepath.Ext(strings.TrimSuffix(path, filepath.Ext(path)))]
	return Format{f.layout, compression}, ok && f.conversion == 0
}

// FileExtensions lists those that FormatOf knows, but for .gz and .zst.
func FileExtensions() []string { return slices.Sorted(maps.Keys(formats)) }

// IsJSON reports whether an item is a JSON object, which has an ItemField if the file takes several names.
func (f Format) IsJSON() bool { return f.layout == jsonLines }

// HoldsSeveral reports whether a file can hold items of several names.
func (f Format) HoldsSeveral() bool { return f.IsJSON() || f.conversion == toWorkbook }

// CanAppend reports whether rows can be added to a finished file.
func (f Format) CanAppend() bool { return f.conversion == 0 }

// Reject gives the Rejection of an item that the file cannot hold, less its indexes, or nil.
func (f Format) Reject(route Route, item value.Item) *Rejection {
	if f.conversion == toWorkbook {
		if err := export.CheckCells(item); err != nil {
			return &Rejection{Sink: route.Name, Reason: "value does not fit", Message: err.Error()}
		}
	}
	return nil
}

// CheckItems reports an item name that the file cannot hold.
func (f Format) CheckItems(names []string) error {
	if f.conversion == toWorkbook {
		return export.CheckSheetNames(names)
	}
	return nil
}
