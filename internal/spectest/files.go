package spectest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"crawlrun/internal/atomicfile"
)

// ExpectSuffix ends the name of an expectation.
const ExpectSuffix = ".expect.json"

// extensions are those of a recording whose test names no file.
var extensions = []string{".html", ".json", ".xml", ".txt"}

// files says where one spec keeps the response and the expectation of a test.
type files struct {
	// spec is its path as the user would type it, and dir its folder, made absolute.
	spec, dir string
	// These are relative to dir. named is the test's `file`. Without one, the response is stem plus an extension.
	stem, named, expect string
}

func newFiles(spec, dir, test, named, expect string) *files {
	stem := filepath.Join(Folder(spec), slug(test))
	return &files{spec: spec, dir: dir, stem: stem, named: named, expect: filepath.Clean(cmp.Or(expect, stem+ExpectSuffix))}
}

func stemOf(path string) string {
	_, name := filepath.Split(path)
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// slug keeps the letters and digits of a name, so that it is one harmless file name.
func slug(name string) string {
	const longest = 60
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
	runes := []rune(strings.Join(words, "-"))
	return cmp.Or(string(runes[:min(len(runes), longest)]), "test")
}

func (f *files) path(name string) string { return filepath.Join(f.dir, name) }

// displayPath gives a path as the user would type it.
func (f *files) displayPath(name string) string { return filepath.Join(filepath.Dir(f.spec), name) }

func (f *files) response() (name string, found bool) {
	if f.named != "" {
		return filepath.Clean(f.named), exists(f.path(f.named))
	}
	for _, ext := range extensions {
		if exists(f.path(f.stem + ext)) {
			return f.stem + ext, true
		}
	}
	return f.stem + extensions[0], false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// write replaces a file atomically. It refuses any path or symbolic link that leaves the spec's folder.
func (f *files) write(name string, data []byte) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%s is outside the spec's folder, where crawlrun writes nothing for tests; name a path inside it", name)
	}
	if err := atomicfile.Write(f.dir, name, data, atomicfile.Options{Mode: 0o666}); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}
