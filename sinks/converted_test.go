package sinks_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/shopspring/decimal"
	"github.com/xuri/excelize/v2"

	"crawlrun/internal/export"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// notesIn gives the numbers of the notes in a file of any converted format.
func notesIn(name, data string) (numbers []string) {
	add := func(n, text string) {
		if numbers = append(numbers, n); text != "x" {
			panic("a note has the text " + text)
		}
	}
	switch in := strings.NewReader(data); filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(name, ".prev"), ".kept")) {
	case ".gz":
		for _, line := range strings.Fields(strings.TrimPrefix(string(must(io.ReadAll(must(gzip.NewReader(in))))), "n,text\n")) {
			n, text, _ := strings.Cut(line, ",")
			add(n, text)
		}
	case ".zst":
		r := must(zstd.NewReader(in))
		defer r.Close()
		return notesIn("a.json", "["+strings.Join(strings.Fields(string(must(io.ReadAll(r)))), ",")+"]")
	case ".json":
		var all []struct {
			N    json.Number
			Text string
		}
		check(json.Unmarshal([]byte(data), &all))
		for _, n := range all {
			add(n.N.String(), n.Text)
		}
	case ".xlsx":
		for _, row := range must(must(excelize.OpenReader(in)).GetRows("note", excelize.Options{RawCellValue: true}))[1:] {
			add(row[0], row[1])
		}
	case ".parquet":
		r, rows := parquet.NewReader(in), make([]parquet.Row, 1)
		for range r.NumRows() {
			_, _ = r.ReadRows(rows) // the last row comes with io.EOF
			n := rows[0][0].String()
			if rows[0][0].Kind() == parquet.FixedLenByteArray {
				places := r.Schema().Fields()[0].Type().LogicalType().String()
				n = decimalText(rows[0][0].ByteArray(), places)
			}
			add(n, rows[0][1].String())
		}
	}
	return numbers
}

func (c *crawl) wantNotesIn(name, want string) {
	c.Helper()
	if got := strings.Join(notesIn(name, c.read(name)), " "); got != want {
		c.Fatalf("%s holds the notes %.200q, want %.200q", name, got, want)
	}
}

// convertedKind is read after its sink has been closed, since only then is the file sure to be there.
func convertedKind(name string) kind {
	return kind{
		spec: []schema.Sink{toFile(name)},
		want: func(c *crawl, numbers []string) {
			c.Helper()
			check(c.last.Close())
			c.wantNotesIn(name, strings.Join(numbers, " "))
		},
		interrupt: func(c *crawl) func() { return c.moveAway(c.only("state/sinks/*.spool")) },
		exclusion: sinks.ErrLocked,
	}
}

// only gives the one file that matches a pattern.
func (c *crawl) only(pattern string) string {
	c.Helper()
	found := must(filepath.Glob(c.path(pattern)))
	if len(found) != 1 {
		c.Fatalf("%s matches %q", pattern, found)
	}
	return must(filepath.Rel(c.spec.Dir, found[0]))
}

func (c *crawl) wantNone(pattern string) {
	c.Helper()
	if found := must(filepath.Glob(c.path(pattern))); len(found) > 0 {
		c.Fatalf("there is %q", found)
	}
}

// crash writes entries, and leaves the folder as kill -9 would.
func (c *crawl) crash(entries ...sinks.Entry) {
	set, saved := c.open(), c.TempDir()
	c.write(set, entries...)
	check(os.CopyFS(saved, os.DirFS(c.spec.Dir)))
	check(errors.Join(set.Close(), os.RemoveAll(c.spec.Dir)))
	check(os.CopyFS(c.spec.Dir, os.DirFS(saved)))
}

var convertedNames = []string{"a.csv.gz", "a.jsonl.zst", "a.json", "a.parquet", "a.xlsx"}

func TestConvertedFilesKeepTheLastGoodOutput(t *testing.T) {
	for _, name := range convertedNames {
		t.Run(name, func(t *testing.T) {
			c := newCrawl(t, t.TempDir(), toFile(name))
			run := func(id string, isGood bool, numbers ...int) {
				c.opts.Run.ID = id
				set := c.open()
				c.write(set, notes(numbers...)...)
				check(errors.Join(set.Finish(t.Context(), isGood), set.Close()))
			}
			run("empty", true)
			c.wantNotesIn(name, "")
			run("good", true, 1)
			c.opts.Run.ID = "killed"
			c.crash(notes(2)...)
			c.wantNotesIn(name, "1")
			run("bad", false, 3)
			run("accepted", false, 4)
			c.wantNotesIn(name+".prev", "1")
			run("accepted", true)
			run("retried", false, 5)
			run("retried", true, 6)
			c.wantNotesIn(name, "5 6")
			c.wantNotesIn(name+".prev", "4")
			c.wantNone("*.kept")
			c.wantNone(".*")

			c.put(name, "edited")
			run("retried", true)
			c.wantFile(name, "edited")
			run("retried", true, 7)
			c.wantNotesIn(name, "5 6 7")
			c.wantFile(name+".kept", "edited")
		})
	}
}

func TestRunsOfOneBatchShareAConvertedFile(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("${{ batch.id }}.parquet"))
	c.spec.Tasks, c.opts.Append = &schema.Tasks{Batch: &schema.Batch{}}, true
	begin := func(id string, batch int) { c.opts.Run = value.Run{ID: id, HasBatch: true, BatchID: batch} }
	begin("killed", 1)
	c.crash(notes(1)...)
	begin("took over", 1)
	c.run(notes(2)...)
	begin("killed again", 1)
	c.crash(notes(3)...)
	begin("next", 2)
	c.run(notes(4)...)
	c.wantNotesIn("1.parquet", "1 2 3")
	c.wantNotesIn("2.parquet", "4")
	c.wantNone("[12].parquet.*")

	check(os.RemoveAll(c.path("state")))
	begin("elsewhere", 2)
	wantError(t, c.openError(), "2.parquet", "must add to it")
}

func TestTrialLeavesNoSpool(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.xlsx"))
	c.opts.Trial = true
	set := c.open()
	c.write(set, notes(1)...)
	check(set.Close())
	c.wantNotesIn("a.xlsx", "1")
	c.wantNone("state/sinks/*.spool")
}

func TestArrayOfLongItems(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.json"))
	long := strings.Repeat("y", 200_000)
	c.run(entry(1, item(note, 1, long), item(note, 2, "x")))
	c.wantFile("a.json", "[\n{\"n\":1,\"text\":\""+long+"\"},\n{\"n\":2,\"text\":\"x\"}\n]\n")
}

func TestExcelsLimits(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.xlsx"))
	// Excel counts each of these as two characters.
	entries := []sinks.Entry{entry(1, item(note, 1, strings.Repeat("😀", 1<<14)), item(note, 2, "x"))}
	for range 2 {
		c.wantRejected(c.run(entries...), "0.0 value does not fit")
	}
	c.wantNotesIn("a.xlsx", "2")

	many := entry(2)
	for one := item(note, 3, "x"); len(many.Items) < export.SheetRows; {
		many.Items = append(many.Items, one)
	}
	_, err := c.open().Write(t.Context(), []sinks.Entry{many})
	wantError(t, err, "a.xlsx", fmt.Sprint(export.SheetRows), ".parquet")
}

func TestWorkbookHasASheetForEachItem(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.xlsx", "note", "author"))
	c.shapes = append(c.shapes, author)
	c.run(entry(1, item(author, "Li", 701)))
	book := must(excelize.OpenReader(bytes.NewBufferString(c.read("a.xlsx"))))
	if got := fmt.Sprint(book.GetSheetList(), must(book.GetRows("note")), must(book.GetRows("author"))); got != "[note author] [[n text]] [[name born] [Li 701]]" {
		t.Error(got)
	}
}

// decimalText reads a number that is not negative, of a type such as DECIMAL(38,18).
func decimalText(unscaled []byte, typeName string) string {
	var digits, places int32
	must(fmt.Sscanf(typeName, "DECIMAL(%d,%d)", &digits, &places))
	return decimal.NewFromBigInt(new(big.Int).SetBytes(unscaled), -places).String()
}
