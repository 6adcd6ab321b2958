package export

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"crawlrun/internal/value"
)

// SheetRows is how many items a sheet holds below its header.
const SheetRows = excelize.TotalRows - 1

// CheckSheetNames reports an item name that Excel does not allow for a sheet.
func CheckSheetNames(names []string) error {
	for i, name := range names {
		if cellLength(name) > excelize.MaxSheetNameLength || strings.ContainsAny(name, `:\/?*[]'`) {
			return fmt.Errorf(`Excel cannot name a sheet %q: it allows %d characters, and none of : \ / ? * [ ] '; rename the item`, name, excelize.MaxSheetNameLength) //nolint:staticcheck // a proper name
		}
		if j := slices.IndexFunc(names[:i], func(n string) bool { return strings.EqualFold(n, name) }); j >= 0 {
			return fmt.Errorf("the items %q and %q would be one sheet, since Excel ignores letter case; rename one", names[j], name)
		}
	}
	return nil
}

// CheckCells reports a field that is too long for a cell. Workbook must not be given such an item.
func CheckCells(item value.Item) error {
	for _, f := range item.Fields {
		switch f.Value.(type) {
		case string, []any, value.Object, map[string]any:
			if text := value.Text(f.Value); len(text) > excelize.TotalCellChars && cellLength(text) > excelize.TotalCellChars {
				return fmt.Errorf("the field %q has %d characters, and a cell in Excel holds %d", f.Name, cellLength(text), excelize.TotalCellChars)
			}
		}
	}
	return nil
}

// cellLength counts characters as Excel does.
func cellLength(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// A sheet is a Table that is being written.
type sheet struct {
	columns []string
	stream  *excelize.StreamWriter
	rows    int
}

// Workbook writes an .xlsx file with a sheet for each table. It keeps temporary files in the folder scratch.
func Workbook(out io.Writer, tables []Table, items Items, scratch string) error {
	names, sheets, err := layOut(tables, items)
	if err != nil {
		return err
	}
	book := excelize.NewFile(excelize.Options{TmpDir: scratch})
	defer book.Close()
	styles, err := addStyles(book)
	for i := 0; err == nil && i < len(names); i++ {
		err = sheets[names[i]].begin(book, i, names[i], styles)
	}
	if err != nil {
		return err
	}
	var cells []any
	err = items(func(item value.Item, _ int) error {
		s := sheets[item.Name]
		cells = cells[:0]
		for i, name := range s.columns {
			cells = append(cells, styles.cell(field(item.Fields, i, name)))
		}
		return s.add(cells)
	})
	for i := 0; err == nil && i < len(names); i++ {
		err = sheets[names[i]].stream.Flush()
	}
	if err != nil {
		return err
	}
	// Left to itself, excelize builds the whole archive in memory.
	book.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(out) })
	return book.Write(io.Discard)
}

// layOut finds the sheets and their columns, with those that only the items tell of.
func layOut(tables []Table, items Items) (names []string, sheets map[string]*sheet, err error) {
	sheets = map[string]*sheet{}
	note := func(table string, guess int, column string) {
		s := sheets[table]
		if s == nil {
			s = &sheet{}
			names, sheets[table] = append(names, table), s
		}
		if position(s.columns, guess, column) < 0 {
			s.columns = append(s.columns, column)
		}
	}
	for _, t := range tables {
		for i, c := range t.Columns {
			note(t.Name, i, c.Name)
		}
	}
	err = items(func(item value.Item, _ int) error {
		for i, f := range item.Fields {
			note(item.Name, i, f.Name)
		}
		return nil
	})
	return names, sheets, err
}

// begin adds the sheet to the book, with a header that stays in view.
func (s *sheet) begin(book *excelize.File, index int, name string, styles styles) (err error) {
	if index == 0 {
		err = book.SetSheetName(book.GetSheetName(0), name)
	} else {
		_, err = book.NewSheet(name)
	}
	if err == nil {
		s.stream, err = book.NewStreamWriter(name)
	}
	if err == nil {
		// Excel shows a time as #### in a column of the usual width.
		err = s.stream.SetColWidth(1, len(s.columns), 20)
	}
	if err == nil {
		err = s.stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"})
	}
	if err != nil {
		return err
	}
	var header []any
	for _, column := range s.columns {
		header = append(header, excelize.Cell{StyleID: styles.header, Value: column})
	}
	return s.add(header)
}

func (s *sheet) add(cells []any) error {
	s.rows++
	return s.stream.SetRow("A"+strconv.Itoa(s.rows), cells)
}

// styles holds the IDs of a book's cell styles.
type styles struct{ header, text, integer, date, time int }

func addStyles(book *excelize.File) (s styles, err error) {
	add := func(style excelize.Style) (id int) {
		if err == nil {
			id, err = book.NewStyle(&style)
		}
		return id
	}
	// These are Excel's numbers for two of its formats. Text stays text when its cell is edited,
	// and a long integer is not shown with an exponent.
	const integerFormat, textFormat = 1, 49
	s.header = add(excelize.Style{Font: &excelize.Font{Bold: true}})
	s.text, s.integer = add(excelize.Style{NumFmt: textFormat}), add(excelize.Style{NumFmt: integerFormat})
	s.date, s.time = add(excelize.Style{CustomNumFmt: new("yyyy-mm-dd")}), add(excelize.Style{CustomNumFmt: new("yyyy-mm-dd hh:mm:ss")})
	return s, err
}

// cell gives a value as Excel's own type, if that holds it exactly, and otherwise as text.
func (s styles) cell(v any) any {
	switch v := v.(type) {
	case nil, bool:
		return v
	case int:
		if fitsFloat(strconv.Itoa(v)) {
			return excelize.Cell{StyleID: s.integer, Value: v}
		}
	case value.Decimal:
		if fitsFloat(v.String()) {
			return v.Float()
		}
	case float64:
		if !math.IsNaN(v) && !math.IsInf(v, 0) {
			return v
		}
	case value.Date:
		if inCalendar(v.Time()) {
			return excelize.Cell{StyleID: s.date, Value: v.Time()}
		}
	case time.Time:
		if inCalendar(v.UTC()) {
			return excelize.Cell{StyleID: s.time, Value: v.UTC()}
		}
	}
	return excelize.Cell{StyleID: s.text, Value: value.Text(v)}
}

// inCalendar reports whether spreadsheets agree on a day's number. Excel counts a 29 February in 1900.
func inCalendar(t time.Time) bool {
	return !t.Before(time.Date(1900, time.March, 1, 0, 0, 0, 0, time.UTC)) && t.Year() <= 9999
}
