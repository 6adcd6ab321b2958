package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

// withBucket gives the project a bucket on a server of the tests' own, as env.BUCKET.
func (p *project) withBucket() (server *testserver.S3Server, bucket string) {
	server = testserver.S3(p.t)
	for name, value := range server.Env() {
		p.setenv(name, value)
	}
	bucket = server.NewBucket(p.t)
	p.setenv("BUCKET", bucket)
	return server, bucket
}

func (p *project) linesOf(program string, args ...string) []string {
	p.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v: %s", program, err, out)
	}
	return lines(string(out))
}

// The kills fall in start-up, in the crawl, and while a pause converts the files.
func TestEveryFormatHoldsEveryRowOnceAfterTwentyKills(t *testing.T) {
	t.Parallel()
	duckdb, python := testserver.Program(t, "duckdb"), testserver.Python(t, "openpyxl")
	site, base := catalogue(t, testsite.Options{Books: 3000, Latency: 50 * time.Millisecond})
	p := newProject(t, base, testsite.ShelvesSpec+`
sinks:
  - file: books.parquet
  - file: books.xlsx
  - file: books.json
  - file: books.csv.gz
  - file: books.jsonl.zst
  - file: s3://${{ env.BUCKET }}/in/books.parquet
  - run: [sh, -c, 'cat >part.$$ && mv part.$$ $(mktemp got.XXXXXXXX)']
`)
	server, bucket := p.withBucket()
	random := rand.New(rand.NewPCG(20, 15))
	for kill := range 20 {
		requests := site.Requests() + 20 + random.IntN(100)
		crawl := p.start("run", "spec.yaml")
		if kill%3 == 0 {
			time.Sleep(time.Duration(random.IntN(120_000)) * time.Microsecond)
		} else {
			crawl.await("more requests", func() bool { return site.Requests() > requests })
		}
		if kill%3 == 2 {
			before, _ := os.Stat(p.path("books.parquet"))
			crawl.signal(os.Interrupt)
			eventually(t, "the first file to be converted", func() bool {
				now, err := os.Stat(p.path("books.parquet"))
				return err == nil && !os.SameFile(before, now) || crawl.exited()
			})
		}
		crawl.kill()
	}
	p.run(0, "run", "spec.yaml", "--concurrency", "32").says("resuming", "uploaded")

	object, _ := server.Read(t, bucket, "in/books.parquet")
	p.write("object.parquet", object)
	for _, query := range []string{
		"id from 'books.parquet'", "id from 'object.parquet'", "id from 'books.json'", "id from 'books.csv.gz'", "id from 'books.jsonl.zst'",
		"id from (select distinct _id, id from read_ndjson('got.*'))",
	} {
		sameRows(t, p.linesOf(duckdb, "-list", "-noheader", "-c", "select "+query), answerIDs(site))
	}
	sameRows(t, p.linesOf(python, "-c", "import openpyxl\nfor c in openpyxl.load_workbook('books.xlsx')['book']['A'][1:]: print(c.value)"), answerIDs(site))
	if left, _ := filepath.Glob(p.path("books.*.[kp]*[tv]")); len(left) > 0 {
		t.Errorf("the run left %q", left)
	}
}

func TestUploadIsOwedUntilTheRunPasses(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	var atLastPage atomic.Pointer[func()]
	site := pages(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		if r.URL.Path == "/2" && !mended.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
		if do := atLastPage.Load(); do != nil && r.URL.Path == "/3" {
			(*do)()
		}
		heading(w, r.URL.Path)
	})
	p := newProject(t, site.base, headingSpec+oneAtATime+"retry: {retries: 0}\nsinks: [{file: 's3://${{ env.BUCKET }}/a.csv'}]\n")
	server, bucket := p.withBucket()
	wantObject := func(want string) {
		t.Helper()
		got, _ := server.Read(t, bucket, "a.csv")
		equal(t, "the object", strings.Join(lines(got), " "), want)
	}

	mended.Store(true)
	relay, nobody := testserver.NewRelay(t, server.Addr), fmt.Sprint("127.0.0.1:", testserver.FreePort(t))
	p.setenv("AWS_ENDPOINT_URL", "http://"+relay.Addr())
	atLastPage.Store(new(func() { relay.SwitchTo(nobody) }))
	p.run(1, "run", "spec.yaml").says("cannot upload s3://", "try again")
	atLastPage.Store(nil)
	relay.SwitchTo(server.Addr)
	p.run(0, "run", "spec.yaml")
	wantObject("heading /1 /2 /3")
	equal(t, "requests", site.hits("/1"), 1)

	mended.Store(false)
	p.run(3, "run", "spec.yaml").says("the upload to s3://")
	wantObject("heading /1 /2 /3")
	p.run(0, "accept", "spec.yaml")
	wantObject("heading /1 /3")
	mended.Store(true)
	p.run(0, "retry", "spec.yaml")
	wantObject("heading /1 /3 /2")
}

func TestOutputFlagTakesAnObject(t *testing.T) {
	t.Parallel()
	p := newProject(t, pathSite(t).base, headingSpec+oneAtATime+"sinks: [{file: a.json}]\n")
	server, bucket := p.withBucket()
	url := "s3://" + bucket + "/a.csv"
	p.run(2, "run", "spec.yaml", "-o", url, "--limit", "1").says("a trial uploads nothing")
	p.run(0, "run", "spec.yaml", "-o", url)
	got, _ := server.Read(t, bucket, "a.csv")
	equal(t, "the object", got, "heading\n/1\n/2\n/3\n")
}

func TestPauseAndTrialWriteConvertedFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, pathSite(t).base, headingSpec+oneAtATime+"sinks: [{file: a.json}]\n")
	p.run(0, "run", "spec.yaml", "--limit", "1", "-o", "trial.json")
	p.run(0, "run", "spec.yaml", "--limit", "1")
	for _, name := range []string{"trial.json", "a.json"} {
		equal(t, name, p.read(name), "[\n{\"heading\":\"/1\"}\n]\n")
	}
	p.run(0, "run", "spec.yaml")
	equal(t, "rows", strings.Count(p.read("a.json"), "heading"), 3)
	p.lacks("a.json.prev")
}

func TestFormatsThatCannotBeAddedTo(t *testing.T) {
	t.Parallel()
	p := newProject(t, pathSite(t).base, headingSpec)
	spec, lasting := p.read("spec.yaml"), "dedup: {items: forever}\n"
	for _, keys := range []string{
		lasting + "sinks: [{file: a.parquet}]", lasting + "sinks: [{file: 's3://bucket/a.csv'}]", "sinks: [{file: a.csv.gz, append: true}]",
	} {
		p.write("spec.yaml", spec+keys)
		p.run(2, "validate", "spec.yaml").says("cannot be added to", "${{ run.id }}")
	}
	p.write("spec.yaml", spec+lasting+"sinks: [{file: '${{ run.id }}.parquet'}, {file: a.xlsx, append: false}]")
	p.run(0, "validate", "spec.yaml")
	p.write("spec.yaml", spec+lasting)
	p.run(2, "run", "spec.yaml", "-o", "a.xlsx").says("cannot be added to")
}

func TestFailedProgramGetsItsItemsAgain(t *testing.T) {
	t.Parallel()
	site := pathSite(t)
	p := newProject(t, site.base, headingSpec+"sinks: [{run: [./load.sh, 'a; b']}]\n")
	p.run(1, "run", "spec.yaml").says("load.sh", "cannot be run")
	p.write("load.sh", "#!/bin/sh\necho the broker is down; exit 4\n")
	must(t, os.Chmod(p.path("load.sh"), 0o700))
	p.run(1, "run", "spec.yaml").says("exit status 4", "the broker is down")
	p.write("load.sh", "#!/bin/sh\ncat >>\"$1\"\n")
	p.run(0, "run", "spec.yaml")
	equal(t, "lines", strings.Count(p.read("a; b"), `{"_id":"`), 3)
}
