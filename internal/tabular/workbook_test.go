package tabular

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

const (
	sheetRows = `<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="inlineStr"><is><t>When</t></is></c><c r="D1" t="s"><v>1</v></c></row>
<row r="3"><c s="1"><v>46082</v></c><c s="2"><v>46082.75</v></c><c s="3"><v>123</v></c><c><f>A1+1</f><v>0.30000000000000004</v></c></row>
<row><c t="b"><v>1</v></c><c s="4"><v>0.5</v></c><c s="5"><v>1.5E+3</v></c><c t="e"><v>#N/A</v></c></row>`
	styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="dd\.mm\.yyyy\ hh:mm"/><numFmt numFmtId="165" formatCode="00000"/>
<numFmt numFmtId="166" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="20"/><xf numFmtId="166"/></cellXfs></styleSheet>`
)

// book makes a workbook. With a size, the sheet of rows claims to unpack to that.
func book(t testing.TB, rows, styles string, size uint64) []byte {
	t.Helper()
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for name, text := range map[string]string{
		"xl/workbook.xml": `<workbook><sheets><sheet name="Old" state="hidden" r:id="a"/><sheet name="Buoys" r:id="b"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Target="old.xml"/><Relationship Id="b" Target="/xl/buoys.xml"/>
<Relationship Id="c" Type="x/sharedStrings" Target="texts.xml"/><Relationship Id="d" Type="x/styles" Target="styles.xml"/></Relationships>`,
		"xl/texts.xml":  `<sst><si><r><t>Da</t></r><r><t>y</t></r><rPh><t>no</t></rPh></si><si><t>a, "b"_x0021_</t></si></sst>`,
		"xl/styles.xml": styles,
		"xl/old.xml":    `<x:worksheet><x:row><x:c><x:v>7</x:v></x:c></x:row></x:worksheet>`,
		"xl/buoys.xml":  "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
	} {
		create := z.CreateHeader
		header := &zip.FileHeader{Name: name}
		if size > 0 && name == "xl/buoys.xml" {
			create, header.UncompressedSize64, header.CompressedSize64 = z.CreateRaw, size, uint64(len(text))
		}
		w, err := create(header)
		if err == nil {
			_, err = w.Write([]byte(text))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestSheetAsCSV(t *testing.T) {
	for name, want := range map[string]string{
		"":    "Day,When,,\"a, \"\"b\"\"!\"\n\n2026-03-01,2026-03-01 18:00:00,00123,0.3\ntrue,12:00:00,1500,#N/A",
		"old": "7",
	} {
		if got, err := SheetAsCSV(book(t, sheetRows, styles, 0), name); err != nil || string(got) != want {
			t.Errorf("sheet %q = %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestBadWorkbooks(t *testing.T) {
	whole := book(t, sheetRows, styles, 0)
	for want, data := range map[string][]byte{
		"is cut off":         whole[:len(whole)/2],
		"expands to more":    book(t, sheetRows, styles, MaxExpanded+1),
		"cannot be unpacked": book(t, sheetRows, styles, 10),
		"out of range":       book(t, `<row r="2000000"/>`, styles, 0),
		"that is missing":    book(t, `<row><c t="s"><v>9</v></c></row>`, styles, 0),
	} {
		if _, err := SheetAsCSV(data, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v; want %q", err, want)
		}
	}
	if _, err := SheetAsCSV(whole, "Bouys"); err == nil || !strings.Contains(err.Error(), `"Buoys"`) {
		t.Errorf("a misspelt sheet gives %v", err)
	}
}

func FuzzSheet(f *testing.F) {
	f.Add(sheetRows, styles)
	f.Fuzz(func(t *testing.T, rows, styles string) {
		text, err := SheetAsCSV(book(t, rows, styles, 0), "")
		if err != nil {
			return
		}
		if _, err := TableAsJSON(NewLines("row", bytes.NewReader(text))); errors.Is(err, errOpenQuote) {
			t.Errorf("%q: %v", text, err)
		}
	})
}

func BenchmarkWorkbook(b *testing.B) {
	for _, count := range []int{300, 3000} {
		data := book(b, strings.Repeat(`<row><c t="s"><v>0</v></c><c s="1"><v>46082</v></c><c><v>12.5</v></c></row>`, count), styles, 0)
		b.Run(fmt.Sprint(count, "rows"), func(b *testing.B) {
			for b.Loop() {
				if _, err := SheetAsCSV(data, ""); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
