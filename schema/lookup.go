package schema

import (
	"path/filepath"

	"crawlrun/internal/suggest"
)

// DirOf is the folder, made absolute, that a path written at pos is relative
// to. It differs from Dir for what a spec takes from another by extends.
func (s *Spec) DirOf(pos Pos) string {
	if dir, ok := s.dirs[pos.File]; ok {
		return dir
	}
	return s.Dir
}

// PathAt makes absolute a path that is written at pos.
func (s *Spec) PathAt(pos Pos, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.DirOf(pos), path)
}

// ParserOf names the parser of a start entry, which is the first unless the entry says.
func (s *Spec) ParserOf(start Start) string {
	if start.Parse.Value == "" && len(s.Parsers) > 0 {
		return s.Parsers[0].Name.Value
	}
	return start.Parse.Value
}

// CheckParser reports a `parse` that names none of the spec's parsers.
func (s *Spec) CheckParser(name Text, diags *Diagnostics) {
	if _, ok := s.Parsers.Get(name.Value); !ok && name.IsSet() && len(s.Parsers) > 0 {
		diags.Errorf(name.Pos, "there is no parser %q; %s", name.Value, suggest.Hint(name.Value, s.Parsers.Names()))
	}
}

// HasSource reports whether the entry's rows come from a query, a file, a sitemap or Redis.
func (s Start) HasSource() bool {
	return s.SQL.IsSet() || s.File.IsSet() || s.Sitemap.IsSet() || s.Redis.IsSet()
}
