package fetch

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/secret"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// cacheVersion begins each entry. One of another version, or whose checksum is
// wrong, counts as absent, and is fetched and written anew.
// Format 1 has the same layout, but its keys left out http.headers and http.cookies.
const cacheVersion, formerCacheVersion = "crawlrun cache 2\n", "crawlrun cache 1\n"

// cookieHeaders are not cached, since they hold the session's secrets.
var cookieHeaders = []string{"Set-Cookie", "Set-Cookie2", "Authorization"}

// cache is the folder of http.cache, with a file for each response. A value from env in a response is
// stored as the variable's name. A nil cache is always empty.
type cache struct {
	dir     string
	secrets *secret.Set
}

func newCache(spec *schema.Spec) (*cache, error) {
	dir, err := specPath(spec, spec.HTTP.Cache)
	if dir == "" {
		return nil, err
	}
	return &cache{dir: dir, secrets: spec.Secrets()}, nil
}

func (c *cache) applies(req *web.Request) bool {
	return c != nil && req.CacheKey != "" && !web.IsSaved(req.URL)
}

// path hashes the render steps along with the key, since they change the page too.
func (c *cache) path(req *web.Request) string { return c.pathOf(req.CacheKey, req) }

func (c *cache) pathOf(cacheKey string, req *web.Request) string {
	key := []byte(cacheKey)
	if r := req.Render; r != nil {
		key = append(key, "\x00render"...)
		for _, s := range r.Steps {
			key = fmt.Appendf(key, "%q %d %d %q %q", s.Click, s.Times, s.Scroll, s.Fill, c.secrets.Redact(s.With))
		}
	}
	sum := sha256.Sum256(key)
	name := hex.EncodeToString(sum[:16])
	return filepath.Join(c.dir, name[:2], name[2:])
}

func (c *cache) has(req *web.Request) bool { return c.find(req) != "" }

// find gives the path of the request's entry, or "" if it has none.
func (c *cache) find(req *web.Request) string {
	if !c.applies(req) || req.Fresh {
		return ""
	}
	path := c.path(req)
	if version := versionOf(path); version == cacheVersion || version == formerCacheVersion {
		return path
	}
	if path = c.pathOf(req.FormerCacheKey, req); req.FormerCacheKey != "" && versionOf(path) == formerCacheVersion {
		return path
	}
	return ""
}

func versionOf(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	version := make([]byte, len(cacheVersion))
	n, _ := io.ReadFull(f, version) // a short file has no version
	return string(version[:n])
}

// load returns nil if the request has to be fetched.
func (c *cache) load(req *web.Request) *web.Response {
	path := c.find(req)
	if path == "" {
		return nil
	}
	if info, err := os.Stat(path); err != nil || req.Memory.Await(info.Size()) != nil {
		return nil
	}
	entry, _ := os.ReadFile(path) // what cannot be read is absent
	entry = entry[min(len(entry), len(cacheVersion)):]
	end := len(entry) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(entry[:end]) != binary.BigEndian.Uint32(entry[end:]) {
		return nil
	}
	r := value.Reader{Rest: entry[:end], Reveal: c.secrets.Reveal}
	flags := []byte(r.Take(3))
	resp := &web.Response{Status: int(binary.BigEndian.Uint16(flags)), Rendered: flags[2] == 1, URL: r.Text(), Header: http.Header{}, Jar: req.Jar}
	resp.Body = []byte(r.Text())
	for r.Err == nil && len(r.Rest) > 0 {
		resp.Header.Add(r.Text(), r.Text())
	}
	if r.Err != nil {
		return nil
	}
	if resp.URL == "" {
		resp.URL = web.WithoutFragment(req.URL)
	}
	return resp
}

func (c *cache) store(req *web.Request, resp *web.Response) error {
	if !c.applies(req) || IsTemporary(resp.Status) {
		return nil
	}
	entry, err := c.encode(req, resp)
	if err == nil && (c.secrets.HoldsEscaped(string(entry)) || secret.HoldsAny(string(entry), req.Secrets)) {
		err = os.RemoveAll(c.path(req)) // an older answer must not be replayed in its place
	} else if err == nil {
		err = c.write(c.path(req), entry)
	}
	if err != nil {
		return fail(Fatal, "cannot write", "cannot write to http.cache: %w", err)
	}
	return nil
}

func (c *cache) encode(req *web.Request, resp *web.Response) ([]byte, error) {
	body := resp.Body
	if resp.Spooled != "" {
		var err error
		if body, err = os.ReadFile(resp.Spooled); err != nil {
			return nil, err
		}
	}
	// The request's own URL is left out: it may hold a signature, which the mask would not hide.
	final := resp.URL
	if final == web.WithoutFragment(req.URL) {
		final = ""
	}
	var rendered byte
	if resp.Rendered {
		rendered = 1
	}
	mask := c.secrets.StoredMask()
	b := append(binary.BigEndian.AppendUint16([]byte(cacheVersion), uint16(resp.Status)), rendered)
	b = mask.AppendString(mask.AppendString(b, final), string(body))
	for name, values := range resp.Header {
		if slices.Contains(cookieHeaders, name) {
			continue
		}
		for _, value := range values {
			b = mask.AppendString(mask.AppendString(b, name), value)
		}
	}
	return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b[len(cacheVersion):])), nil
}

// write does not sync: the checksum detects an entry that a power cut has damaged.
func (c *cache) write(path string, entry []byte) error {
	dir, name := filepath.Split(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return atomicfile.Write(dir, name, entry, atomicfile.Options{Mode: 0o600, Concurrent: true})
}
