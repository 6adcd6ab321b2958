package sinks

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// format is a file's separator of cells, or jsonLines.
type format byte

const jsonLines format = 0

var formats = map[string]format{".jsonl": jsonLines, ".ndjson": jsonLines, ".csv": ',', ".tsv": '\t'}

func formatOf(path string) (format, bool) {
	f, ok := formats[strings.ToLower(filepath.Ext(path))]
	return f, ok
}

func fileExtensions() []string { return slices.Sorted(maps.Keys(formats)) }

// itemMember holds the item's name, where JSON Lines has items of several names.
const itemMember = "_item"

// encoder writes a sink's items as lines.
type encoder struct {
	sink    *sink
	format  format
	columns []string
	newline string
}

func newEncoder(s *sink, f format) *encoder {
	return &encoder{sink: s, format: f, columns: columnNames(s.columns()), newline: "\n"}
}

// appendEntry adds a line for each item that the sink takes.
func (e *encoder) appendEntry(b []byte, entry Entry) []byte {
	for _, item := range entry.Items {
		switch {
		case !e.sink.takes(entry, item):
		case e.format == jsonLines:
			b = e.appendObject(b, item)
		default:
			b = e.appendRow(b, func(i int) string { return cell(item, i, e.columns[i]) })
		}
	}
	return b
}

func (e *encoder) appendObject(b []byte, item value.Item) []byte {
	if len(e.sink.items) > 1 {
		item.Fields = append([]value.Field{{Name: itemMember, Value: item.Name}}, item.Fields...)
	}
	return append(item.AppendJSON(b), '\n')
}

func (e *encoder) appendHeader(b []byte) []byte {
	if e.format == jsonLines || len(e.columns) == 0 {
		return b
	}
	return e.appendRow(b, func(i int) string { return e.columns[i] })
}

// appendRow does not use csv.Writer, which writes a lone empty cell as a blank
// line that readers skip, and changes line ends inside cells.
func (e *encoder) appendRow(b []byte, cellAt func(int) string) []byte {
	special := "\"\r\n" + string(rune(e.format))
	for i := range e.columns {
		if i > 0 {
			b = append(b, byte(e.format))
		}
		text := cellAt(i)
		if strings.ContainsAny(text, special) || text == "" && len(e.columns) == 1 {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		b = append(b, text...)
	}
	return append(b, e.newline...)
}

// cell is the text of an item's field, which is most often at position i.
func cell(item value.Item, i int, name string) string {
	var val any
	if i < len(item.Fields) && item.Fields[i].Name == name {
		val = item.Fields[i].Value
	} else {
		val, _ = item.Get(name)
	}
	if text, ok := val.(string); ok && isFormula(text) {
		return "'" + text
	}
	return value.Text(val)
}

// signedNumber is a sign that a spreadsheet has nothing to run after.
var signedNumber = regexp.MustCompile(`^[+-]([0-9][0-9.,]*|\.[0-9]+)?([eE][+-]?[0-9]+)?%?$`)

func isFormula(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	return text != "" && strings.IndexByte("=+-@", text[0]) >= 0 && !signedNumber.MatchString(text)
}

// maxHeader bounds what is read of a file that is no CSV at all.
const maxHeader = 1 << 20

// A resume would refuse a file that was moved away.
const (
	appendRemedy = "move the file away, or make the spec's fields match it"
	resumeRemedy = "take that field out until this run has finished, or start over with --fresh"
)

// adopt takes on the column order and line ends of an existing file. Columns
// that the spec lacks stay empty. remedy is the advice if the file lacks one.
func (e *encoder) adopt(file io.ReaderAt, remedy string) error {
	if e.format == jsonLines {
		return nil
	}
	line, err := bufio.NewReader(io.NewSectionReader(file, 0, maxHeader)).ReadBytes('\n')
	if err != nil && err != io.EOF {
		return err
	}
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	reader := csv.NewReader(bytes.NewReader(line))
	reader.Comma = rune(e.format)
	// A line that is not CSV has none of the columns, and is shown below.
	header, _ := reader.Read()
	for _, name := range columnNames(e.sink.columns()) {
		if !slices.Contains(header, name) {
			return fmt.Errorf("its first line, %.200q, has no column %q; %s", bytes.TrimSpace(line), name, remedy)
		}
	}
	e.columns = header
	if bytes.HasSuffix(line, []byte("\r\n")) {
		e.newline = "\r\n"
	}
	return nil
}
