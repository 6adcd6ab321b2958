package seed

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"crawlrun/internal/tabular"
)

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const clean = "item_id,city\n007,Zürich\n8,\"a, b\"\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("item_id\tcity\r\n007\tZürich\r\n8\ta, b\r\n")
	for name, text := range map[string]string{
		"clean.csv":      clean,
		"bom.csv":        "\ufeff" + clean,
		"excel.txt":      utf16,
		"crlf.csv":       strings.ReplaceAll(clean, "\n", "\r\n"),
		"cr.csv":         strings.ReplaceAll(clean, "\n", "\r"),
		"unended.csv":    strings.TrimSpace(clean),
		"semicolons.csv": "item_id;city\n007;Zürich\n8;a, b\n",
		"tabs.csv":       "item_id\tcity\n007\tZürich\n8\ta, b\n",
		"sep.csv":        "sep=:\nitem_id:city\n007:Zürich\n8:a, b\n",
		"header.csv":     " Item ID , CITY \n007, Zürich\n8, \"a, b\" \n",
		"empty.csv":      "\n\nitem_id,city,,\n,,,\n007,Zürich,,\n\n  \n8,\"a, b\",,\n,,,\n",
		"title.csv":      "Shops, by city\n\"Saved on\n4 March\",\n\n" + clean,
		"order.csv":      ",city,note,item_id,more\n0,Zürich,24\" screen,007\n1,\"a, b\",\"two\nlines\",8,x\n",
		"fenced.csv":     "```csv\n" + clean + "```\n",
		"joined.csv":     "item_id,city\n007,Zürich\n\ufeffitem_id,city\n8,\"a, b\"\n",
		"rows.jsonl":     "\ufeff{\"item_id\": \"007\", \"city\": \"Zürich\"}\r\n\r\n{\"Item_ID\": 8, \"City\": \"a, b\"}",
		"rows":           "{\"item_id\": \"007\", \"city\": \"Zürich\"}\n{\"item_id\": 8, \"city\": \"a, b\"}\n",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrawl(t, "file: "+name, "item_id", "city")
			c.write(name, text)
			c.must(c.check())
			c.drainWithKills(1)
			c.want("007|Zürich", "8|a, b")
		})
	}
}

func TestListsOfURLs(t *testing.T) {
	const a, b = "http://a.test/?q=1,2;3", "https://b.test/"
	for name, text := range map[string]string{
		"plain.txt":   a + "\n" + b + "\n",
		"padded.txt":  "\ufeff# my list\r\n\r\n  " + a + " \r\n#http://off.test/\r\n\"" + b + "\"\r\n\x1a",
		"headed.txt":  "URL\n" + a + "\n" + b,
		"column.csv":  "My list\n\nUrl\n" + a + "\n\"" + b + "\"\n",
		"nohead.csv":  "\"" + a + "\"\n" + b + "\n",
		"columns.txt": "name\turl\nx\t" + a + "\ny\t" + b,
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrawl(t, "file: "+name, "url")
			c.write(name, text)
			c.must(c.check())
			c.drain()
			c.want(a, b)
		})
	}
}

func TestAFooterIsNotARow(t *testing.T) {
	c := newCrawl(t, "file: seeds.csv", "id", "city", "note")
	c.write("seeds.csv", "id,city,note\n1,Oslo\n2,,\n2 rows saved\n")
	c.drain()
	c.want("1|Oslo|", "2||", "!")
}

func TestTotalsAreNotARow(t *testing.T) {
	for text, want := range map[string][]string{
		"name,n\na,1\nb,2\nTotal,3\n":                 {"a", "b", "!"},
		"name;n\na;1\nGRAND TOTAL:;1.234,50 €\n;\n\n": {"a", "!"},
		"n,name,x\n1,a,2\n,Итого,\n":                  {"a", "!"},
		workbookOf("name|n\na|1\nTotal\n"):            {"a", "!"},
		"name,n\na,1\nTotal,2\n,\nb,3\n":              {"a", "Total", "b"},
		"name,n\na,1\nTotal,2\n\"b\"x,3\n":            {"a", "Total", "!"},
		"name,country\nEni,Italy\nTotal,France\n":     {"Eni", "Total"},
		"n,name\n1,Eni\n2,Total\n":                    {"Eni", "Total"},
		"name,n\nTotal,1\n":                           {"Total"},
		"name\npartial\ntotal\n":                      {"partial", "total"},
	} {
		c := newCrawl(t, "file: seeds.csv", "name")
		c.write("seeds.csv", text)
		c.must(c.check())
		c.drainWithKills(1)
		c.want(want...)
	}
}

func TestAListMayHoldWords(t *testing.T) {
	c := newCrawl(t, "file: words.txt", "url")
	c.write("words.txt", "tea, green\nurl\n#tag\n")
	c.drain()
	c.want("tea, green", "url", "#tag")
}

func TestUnusableRowsAreReportedInPlace(t *testing.T) {
	for name, want := range map[[2]string][2]string{
		{"a.csv", "url,n\n/1,1\n/2,2,3\n/3\n"}:                                   {"a.csv:3", "3 cells and the header has 2"},
		{"b.csv", "url,n\r\n/1,1\r\n\r\n\"/2\"x,2\r\n/3\r\n"}:                    {"b.csv:4", "closing quote"},
		{"c.jsonl", "{\"url\":\"/1\"}\n{\"url\":\n{\"url\":\"/3\"}\n"}:           {"c.jsonl:2", "not valid JSON"},
		{"d.jsonl", "{\"url\":\"/1\"}\n\"/2\"\n{\"url\":\"/3\"}\n"}:              {"d.jsonl:2", "JSON object"},
		{"e.jsonl", "{\"url\":\"/1\"}\n{\"URL\":1,\"Url\":2}\n{\"url\":\"/3\"}"}: {"e.jsonl:2", "rename one"},
		{"f.txt", "/1\n/2\tnote\n/3\n"}:                                          {"f.txt:2", "tab"},
	} {
		c := newCrawl(t, "file: "+name[0], "url")
		c.write(name[0], name[1])
		c.drainWithKills(1)
		c.want("/1", "!", "/3")
		if wantError(t, c.rows[1].Err, want[1]); c.rows[1].Where != want[0] {
			t.Errorf("at %s, want %s", c.rows[1].Where, want[0])
		}
	}
}

func TestFilesThatAreRefusedBeforeTheRun(t *testing.T) {
	for _, test := range []struct {
		name, text string
		want       []string
	}{
		{"typo.csv", "Title\nid,ulr\n1,x\n", []string{"typo.csv:2", `no column "url"`, "shop.yaml:9:3", `did you mean "ulr"?`}},
		{"other.csv", "name;address\nx;y\n", []string{`its columns are "name", "address"`}},
		{"nohead.csv", "1,http://a.test/\n2,http://b.test/\n", []string{"no header"}},
		{"twice.csv", "Url,URL\na,b\n", []string{"more than one column"}},
		{"gbk.csv", "url\na\n\xb2\xe8\n", []string{"gbk.csv:3", "not UTF-8"}},
		{"bom.csv", "\ufeffurl\n\xe9\n", []string{"bom.csv:2", "not UTF-8"}},
		{"book.xlsx", "PK\x03\x04\x14\x00\x06\x00", []string{"workbook"}},
		{"open.csv", "url,n\n\"a,1\nb,2\n", []string{"open.csv:2", "never closed"}},
		{"swallow.csv", "url,n\n\"a,1\nb,2\n\"c\",3\n", []string{"swallow.csv:2", "quote"}},
		{"array.json", "{\n \"rows\": []\n}\n", []string{"one JSON object on each line"}},
		{"keys.jsonl", "{\"urls\": \"a\"}\n", []string{`did you mean "urls"?`}},
		{"long.txt", strings.Repeat("x", tabular.MaxRow+1), []string{"long.txt:1", "4 MB"}},
	} {
		c := newCrawl(t, "file: "+test.name, "url")
		c.write(test.name, test.text)
		wantError(t, c.check(), test.want...)
	}
	wantError(t, newCrawl(t, "file: absent.csv").check(), "absent.csv", "no such file")
}

func TestEmptyFilesHaveNoRows(t *testing.T) {
	for _, text := range []string{"", "\n\n", "url\n"} {
		c := newCrawl(t, "file: seeds.csv", "url")
		c.write("seeds.csv", text)
		c.must(c.check())
		c.drain()
		c.want()
	}
}

func TestAChangedFileIsRefusedAndAGrownOneIsNot(t *testing.T) {
	c := newCrawl(t, "file: seeds.txt", "url")
	c.write("seeds.txt", "a\na\nb")
	c.live(3)
	for _, changed := range []string{"a\nb\na\n", "a\na\n", "a\na\nbc\n", ""} {
		c.write("seeds.txt", changed)
		wantError(t, c.failure(), "seeds.txt", "--fresh")
	}
	c.write("seeds.txt", "a\r\na\r\nb\r\na\r\n")
	c.drain()
	c.want("a", "a", "b", "a")

	c.position[0]++
	wantError(t, c.failure(), "another version")
}

func TestStandardInputResumesOnlyWithTheSameRows(t *testing.T) {
	c := newCrawl(t, "file: '-'", "url")
	c.opts.Stdin = strings.NewReader("a\nb\nc\n")
	c.must(c.check())
	c.live(2)
	c.opts.Stdin = strings.NewReader("c\n")
	wantError(t, c.failure(), "standard input", "--fresh")
	c.opts.Stdin = strings.NewReader("a\nb\nc\n")
	c.drain()
	c.want("a", "b", "c")
}

func TestASlowPipeHoldsBackNoRow(t *testing.T) {
	c := newCrawl(t, "file: '-'", "url")
	r, w := io.Pipe()
	defer w.Close()
	c.opts.Stdin = r
	source := c.open()
	defer source.Close()
	go io.WriteString(w, "http://a.test/\r\nhttp://b.") //nolint:errcheck // the rows show whether it was written
	c.feed(source, 1000)
	c.want("http://a.test/")

	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := source.Next(ctx, 1000); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestWhatEncodingCSVWritesIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 5))
	pieces := []string{"a", "茶", ",", ";", "\t", `"`, "\n", " ", "|", "0"}
	cell := func() string {
		text := "<"
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text + ">"
	}
	for range 30 {
		var text strings.Builder
		w := csv.NewWriter(&text)
		w.Comma, w.UseCRLF = []rune(",;\t|")[random.IntN(4)], random.IntN(2) == 0
		records, want := [][]string{{"x", "y"}}, []string(nil)
		for range 20 {
			records = append(records, []string{cell(), cell()})
			want = append(want, strings.Join(records[len(records)-1], "|"))
		}
		c := newCrawl(t, "file: seeds.csv", "x", "y")
		c.must(w.WriteAll(records))
		c.write("seeds.csv", text.String())
		c.drainWithKills(1 + random.IntN(9))
		c.want(want...)
	}
}

func TestLineEndingsAcrossBuffers(t *testing.T) {
	c := newCrawl(t, "file: seeds.txt", "url")
	c.write("seeds.txt", strings.Repeat("abc\r\n", 30_000))
	c.drain()
	c.want(slices.Repeat([]string{"abc"}, 30_000)...)
	if got := c.rows[len(c.rows)-1].Where; got != "seeds.txt:30000" {
		t.Error(got)
	}
}
