// Package cache is the folder of http.cache, with a file for each response.
//
// It holds no secret: a value from env is stored as the variable's name, and cookies are left out. An
// entry that is damaged, or of an unknown version, counts as absent. So nothing is synced, any number
// of processes may share the folder, and any file in it may be deleted at any time.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/secret"
	"crawlrun/internal/web"
)

// robotsMaxAge is the longest that RFC 9309 lets a robots.txt be trusted.
const robotsMaxAge = 24 * time.Hour

// A Cache is safe for concurrent use. A nil one is always empty.
type Cache struct {
	Dir string
	// MaxAge is how long an entry answers before its site is asked again. With none, it answers for ever.
	MaxAge  *time.Duration
	Secrets *secret.Set
	Now     func() time.Time
}

// A State says what the cache can do for a request.
type State int

// The states of a request's entry.
const (
	// Absent means that the page must be fetched in full.
	Absent State = iota
	// Stale may be used if the site says that the page has not changed.
	Stale
	// Fresh answers without the site.
	Fresh
)

// An Entry is where a request's response is kept.
type Entry struct {
	State State
	// path is "" if there is no file. An Absent entry may have one, which only a replay reads.
	path string
	head head
}

func (c *Cache) applies(req *web.Request) bool {
	return c != nil && req.CacheKey != "" && !web.IsSaved(req.URL)
}

// path hashes the render steps along with the key, since they change the page too.
func (c *Cache) path(cacheKey string, req *web.Request) string {
	key := []byte(cacheKey)
	if r := req.Render; r != nil {
		key = append(key, "\x00render"...)
		for _, s := range r.Steps {
			key = fmt.Appendf(key, "%q %d %d %q %q", s.Click, s.Times, s.Scroll, s.Fill, c.Secrets.Redact(s.With))
		}
	}
	sum := sha256.Sum256(key)
	name := hex.EncodeToString(sum[:16])
	return filepath.Join(c.Dir, name[:2], name[2:])
}

// Find looks up a request's entry, and reads only its head.
func (c *Cache) Find(req *web.Request) Entry {
	if !c.applies(req) {
		return Entry{}
	}
	path := c.path(req.CacheKey, req)
	h, ok := readHead(path)
	if !ok && req.FormerCacheKey != "" {
		path = c.path(req.FormerCacheKey, req)
		h, ok = readHead(path)
		ok = ok && h.format1
	}
	if !ok {
		return Entry{}
	}
	return Entry{State: c.judge(h, req), path: path, head: h}
}

// judge says how far an entry with this head can be trusted.
func (c *Cache) judge(h head, req *web.Request) State {
	otherVersion := req.Version != "" && h.Version != digestOf(req.Version)
	switch {
	case req.Fresh:
		return Absent
	case c.MaxAge == nil && !otherVersion:
		return Fresh
	case !h.format1 && h.Sent != sentDigest(req):
		// The key leaves out the clock, so this may be another day's page, whose ETag says nothing of today's.
		return Absent
	case otherVersion || req.AlwaysAsk:
		return Stale
	}
	maxAge := *c.MaxAge
	if web.Split(req.URL).Target == "/robots.txt" {
		maxAge = min(maxAge, robotsMaxAge)
	}
	if age := c.Now().Sub(time.UnixMilli(h.Checked)); h.AlwaysAsk || age < 0 || age >= maxAge {
		return Stale
	}
	return Fresh
}

// Load gives the entry's response, whatever its state, or nil if there is none.
func (c *Cache) Load(e Entry, req *web.Request) *web.Response {
	if e.path == "" || req.Memory.Await(e.head.Size) != nil {
		return nil
	}
	file, _ := os.ReadFile(e.path) // what cannot be read is absent
	return decode(file, req, c.Secrets)
}

// Store keeps a response that the site has just sent or confirmed.
func (c *Cache) Store(req *web.Request, resp *web.Response) error {
	if !c.applies(req) {
		return nil
	}
	path := c.path(req.CacheKey, req)
	content, err := contentOf(req, resp, c.Secrets)
	if err != nil {
		return err
	}
	if c.Secrets.HoldsEscaped(string(content)) || secret.HoldsAny(string(content), req.Secrets) {
		return os.RemoveAll(path) // an older answer must not be replayed in its place
	}
	s := stamp{
		Checked: c.Now().UnixMilli(), Sent: sentDigest(req), Version: digestOf(req.Version), Size: int64(len(content)),
		// The pages that follow may need the cookies, which only the site can set again. And an error may have passed.
		AlwaysAsk: resp.RedirectSetCookie || len(resp.Header["Set-Cookie"]) > 0 || resp.Status >= http.StatusBadRequest,
	}
	return write(path, encode(s, content))
}

func write(path string, file []byte) error {
	dir, name := filepath.Split(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return atomicfile.Write(dir, name, file, atomicfile.Options{Mode: 0o600, Concurrent: true})
}
