package tabular

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"

	"crawlrun/internal/suggest"
	"crawlrun/internal/textfile"
	"crawlrun/internal/xmlscan"
)

// ZipMagic is how a workbook begins.
const ZipMagic = "PK\x03\x04"

// workbook reads the parts of an .xlsx file. It keeps the first error, and reads nothing after it.
//
// excelize is not used, because its row reader gives a cell either as it is shown (05/03/26, or 1,235 for 1234.56)
// or as a bare number, with nothing to say that it is a date.
type workbook struct {
	parts map[string]*zip.File
	// left is how many more bytes may be unpacked.
	left int64
	err  error
	// from1904 says that dates count from 1904, as on old Macs.
	from1904 bool
	strings  []string
	formats  []cellFormat
}

// SheetAsCSV gives the sheet of that name, or with none the first that is not hidden. Each row is on the line of its number,
// if no cell has a line break. Dates are in ISO 8601, numbers are plain, and a formula gives the value that was saved with it.
func SheetAsCSV(data []byte, name string) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		if bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) {
			return nil, errors.New("it is an old .xls workbook, or one with a password; save it as plain .xlsx")
		}
		return nil, errors.New("it is not an .xlsx workbook, or is cut off")
	}
	w := &workbook{parts: map[string]*zip.File{}, left: MaxExpanded}
	for _, f := range archive.File {
		w.parts[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "/"))] = f
	}
	id, sheet := w.sheetID(name), ""
	for s := range w.tags("xl/_rels/workbook.xml.rels") {
		target := attr(s, "Target")
		if !strings.HasPrefix(target, "/") {
			target = path.Join("/xl", target)
		}
		switch kind := path.Base(attr(s, "Type")); {
		case s.Kind != xmlscan.Start:
		case attr(s, "Id") == id:
			sheet = target[1:]
		case kind == "sharedStrings" && w.strings == nil:
			w.readStrings(target[1:])
		case kind == "styles" && w.formats == nil:
			w.readFormats(target[1:])
		}
	}
	text := w.readSheet(sheet)
	return text, w.err
}

// tags yields the scanner at each token of a part, with the prefix cut off its name.
func (w *workbook) tags(part string) iter.Seq[*xmlscan.Scanner] {
	return func(yield func(*xmlscan.Scanner) bool) {
		if w.err != nil {
			return
		}
		var text string
		if text, w.err = w.unpack(part); w.err != nil {
			return
		}
		s := xmlscan.New(text)
		for w.err == nil && s.Next() {
			if s.Kind == xmlscan.Start || s.Kind == xmlscan.End {
				s.Data = xmlscan.LocalName(s.Data)
			}
			if !yield(s) {
				return
			}
		}
		if err := s.Err(); err != nil {
			w.err = fmt.Errorf("its part %s cannot be read: %w", part, err)
		}
	}
}

// unpack trusts the size that a part declares, since archive/zip refuses to read past it.
func (w *workbook) unpack(part string) (string, error) {
	f := w.parts[strings.ToLower(part)]
	if f == nil {
		return "", fmt.Errorf("it is a zip archive, but no .xlsx workbook: it lacks the part %q", part)
	}
	if f.UncompressedSize64 > uint64(w.left) {
		return "", ErrTooLarge
	}
	w.left -= int64(f.UncompressedSize64)
	r, err := f.Open()
	var text strings.Builder
	if err == nil {
		defer r.Close()
		_, err = io.Copy(&text, textfile.NewReader(r))
	}
	if err != nil {
		return "", fmt.Errorf("its part %s cannot be unpacked: %w", part, err)
	}
	return text.String(), nil
}

func attr(s *xmlscan.Scanner, name string) string {
	for _, a := range s.Attrs {
		if xmlscan.LocalName(a.Name) == name {
			return a.Value
		}
	}
	return ""
}

func opens(s *xmlscan.Scanner, name string) bool { return s.Kind == xmlscan.Start && s.Data == name }

func (w *workbook) sheetID(wanted string) (id string) {
	var names []string
	for s := range w.tags("xl/workbook.xml") {
		if opens(s, "workbookPr") {
			w.from1904 = attr(s, "date1904") == "1" || attr(s, "date1904") == "true"
		}
		if !opens(s, "sheet") {
			continue
		}
		name, state := attr(s, "name"), attr(s, "state")
		if wanted == "" && (state == "" || state == "visible") || wanted != "" && strings.EqualFold(Trim(name), wanted) {
			return attr(s, "id")
		}
		names = append(names, name)
	}
	if w.err == nil {
		w.err = fmt.Errorf("it has no sheet %q; %s", wanted, suggest.Hint(wanted, names))
	}
	return ""
}

func (w *workbook) readStrings(part string) {
	w.strings = []string{}
	for s := range w.tags(part) {
		if opens(s, "si") {
			w.strings = append(w.strings, content(s))
		}
	}
}

// content reads to the end of a cell or shared string, and joins its values and runs of text.
// It leaves out formulas, and the readings that Japanese text carries.
func content(s *xmlscan.Scanner) string {
	var text strings.Builder
	inText, readingAt := false, 0
	for depth := 1; depth > 0 && s.Next(); {
		switch s.Kind {
		case xmlscan.Start:
			name := xmlscan.LocalName(s.Data)
			if depth++; name == "rPh" {
				readingAt = depth
			}
			inText = readingAt == 0 && (name == "t" || name == "v")
		case xmlscan.End:
			if depth == readingAt {
				readingAt = 0
			}
			depth, inText = depth-1, false
		case xmlscan.Text:
			if inText {
				text.WriteString(s.Data)
			}
		}
	}
	return unescape(text.String())
}
