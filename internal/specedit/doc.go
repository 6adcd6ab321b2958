// Package specedit changes a spec's YAML text, and leaves every other byte as it was:
// comments, order, quoting, indentation, blank lines and line ends.
//
// An edit is made on the tree first (edit.go). The text is then patched where the two trees
// differ (patch.go), and read again. If it does not give the new tree, the edit is refused and
// the Doc stays as it was. An edit that would reach further than its path, through an anchor
// or into a base of `extends`, is refused too.
package specedit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"gopkg.in/yaml.v3"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/textfile"
)

// Doc is the text of one spec file.
type Doc struct {
	path string
	// saved is what the file held when it was read. It is nil if there was no file.
	saved []byte
	*source
	// bases are the trees of the specs that this one extends, at any remove.
	bases []base
}

type base struct {
	path string
	root *yaml.Node
}

// Open reads a spec file.
func Open(path string) (*Doc, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d, err := New(path, text)
	if err == nil {
		d.saved = text
	}
	return d, err
}

// New is Open for a file that is not there yet, and is to hold text.
func New(path string, text []byte) (*Doc, error) {
	if !utf8.Valid(text) {
		return nil, fmt.Errorf("cannot edit %s, which is not UTF-8; save it as UTF-8", path)
	}
	src, err := parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("cannot edit %s: %w", path, err)
	}
	d := &Doc{path: path, source: src}
	d.readBases(path, src.root)
	return d, nil
}

// readBases passes over a base that cannot be read, which loading the spec reports.
func (d *Doc) readBases(path string, root *yaml.Node) {
	const most = 32 // ends a circle
	for _, name := range asList(lookup(root, Path{"extends"})) {
		file := name.Value
		if !filepath.IsAbs(file) {
			file = filepath.Join(filepath.Dir(path), file)
		}
		text, _ := os.ReadFile(file)
		if src, err := parse(string(textfile.Decode(text))); err == nil && len(d.bases) < most {
			d.bases = append(d.bases, base{file, src.root})
			d.readBases(file, src.root)
		}
	}
}

// Bytes is the text with the edits so far. Load it before you Save: the editor knows YAML, not which keys a spec may have.
func (d *Doc) Bytes() []byte { return []byte(d.text) }

// Clone gives a Doc whose edits leave this one as it is.
func (d *Doc) Clone() *Doc { return new(*d) }

// Changed reports whether Save would change the file.
func (d *Doc) Changed() bool { return d.text != string(d.saved) }

// Diff is the edits as a unified diff, or "" if there are none.
func (d *Doc) Diff() string { return udiff.Unified(d.path, d.path, string(d.saved), d.text) }

// Save replaces the file atomically, through any symbolic link, and keeps its permissions.
// It refuses if the file has changed since it was read.
func (d *Doc) Save() error {
	if !d.Changed() {
		return nil
	}
	now, err := os.ReadFile(d.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !bytes.Equal(now, d.saved) {
		return fmt.Errorf("%s has changed since it was read, so it was left alone; give the command again", d.path)
	}
	path, mode := d.path, fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	if err := atomicfile.Write(filepath.Dir(path), filepath.Base(path), d.Bytes(), atomicfile.Options{Mode: mode, Concurrent: true}); err != nil {
		return fmt.Errorf("cannot write %s: %w", d.path, err)
	}
	if d.saved != nil {
		_ = os.Chmod(path, mode) // undoes the umask; the text is saved either way
	}
	d.saved = d.Bytes()
	return nil
}
