package cache

import (
	"cmp"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"crawlrun/internal/web"
)

// A copy is an entry's file under a second name, "ENTRY-DIGEST", which the next response does not replace.

// KeepCopy copies the request's entry, in place of any copy with the same label.
// A cache with no MaxAge keeps none, as its entries stay as they are.
func (c *Cache) KeepCopy(req *web.Request, label string) error {
	if !c.applies(req) || c.MaxAge == nil {
		return nil
	}
	path, suffix := c.path(req.CacheKey, req), digestOf(label)
	if file, _ := os.ReadFile(path); file != nil { // what cannot be read is absent
		return write(path+"-"+hex.EncodeToString(suffix[:]), file)
	}
	return nil
}

// Copies lists the copies that are older than the request's entry, newest first.
func (c *Cache) Copies(req *web.Request) (copies []Entry) {
	current := c.Find(req)
	if current.path == "" {
		return nil
	}
	dir, name := filepath.Split(current.path)
	files, _ := os.ReadDir(dir) // what cannot be read is absent
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), name+"-") {
			continue
		}
		path := filepath.Join(dir, file.Name())
		if h, ok := readHead(path); ok && h.Checked < current.head.Checked {
			copies = append(copies, Entry{path: path, head: h})
		}
	}
	slices.SortFunc(copies, func(a, b Entry) int { return cmp.Compare(b.head.Checked, a.head.Checked) })
	return copies
}
