package sinks_test

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/sqldb"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
	"crawlrun/sinks/sinkspec"
)

var author = shape("author", "*name:string", "born:int")

func overwriting(s schema.Sink, names ...string) schema.Sink {
	list := texts(names...)
	s.Overwrite = &list
	return s
}

func TestMistakesInSinks(t *testing.T) {
	one, two := []value.Shape{author}, []value.Shape{note, author}
	for _, c := range []struct {
		shapes []value.Shape
		sinks  []schema.Sink
		want   string
	}{
		{one, []schema.Sink{toFile("a.xls")}, ".parquet, .tsv or .xlsx"},
		{one, []schema.Sink{toFile("a.parquet.gz")}, ".gz or .zst may follow"},
		{one, []schema.Sink{toFile("s3://a.csv")}, "a bucket and a key"},
		{two, []schema.Sink{toFile("a.parquet", "note", "author")}, "give each a file"},
		{[]value.Shape{shape(strings.Repeat("a", 32), "id")}, []schema.Sink{toFile("a.xlsx")}, "31 characters"},
		{[]value.Shape{shape("a", "_id")}, []schema.Sink{toProgram("cat")}, "rename it"},
		{one, []schema.Sink{toFile("${{ run.id }}.xls")}, ".parquet, .tsv or .xlsx"},
		{one, []schema.Sink{toFile("a.db")}, "sqlite:a.db"},
		{one, []schema.Sink{toFile("${{ item.name }}.csv")}, "item"},
		{one, []schema.Sink{toFile("a.csv"), toFile("./a.csv")}, "an earlier sink"},
		{one, []schema.Sink{toTable("a"), toTable("a")}, "an earlier sink"},
		{one, []schema.Sink{{Table: text("shop.a"), Database: schema.Fixed("sqlite:a.db")}}, "its own database"},
		{one, []schema.Sink{toFile("a.csv", "aut_hor")}, `did you mean "author"`},
		{one, []schema.Sink{overwriting(toTable("a"), "borm")}, `did you mean "born"`},
		{one, []schema.Sink{overwriting(toTable("a"), "name")}, "is in the key"},
		{[]value.Shape{note}, []schema.Sink{overwriting(toTable("a"))}, "has no key"},
		{two, []schema.Sink{toFile("a.jsonl")}, "say which"},
		{two, []schema.Sink{toFile("a.jsonl", "note")}, `no sink takes the item "author"`},
		{two, []schema.Sink{toFile("a.csv", "note", "author")}, "give each a file"},
		{two, []schema.Sink{toTable("a", "note", "author")}, "different keys"},
		{[]value.Shape{shape("a", "id", "ID")}, []schema.Sink{toTable("a")}, "one column"},
		{[]value.Shape{note, shape("a", "_item")}, nil, "rename it"},
		{nil, []schema.Sink{toTable("a")}, "no parser has items"},
	} {
		var diags schema.Diagnostics
		sinkspec.Compile(newCrawl(t, "", c.sinks...).spec, c.shapes, &diags)
		if len(diags.List) != 1 || !strings.Contains(diags.List[0].Message, c.want) {
			t.Errorf("got %v, want one mistake with %q", diags.List, c.want)
		}
	}
}

func TestStdoutNamesItemsOnlyIfThereAreSeveral(t *testing.T) {
	c := newCrawl(t, t.TempDir())
	var out bytes.Buffer
	c.opts.Stdout = &out
	c.run(notes(1)...)
	c.shapes = append(c.shapes, author)
	set := c.open()
	both := entry(2, item(note, 2, "y"), item(author, "Li", nil))
	c.write(set, both)
	c.write(set, both)
	const want = `{"n":1,"text":"x"}
{"_item":"note","n":2,"text":"y"}
{"_item":"author","name":"Li","born":null}
`
	if out.String() != want || !c.plan().StdoutOnly() {
		t.Errorf("got %s", &out)
	}
}

func TestClosedStdout(t *testing.T) {
	r, w, err := os.Pipe()
	check(errors.Join(err, r.Close()))
	defer w.Close()
	c := newCrawl(t, t.TempDir())
	c.opts.Stdout = w
	if _, err := c.open().Write(t.Context(), notes(1)); !errors.Is(err, sinks.ErrStdoutClosed) {
		t.Errorf("got %v", err)
	}
}

func TestOutputFlag(t *testing.T) {
	c := newCrawl(t, t.TempDir())
	c.shapes = append(c.shapes, author)
	_, err := c.plan().WithOutput("a.csv")
	wantError(t, err, "note, author", ".jsonl or .db")
	_, err = c.plan().WithOutput("a.txt")
	wantError(t, err, ".tsv", ".sqlite")

	plan := must(c.plan().WithOutput(c.path("out/all.db")))
	if want := []string{"table:note in out/all.db", "table:author in out/all.db"}; !slices.Equal(plan.Names(), want) || plan.StdoutOnly() {
		t.Errorf("the sinks are %q", plan.Names())
	}
	set := must(plan.Open(t.Context(), c.opts))
	c.write(set, entry(1, item(note, 1, "x"), item(author, "Li", 701)))
	check(set.Close())
	db := must(sqldb.Open(t.Context(), "sqlite:out/all.db", c.spec.Dir, sqldb.Options{}))
	defer db.Close()
	c.wantRows(db, "SELECT * FROM note, author", "1|x|Li|701")
}

func TestPathsAreTemplates(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("${{ vars.out }}"), toFile("${{ env.REGION }}/${{ run.id }}-${{ batch.id }}.TSV"))
	c.spec.Tasks = &schema.Tasks{Batch: &schema.Batch{}}
	c.opts.Run = value.Run{}
	check(c.plan().Check(t.Context(), c.opts))
	if left := must(os.ReadDir(c.spec.Dir)); len(left) > 0 {
		t.Errorf("Check left %v", left)
	}
	c.opts.Run = value.Run{ID: "r", HasBatch: true, BatchID: 7, BatchDate: time.Now()}
	c.run(notes(1)...)
	c.wantFile("a.csv", "n,text\n1,x\n")
	c.wantFile("eu/r-7.TSV", "n\ttext\n1\tx\n")

	c.spec.Globals.Vars["out"] = "a.txt"
	wantError(t, c.plan().Check(t.Context(), c.opts), "a.txt", "must end in")
	c.spec.Sinks = []schema.Sink{toFile("${{ env.ABSENT }}.csv")}
	wantError(t, c.plan().Check(t.Context(), c.opts), "ABSENT")
}

func TestItemWithNoSinkIsNotDropped(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("a.csv"), toFile("b.csv"))
	set := c.open()
	e := notes(1)[0]
	e.Only = "table:gone"
	_, err := set.Write(t.Context(), []sinks.Entry{e})
	wantError(t, err, "no longer has")
	e.Only = "file:b.csv"
	c.write(set, e)
	check(set.Finish(t.Context(), true))
	c.wantFile("a.csv", "n,text\n")
	c.wantFile("b.csv", "n,text\n1,x\n")
}
