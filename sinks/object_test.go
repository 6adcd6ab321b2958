package sinks_test

import (
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"

	"crawlrun/internal/testserver"
	"crawlrun/internal/value"
	"crawlrun/schema"
	"crawlrun/sinks"
)

// useS3 gives the crawl a bucket, which its spec reads as env.BUCKET.
func useS3(c *crawl, _ bool) {
	server := testserver.S3(c.T)
	for name, v := range server.Env() {
		c.Setenv(name, v)
	}
	c.Setenv("BUCKET", server.NewBucket(c.T))
}

func (c *crawl) upload(entries ...sinks.Entry) {
	set := c.open()
	c.write(set, entries...)
	check(set.Finish(c.Context(), true))
	check(errors.Join(set.Uploaders()[0].Upload(c.Context()), set.Close()))
}

func (c *crawl) wantObject(key, want string) {
	c.Helper()
	data, _ := testserver.S3(c.T).Read(c.T, os.Getenv("BUCKET"), key)
	if got := strings.Join(notesIn(key, data), " "); got != want {
		c.Fatalf("%s holds the notes %.200q, want %.200q", key, got, want)
	}
}

var s3Object = kind{
	spec:  []schema.Sink{toFile("s3://${{ env.BUCKET }}/in/a.csv.gz")},
	setUp: useS3,
	want: func(c *crawl, numbers []string) {
		c.Helper()
		check(c.last.Close())
		c.upload()
		c.wantObject("in/a.csv.gz", strings.Join(numbers, " "))
	},
	interrupt: convertedKind("").interrupt,
	exclusion: sinks.ErrLocked,
}

func TestBucketIsCheckedAtTheStart(t *testing.T) {
	c := s3Object.start(t, false)
	for _, wrong := range []struct{ name, value, want string }{
		{"BUCKET", "absent", "bucket does not exist"},
		{"AWS_SECRET_ACCESS_KEY", "wrong", "signature"},
		{"AWS_ENDPOINT_URL", "127.0.0.1:1", "must be http://"},
	} {
		right := os.Getenv(wrong.name)
		t.Setenv(wrong.name, wrong.value)
		wantError(t, c.plan().Check(t.Context(), c.opts), "s3://", wrong.want)
		wantError(t, c.openError(), "s3://", wrong.want)
		t.Setenv(wrong.name, right)
	}
}

func TestRowsThatWereNeverUploadedAreKept(t *testing.T) {
	c := newCrawl(t, t.TempDir(), toFile("s3://${{ env.BUCKET }}/${{ run.id }}.json"))
	useS3(c, false)
	var log strings.Builder
	c.opts.Append, c.opts.Log = true, slog.New(slog.NewTextHandler(&log, nil))
	c.upload(notes(1)...)
	c.opts.Run = value.Run{ID: "killed"}
	c.crash(notes(2)...)
	c.opts.Run = value.Run{ID: "third"}
	c.upload(notes(3)...)
	c.wantObject("first.json", "1")
	c.wantObject("third.json", "3")
	c.wantNone("state/sinks/*/*/first.json")
	c.wantNotesIn(c.only("state/sinks/*/*/killed.json"), "2")
	if !strings.Contains(log.String(), "never uploaded") {
		t.Errorf("the log is %s", &log)
	}

	check(os.RemoveAll(c.path("state")))
	wantError(t, c.openError(), "third.json", "must add to it")
}
