package tabular

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"crawlrun/internal/xmlscan"
)

// These are Excel's own limits.
const maxRows, maxColumns = 1 << 20, 1 << 14

var errBadCell = errors.New("a cell of the workbook is out of order, out of range, or names a text that is missing")

func (w *workbook) readSheet(part string) (out []byte) {
	// commas is how many the row has, and column is the number of its last cell.
	line, commas, column, wide := 0, 0, 0, false
	for s := range w.tags(part) {
		switch {
		case opens(s, "row"):
			number, _ := strconv.Atoi(attr(s, "r"))
			if number > maxRows {
				w.err = errBadCell
				break
			}
			// Excel pads a short row too, and a line with no separator would be taken for a note.
			if wide = wide || commas > 0; wide && commas == 0 {
				out = append(out, ',')
			}
			for number = max(number, line+1); line < number; line++ {
				if line > 0 {
					out = append(out, '\n')
				}
			}
			commas, column = 0, 0
		case opens(s, "c"):
			next := columnNumber(attr(s, "r"), column+1)
			if next <= column || next > maxColumns {
				w.err = errBadCell
				break
			}
			column = next
			if text := Trim(w.cell(s)); text != "" {
				for ; commas < column-1; commas++ {
					out = append(out, ',')
				}
				out = appendCell(out, text)
			}
		}
		if len(out) > MaxExpanded {
			w.err = ErrTooLarge
		}
	}
	if wide && commas == 0 {
		out = append(out, ',')
	}
	return out
}

// columnNumber reads the letters of a reference such as AB7.
func columnNumber(reference string, otherwise int) (number int) {
	for i := 0; i < len(reference) && reference[i]-'A' < 26 && number <= maxColumns; i++ {
		number = number*26 + int(reference[i]-'A') + 1
	}
	if number == 0 {
		return otherwise
	}
	return number
}

func appendCell(out []byte, text string) []byte {
	if !strings.ContainsAny(text, ",;|\t\"\r\n") {
		return append(out, text...)
	}
	return append(append(append(out, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

func (w *workbook) cell(s *xmlscan.Scanner) string {
	kind, style := attr(s, "t"), attr(s, "s")
	text := content(s)
	switch {
	case text == "":
	case kind == "s":
		if i, err := strconv.Atoi(text); err == nil && i >= 0 && i < len(w.strings) {
			return w.strings[i]
		}
		w.err = errBadCell
	case kind == "b":
		return strconv.FormatBool(text == "1" || text == "true")
	case kind == "" || kind == "n":
		var format cellFormat
		if i, _ := strconv.Atoi(style); i >= 0 && i < len(w.formats) {
			format = w.formats[i]
		}
		return w.number(text, format)
	}
	return text
}

var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// unescape reads a workbook's way of writing characters that XML cannot hold.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return strings.Trim(string(rune(code)), "\x00")
	})
}

// cellFormat is what a number's format says of its meaning.
type cellFormat struct {
	date, clock bool
	// digits is the width that zeros pad it to, as in a postcode.
	digits int
}

// formatLiterals matches the parts of a format that are shown as written, and its colours, conditions and locale.
var formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^hms\]][^\]]*\]|\[magenta\]|general|am/pm`)

func formatOf(id int, code string) cellFormat {
	if code == "" {
		return cellFormat{
			date:  id >= 14 && id <= 17 || id == 22 || id >= 27 && id <= 31 || id >= 34 && id <= 36 || id >= 50 && id <= 58,
			clock: id >= 18 && id <= 22 || id == 32 || id == 33 || id >= 45 && id <= 47,
		}
	}
	if strings.Trim(code, "0") == "" {
		return cellFormat{digits: min(len(code), 32)}
	}
	code = formatLiterals.ReplaceAllString(strings.ToLower(code), "")
	clock := strings.ContainsAny(code, "hs")
	return cellFormat{date: strings.ContainsAny(code, "dy") || !clock && strings.Contains(code, "m"), clock: clock}
}

func (w *workbook) readFormats(part string) {
	w.formats = []cellFormat{}
	custom, inCells := map[int]cellFormat{}, false
	for s := range w.tags(part) {
		id, _ := strconv.Atoi(attr(s, "numFmtId"))
		switch {
		case opens(s, "numFmt"):
			custom[id] = formatOf(id, attr(s, "formatCode"))
		case opens(s, "cellXfs"):
			inCells = true
		case inCells && opens(s, "xf"):
			format, ok := custom[id]
			if !ok {
				format = formatOf(id, "")
			}
			w.formats = append(w.formats, format)
		case inCells && s.Kind == xmlscan.Start && (s.Data == "cellStyles" || s.Data == "dxfs"):
			return
		}
	}
}

const secondsADay = 24 * 60 * 60

func (w *workbook) number(text string, format cellFormat) string {
	const lastDay = 2958465
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return text
	case (format.date || format.clock) && n >= 0 && n <= lastDay:
		return w.moment(int64(math.Round(n*secondsADay)), format)
	case strings.Trim(text, "0123456789") != "":
		// Excel shows 15 digits. Those past them are the noise of binary fractions.
		n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'e', 14, 64), 64)
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return strings.Repeat("0", max(0, format.digits-len(text))) + text
}

func (w *workbook) moment(seconds int64, format cellFormat) string {
	start := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case w.from1904:
		start = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case seconds < 60*secondsADay:
		// Excel counts a 29 February 1900.
		start = start.AddDate(0, 0, 1)
	}
	t := time.Unix(start.Unix()+seconds, 0).UTC()
	switch {
	case !format.date && seconds >= secondsADay:
		return strconv.FormatInt(seconds/3600, 10) + t.Format(":04:05")
	case !format.date:
		return t.Format(time.TimeOnly)
	case !format.clock && seconds%secondsADay == 0:
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime)
}
