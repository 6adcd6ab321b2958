package e2e

import (
	"archive/zip"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
	goredis "github.com/redis/go-redis/v9"

	"crawlrun/internal/testserver"
	"crawlrun/internal/testsite"
)

// Each archive in testdata/format1 is a user's folder as the first release left
// it, with its spec, stores and outputs. They must never be written again by a
// later version: a new format gets a folder of its own.
var releasedBinary = flag.String("released.binary", "", "write testdata/format1 with this crawlrun, in place of testing with it")

// Stores hold absolute paths and URLs. So each folder is unpacked where it was
// written, and the site keeps its address by being reached through a proxy.
const releasedFolders = "/tmp/crawlrun-format1"

func viaProxy(spec string) string {
	return strings.Replace(spec, "\nhttp:", "\nhttp:\n  proxy: ${{ env.PROXY }}", 1)
}

// released gives a project as leave left it when the released binary ran it.
func released(t *testing.T, onRedis bool, spec string, site http.Handler, leave func(*project)) *project {
	name := strings.ReplaceAll(strings.TrimPrefix(t.Name(), "TestReleased"), "/", "-")
	archive := filepath.Join("testdata", "format1", name+".zip")
	p := &project{t: t, dir: filepath.Join(releasedFolders, name)}
	must(t, os.MkdirAll(releasedFolders, 0o777))
	lock := flock.New(p.dir + ".lock")
	must(t, lock.Lock())
	t.Cleanup(func() { _, _ = os.RemoveAll(p.dir), lock.Unlock() })
	must(t, os.RemoveAll(p.dir))

	if *releasedBinary == "" {
		files, err := zip.OpenReader(archive)
		must(t, err)
		defer files.Close()
		must(t, os.CopyFS(p.dir, files))
	} else {
		p.write("spec.yaml", spec)
	}
	p.setenv("PROXY", serve(t, site))
	var redis *testserver.RedisServer
	if onRedis {
		redis = testserver.Redis(t, "--dir", p.dir)
		p.setenv("CRAWLRUN_REDIS", redis.URL())
	}
	if *releasedBinary == "" {
		return p
	}

	// The wrapper drops its first argument, which is the test's own binary.
	p.wrapper = []string{"sh", "-c", `shift; exec "$0" "$@"`, *releasedBinary}
	leave(p)
	if onRedis {
		client := goredis.NewClient(&goredis.Options{Addr: redis.Addr()})
		defer client.Close()
		must(t, client.Save(t.Context()).Err())
	}
	file, err := os.Create(archive)
	must(t, err)
	files := zip.NewWriter(file)
	must(t, files.AddFS(os.DirFS(p.dir)))
	must(t, files.Close())
	must(t, file.Close())
	t.Skip("wrote " + archive)
	return nil
}

func onBothReleasedStores(t *testing.T, test func(t *testing.T, onRedis bool)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { test(t, false) })
	t.Run("redis", func(t *testing.T) { test(t, true) })
}

// killWithFullOutbox resumes a run while its database is locked, so that the
// kill finds requests queued, requests leased, and items that are not yet stored.
func (p *project) killWithFullOutbox(site *testsite.Site, db *database) {
	conn, err := db.db.Conn(p.t.Context())
	must(p.t, err)
	defer conn.Close()
	before := site.Requests()
	crawl := p.start("run", "spec.yaml")
	crawl.await("a request", func() bool { return site.Requests() > before })
	_, err = conn.ExecContext(p.t.Context(), "begin immediate")
	must(p.t, err)
	crawl.await("more requests", func() bool { return site.Requests() > before+20 })
	crawl.kill()
	_, err = conn.ExecContext(p.t.Context(), "rollback")
	must(p.t, err)
}

var fourAtOnce = strings.NewReplacer("concurrency: 32", "concurrency: 4", "lease: 30s", "lease: 1s")

// slowWhenWriting leaves time to lock a database in mid-run.
func slowWhenWriting(opts testsite.Options) testsite.Options {
	if *releasedBinary != "" {
		opts.Latency = 100 * time.Millisecond
	}
	return opts
}

func TestReleasedRunResumes(t *testing.T) {
	onBothReleasedStores(t, func(t *testing.T, onRedis bool) {
		site := testsite.New(slowWhenWriting(testsite.Options{Books: 60}))
		spec := fourAtOnce.Replace(viaProxy(testsite.ShelvesSpec)) + threeSinks + "queue: {lease: 1s}\n"
		p := released(t, onRedis, spec, site, func(p *project) {
			p.run(0, "run", "spec.yaml", "--limit", "15")
			p.killWithFullOutbox(site, p.sqlite("books.db"))
		})
		p.run(0, "run", "spec.yaml").says("resuming")
		p.holdsEveryBookOnce(site)
		if n := site.Requests(); n > 45 {
			t.Errorf("%d requests: pages that were done were fetched again", n)
		}
	})
}

func TestReleasedBatchResumes(t *testing.T) {
	onBothReleasedStores(t, func(t *testing.T, onRedis bool) {
		const tasks = 60
		site := testsite.New(slowWhenWriting(testsite.Options{Books: tasks, MissingEvery: 7}))
		spec := fourAtOnce.Replace(viaProxy(testsite.BatchSpec)) + "database: sqlite:books.db\n"
		p := released(t, onRedis, spec, site, func(p *project) {
			db := p.sqlite("books.db")
			db.addTasks(tasks)
			p.run(0, "run", "spec.yaml", "--limit", "15")
			p.killWithFullOutbox(site, db)
		})
		p.run(3, "run", "spec.yaml").says("resuming", "discarded")
		db := p.sqlite("books.db")
		db.endedRight(site, tasks)
		sameRows(t, db.rows("select id from book"), answerIDs(site))
	})
}

// The first run stores 20 books and fails on one, and the site then grows to 30.
func TestReleasedMarksAndFailuresHold(t *testing.T) {
	for name, dedup := range map[string]string{"requests": "{requests: forever}", "items": "{items: forever}"} {
		t.Run(name, func(t *testing.T) {
			onBothReleasedStores(t, func(t *testing.T, onRedis bool) {
				var broken atomic.Bool
				before, site := testsite.New(testsite.Options{Books: 20}), testsite.New(testsite.Options{Books: 30})
				handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					switch {
					case !broken.Load():
						site.ServeHTTP(w, r)
					case r.URL.Path == "/book/5":
						w.WriteHeader(http.StatusForbidden)
					default:
						before.ServeHTTP(w, r)
					}
				})
				spec := strings.Replace(viaProxy(testsite.ShelvesSpec), "each: article.book", "each: article.book\n        key: id", 1)
				p := released(t, onRedis, spec+threeSinks+"dedup: "+dedup+"\n", handler, func(p *project) {
					broken.Store(true)
					p.run(3, "run", "spec.yaml")
				})
				p.run(0, "failed", "spec.yaml").prints("/book/5")
				p.run(0, "status", "spec.yaml").prints("not passed")
				p.run(0, "retry", "spec.yaml")
				p.run(0, "run", "spec.yaml")
				p.holdsEveryBookOnce(site)
			})
		})
	}
}
