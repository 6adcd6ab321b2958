package schema

import (
	"fmt"
	"os"
	"regexp"
)

var scheme = regexp.MustCompile(`^(?:[a-zA-Z][a-zA-Z0-9+.-]+://|sqlite:)`)

// CheckLocal refuses a URL in the place of a path to write to. It would else become a folder such as "s3:".
func CheckLocal(path string) error {
	if s := scheme.FindString(path); s != "" {
		return fmt.Errorf("%s begins a URL, and this must be a path on this machine; name a local one, and copy from there afterwards", s)
	}
	return nil
}

// SameFile reports whether two paths name one file, by any links. The file need not exist.
func SameFile(a, b string) bool {
	x, err1 := os.Stat(a)
	y, err2 := os.Stat(b)
	if err1 != nil || err2 != nil {
		return absolute(a) == absolute(b)
	}
	return os.SameFile(x, y)
}

// InputAt says which of the spec's inputs a path names, as in "the spec", or gives "" for none.
func (s *Spec) InputAt(path string) string {
	for file := range s.dirs {
		if SameFile(path, file) {
			return "the spec"
		}
	}
	for _, start := range s.Start {
		for _, source := range []Setting{start.File, start.Sitemap} {
			name, _ := source.Get() // a variable that is unset is reported when the rows are read
			if name == "-" {
				name = "/dev/stdin"
			}
			if name != "" && SameFile(path, s.PathAt(source.Pos, name)) {
				return "a start file"
			}
		}
	}
	return ""
}
