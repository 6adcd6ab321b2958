package learn

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"crawlrun/internal/atomicfile"
	"crawlrun/internal/specedit"
)

// A file is one to write, by its name in the spec's folder.
type file struct {
	name string
	data []byte
}

// commit writes the files that differ and then the spec, and lists them. If one cannot be written, it puts the others back.
func commit(dir string, files []file, doc *specedit.Doc) (wrote []string, err error) {
	var undo []func()
	defer func() {
		if err != nil {
			for _, step := range slices.Backward(undo) {
				step()
			}
		}
	}()
	// Steps of the undo ignore errors: the first says more.
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if !filepath.IsLocal(f.name) {
			return nil, fmt.Errorf("%s is outside the spec's folder, where crawlrun writes nothing for tests; move it inside", path)
		}
		old, unread := os.ReadFile(path)
		if unread == nil && bytes.Equal(old, f.data) {
			continue
		}
		for _, folder := range missingFolders(filepath.Dir(path)) {
			undo = append(undo, func() { _ = os.Remove(folder) })
		}
		write := func(data []byte) error { return atomicfile.Write(dir, f.name, data, atomicfile.Options{Mode: 0o666}) }
		if err = os.MkdirAll(dir, 0o777); err == nil {
			err = write(f.data)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot write %s: %w", path, err)
		}
		if wrote = append(wrote, path); unread == nil {
			undo = append(undo, func() { _ = write(old) })
		} else {
			undo = append(undo, func() { _ = os.Remove(path) })
		}
	}
	return wrote, doc.Save()
}

// missingFolders lists the folders that it takes to make dir, the outermost first.
func missingFolders(dir string) []string {
	if _, err := os.Stat(dir); err == nil || dir == filepath.Dir(dir) {
		return nil
	}
	return append(missingFolders(filepath.Dir(dir)), dir)
}
