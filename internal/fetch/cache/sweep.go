package cache

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

// keepUnused is how long an entry that no run uses is kept, for replays.
const keepUnused = 30 * 24 * time.Hour

// ownName matches an entry, a copy, or what a crash left of one. The folder may hold the user's files too.
var ownName = regexp.MustCompile(`^([0-9a-f]{30}(-[0-9a-f]{16})?|\.crawlrun-\w+\.part)$`)

// Sweep removes the entries that are no longer used, once a run that began at started has finished.
// Any use of an entry that is older than MaxAge writes it again, so its file's time tells.
// A cache with no MaxAge keeps everything.
func (c *Cache) Sweep(ctx context.Context, started time.Time) (removed int) {
	if c == nil || c.MaxAge == nil {
		return 0
	}
	cutoff := started.Add(-*c.MaxAge).Add(-keepUnused)
	folders, _ := fs.Glob(os.DirFS(c.Dir), "[0-9a-f][0-9a-f]") // the pattern is well formed
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(c.Dir, folder)) // what cannot be read waits for the next sweep
		for _, file := range files {
			if ctx.Err() != nil {
				return removed
			}
			info, err := file.Info()
			if err == nil && info.ModTime().Before(cutoff) && ownName.MatchString(file.Name()) && os.Remove(filepath.Join(c.Dir, folder, file.Name())) == nil {
				removed++
			}
		}
	}
	return removed
}
