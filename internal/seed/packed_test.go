package seed

import (
	"archive/zip"
	"strings"
	"testing"

	"crawlrun/internal/tabular"
)

// workbookOf has a row for each line, and a cell for each part between bars.
func workbookOf(text string) string {
	cells := strings.NewReplacer("|", `</v></c><c t="str"><v>`, "\n", `</v></c></row><row><c t="str"><v>`).Replace(text)
	var b strings.Builder
	z := zip.NewWriter(&b)
	for name, part := range map[string]string{
		"xl/workbook.xml":            `<workbook><sheet name="Shops" id="a"/></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Target="shops.xml"/></Relationships>`,
		"xl/shops.xml":               `<worksheet><row><c t="str"><v>` + cells + `</v></c></row></worksheet>`,
	} {
		w, _ := z.Create(name)
		_, _ = w.Write([]byte(part))
	}
	_ = z.Close()
	return b.String()
}

func TestWorkbooksArraysAndGzip(t *testing.T) {
	const array = "\ufeff [\n{\"item_id\": \"007\", \"city\": \"Zürich\"},\n{\"Item_ID\": 8, \"City\": \"a, b\"}\n]\n"
	for name, text := range map[string]string{
		"rows.json":    array,
		"fenced.json":  "```json\n" + array[3:] + "```\n",
		"rows.json.gz": gzipped(array),
		"rows.csv.gz":  gzipped("item_id;city\n007;Zürich\n8;a, b\n"),
		"rows.xlsx":    workbookOf("Shops\n\nItem ID|City\n007|Zürich\n\n8|a, b"),
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrawl(t, "file: "+name, "item_id", "city")
			c.write(name, text)
			c.must(c.check())
			c.drainWithKills(1)
			c.want("007|Zürich", "8|a, b")
		})
	}
	c := newCrawl(t, "file: urls.json", "url")
	c.write("urls.json", `["http://a.test/", "http://b.test/"]`)
	c.drain()
	c.want("http://a.test/", "http://b.test/")
}

func TestBrokenArraysAndGzipAreRefused(t *testing.T) {
	packed := gzipped("url\nhttp://a.test/\n")
	for want, text := range map[string]string{
		"not closed after element 1": `[{"url": "a"}}`,
		"element 2":                  `[{"url": "a"}, {"url"`,
		"more text follows":          "[\"a\"]\n[\"b\"]",
		"longer than 4 MB":           `["` + strings.Repeat("x", 2*tabular.MaxRow) + `"]`,
		"unexpected EOF":             packed[:len(packed)-4],
	} {
		c := newCrawl(t, "file: rows", "url")
		c.write("rows", text)
		wantError(t, c.check(), want)
	}
}

func TestACommentInAJSONFileIsNamed(t *testing.T) {
	for _, text := range []string{"// shops\n[{\"url\": \"a\"}]", "[ /* shops */\n{\"url\": \"a\"}]"} {
		c := newCrawl(t, "file: rows.json", "url")
		c.write("rows.json", text)
		wantError(t, c.check(), "no comments")
	}
}
