package schema

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// readFile reads no more than it takes to tell that a file is too large.
func readFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxFileSize+1))
}

// cause strips the path from a file error, since the message around it already has the path.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// mergedFile parses a file and merges it with those that it extends. chain holds the
// files that led to it. The result is nil if any of them cannot be used.
func (l *loader) mergedFile(path string, raw []byte, chain []string) *node {
	root := l.parseYAML(path, raw)
	if root == nil {
		return nil
	}
	if root.kind != yaml.MappingNode {
		l.errorf(root.text.Pos, "a spec is a map with keys such as start and parsers, but this is %s; begin each with \"key:\" at the start of a line", root.describe())
		return nil
	}
	l.spec.dirs[path] = filepath.Dir(absolute(path))
	var names []Text
	l.decodeKey(root, "extends", reflect.ValueOf(&names).Elem())
	var under *node
	for _, name := range names {
		base := l.base(name, append(chain, path))
		if base == nil {
			return nil
		}
		under = overlay(under, base)
	}
	if len(chain) == 0 && under != nil {
		l.checkOwnName(root, under, names[0].Pos)
	}
	return overlay(under, root)
}

// checkOwnName refuses to inherit a name, since the spec would share the state of its base.
func (l *loader) checkOwnName(root, base *node, extends Pos) {
	isName := func(p pair) bool { return p.key.Value == "name" }
	if i := slices.IndexFunc(base.pairs, isName); i >= 0 && !slices.ContainsFunc(root.pairs, isName) {
		l.errorf(extends, "this spec would inherit `name` from %s, and share its queue and history with every other that does; give it a `name` of its own",
			clip(base.pairs[i].key.Pos.File))
	}
}

func (l *loader) base(name Text, chain []string) *node {
	path := name.Value
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(name.Pos.File), path)
	}
	if i := slices.IndexFunc(chain, func(p string) bool { return absolute(p) == absolute(path) }); i >= 0 {
		l.errorf(name.Pos, "these specs extend each other in a circle: %s -> %s; remove one of the links", strings.Join(chain[i:], " -> "), path)
		return nil
	}
	if l.extended++; l.extended > maxExtended {
		l.errorf(name.Pos, "a spec may extend at most %d files in all; merge some of them", maxExtended)
		return nil
	}
	raw, err := readFile(path)
	if err != nil {
		l.errorf(name.Pos, "cannot read %s: %v; the path is relative to this file", clip(path), cause(err))
		return nil
	}
	return l.mergedFile(path, raw, chain)
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// overlay merges maps, and lets anything else replace what is under it. A key
// keeps its first place, since a field may read those before it.
func overlay(under, over *node) *node {
	if under == nil || under.kind != yaml.MappingNode || over.kind != yaml.MappingNode {
		return over
	}
	both := &node{kind: yaml.MappingNode, text: over.text, pairs: slices.Clone(under.pairs)}
	index := make(map[string]int, len(under.pairs))
	for i, p := range under.pairs {
		index[p.key.Value] = i
	}
	for _, p := range over.pairs {
		if i, ok := index[p.key.Value]; ok {
			both.pairs[i] = pair{p.key, overlay(both.pairs[i].value, p.value)}
		} else {
			both.pairs = append(both.pairs, p)
		}
	}
	return both
}
