package fetch

import (
	"errors"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"crawlrun/internal/web"
)

// readSaved reads a page from the folder that the crawl began in.
func (c *Client) readSaved(req *web.Request) (*web.Response, error) {
	start, startedSaved := web.FilePath(req.Start)
	path, ok := web.FilePath(req.URL)
	if !startedSaved || !ok {
		return nil, fail(Refused, "outside the folder", "only a crawl that begins on saved pages may read files, and only those in their folder")
	}
	folder := start
	if info, err := os.Stat(start); err != nil || !info.IsDir() {
		folder = filepath.Dir(start)
	}
	name, err := filepath.Rel(folder, path)
	if err != nil || !filepath.IsLocal(name) {
		return nil, fail(Refused, "outside the folder", "%s is outside %s, the folder of the saved pages", path, folder)
	}
	f, size, err := openSaved(folder, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fail(Refused, "missing file", "there is no file %s", path)
	} else if err != nil {
		return nil, fail(Refused, "unreadable file", "cannot read the saved page %s: %w", path, err)
	}
	defer f.Close()
	resp := &web.Response{URL: web.WithoutFragment(req.URL), Status: http.StatusOK, Header: http.Header{}, Jar: req.Jar}
	if filepath.Clean(f.Name()) != filepath.Clean(path) {
		resp.URL = web.FileURL(f.Name())
	}
	// Drop the charset that package mime adds, or it would override the page's own.
	if kind, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(f.Name())), ";"); kind != "" {
		resp.Header.Set("Content-Type", kind)
	}
	if err := c.readBody(req, resp, f, size); err != nil {
		return nil, badBody(path, err)
	}
	return resp, nil
}

// openSaved opens a file, or a folder's index.html. No symbolic link can lead it out of folder.
func openSaved(folder, name string) (*os.File, int64, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, 0, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err == nil && info.IsDir() {
		name = filepath.Join(name, "index.html")
		info, err = root.Stat(name)
	}
	if err != nil {
		return nil, 0, errors.Unwrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errors.New("it is not an ordinary file")
	}
	f, err := root.Open(name)
	return f, info.Size(), err
}
