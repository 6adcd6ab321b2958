package sinks

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/value"
)

// encoder writes a route's items as lines.
type encoder struct {
	route   Route
	layout  layout
	columns []string
	newline string
}

func newEncoder(route Route, l layout) *encoder {
	return &encoder{route: route, layout: l, columns: route.ColumnNames(), newline: "\n"}
}

// appendEntries adds a line for each item that the route takes, and notes it in log, unless that is nil.
func (e *encoder) appendEntries(b []byte, entries []Entry, log *loggedWrite) []byte {
	for _, entry := range entries {
		for n, item := range entry.Items {
			start := len(b)
			if cap(b)-start < start/8 {
				// append alone grows a large buffer by a quarter, and so copies it five times over.
				const mostSpare = 8 << 20
				b = slices.Grow(b, min(start, mostSpare))
			}
			switch {
			case !e.route.Takes(entry, item):
				continue
			case e.layout == records:
				b = appendRecord(b, item)
			case e.layout == jsonLines:
				b = e.appendObject(b, item)
			default:
				b = e.appendRow(b, func(i int) string { return cell(item, i, e.columns[i]) })
			}
			if log != nil {
				log.add(span{Size: int64(len(b) - start), Task: entry.Task, Take: entry.Take, Remembered: len(entry.Remembered) > 0 && entry.Remembered[n]})
			}
		}
	}
	return b
}

func (e *encoder) appendObject(b []byte, item value.Item) []byte {
	if len(e.route.Items) > 1 {
		item.Fields = append([]value.Field{{Name: ItemField, Value: item.Name}}, item.Fields...)
	}
	return append(item.AppendJSON(b), '\n')
}

func (e *encoder) appendHeader(b []byte) []byte {
	if !e.layout.hasHeader() || len(e.columns) == 0 {
		return b
	}
	return e.appendRow(b, func(i int) string { return e.columns[i] })
}

// appendRow does not use csv.Writer, which writes a lone empty cell as a blank
// line that readers skip, and changes line ends inside cells.
func (e *encoder) appendRow(b []byte, cellAt func(int) string) []byte {
	special := "\"\r\n" + string(rune(e.layout))
	for i := range e.columns {
		if i > 0 {
			b = append(b, byte(e.layout))
		}
		text := cellAt(i)
		if strings.ContainsAny(text, special) || hidesFormula(text) || text == "" && len(e.columns) == 1 {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		b = append(b, text...)
	}
	return append(b, e.newline...)
}

// cell is the text of an item's field, which is most often at position i.
func cell(item value.Item, i int, name string) string {
	var v any
	if i < len(item.Fields) && item.Fields[i].Name == name {
		v = item.Fields[i].Value
	} else {
		v, _ = item.Get(name)
	}
	if text, ok := v.(string); ok && isFormula(text) {
		return "'" + text
	}
	return value.Text(v)
}

const formulaSigns = "=+-@"

// signedNumber matches text that starts with + or - and yet is no formula to a spreadsheet.
var signedNumber = regexp.MustCompile(`^[+-]([0-9][0-9.,]*|\.[0-9]+)?([eE][+-]?[0-9]+)?%?$`)

func isFormula(text string) bool {
	text = strings.TrimLeft(text, " \t\r\n")
	return text != "" && strings.IndexByte(formulaSigns, text[0]) >= 0 && !signedNumber.MatchString(text)
}

// hidesFormula reports whether a spreadsheet that splits rows at another separator, as one set up
// for German does at semicolons, would find a formula inside the text.
func hidesFormula(text string) bool {
	for {
		i := strings.IndexAny(text, ",;\t")
		if i < 0 {
			return false
		}
		if text = strings.TrimLeft(text[i+1:], " "); text != "" && strings.IndexByte(formulaSigns, text[0]) >= 0 {
			return true
		}
	}
}

// maxHeader bounds the first line that is read, in case the file is not CSV.
const maxHeader = 1 << 20

func firstLine(file io.ReaderAt) ([]byte, error) {
	line, err := bufio.NewReader(io.NewSectionReader(file, 0, maxHeader)).ReadBytes('\n')
	if err == io.EOF {
		err = nil
	}
	return line, err
}

// The advice for a missing column differs, because a resume refuses a file that was moved away.
const (
	appendRemedy = "move the file away, or make the spec's fields match it"
	resumeRemedy = "take that field out until this run has finished, or start over with --fresh"
)

// readHeader adopts the column order and line ends of an existing file. Columns
// that the spec lacks stay empty. remedy is the advice if the file lacks one.
func (e *encoder) readHeader(file io.ReaderAt, remedy string) error {
	if !e.layout.hasHeader() {
		return nil
	}
	line, err := firstLine(file)
	if err != nil {
		return err
	}
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	reader := csv.NewReader(bytes.NewReader(line))
	reader.Comma = rune(e.layout)
	// A line that is not CSV has none of the columns, and the error quotes it.
	header, _ := reader.Read()
	for _, name := range e.route.ColumnNames() {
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
