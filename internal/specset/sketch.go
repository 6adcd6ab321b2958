package specset

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"gopkg.in/yaml.v3"

	"crawlrun/internal/suggest"
	"crawlrun/internal/textfile"
	"crawlrun/schema"
)

// maxRead is a little more than a spec may hold.
const maxRead = 1<<20 + 1

// A sketch is what a file's top level shows, without loading it as a spec.
type sketch struct {
	// readable says that the file is a YAML map or list. If not, text is all that is known.
	readable bool
	text     []byte

	isList            bool
	keys, bases, vars []string
}

// sketches holds each file that has been read, by its identity.
type sketches map[string]*sketch

func (all sketches) of(path string) *sketch {
	id := identity(path)
	if all[id] == nil {
		all[id] = readSketch(path)
	}
	return all[id]
}

func readSketch(path string) *sketch {
	// A pipe can be read only once, and that is left to the loader.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return &sketch{}
	}
	file, err := os.Open(path)
	if err != nil {
		return &sketch{}
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxRead))
	unreadable := &sketch{text: textfile.Decode(raw)}
	var doc yaml.Node
	if err != nil || len(raw) == maxRead || yaml.Unmarshal(unreadable.text, &doc) != nil || len(doc.Content) == 0 {
		return unreadable
	}
	if doc.Content[0].Kind == yaml.SequenceNode {
		return &sketch{readable: true, isList: true}
	}
	var top, vars map[string]yaml.Node
	if doc.Decode(&top) != nil || len(top) == 0 {
		return unreadable
	}
	// Mistakes in these two are the loader's to report.
	declared, extends := top["vars"], top["extends"]
	_ = declared.Decode(&vars)
	s := &sketch{readable: true, keys: slices.Collect(maps.Keys(top)), vars: slices.Collect(maps.Keys(vars))}
	for _, base := range append(extends.Content, &extends) {
		if name := base.Value; filepath.IsAbs(name) {
			s.bases = append(s.bases, name)
		} else if name != "" {
			s.bases = append(s.bases, filepath.Join(filepath.Dir(path), name))
		}
	}
	return s
}

// lineage gives a file and all that it extends, by their identities.
func (all sketches) lineage(path string) map[string]*sketch {
	found := map[string]*sketch{}
	for queue := []string{path}; len(queue) > 0; queue = queue[1:] {
		if id := identity(queue[0]); found[id] == nil {
			found[id] = all.of(queue[0])
			queue = append(queue, found[id].bases...)
		}
	}
	return found
}

// basesOf gives the identities of what the files extend. Files that extend each other in a circle are not among them.
func (all sketches) basesOf(paths []string) map[string]bool {
	bases := map[string]bool{}
	for _, path := range paths {
		for id := range all.lineage(path) {
			if all.lineage(id)[identity(path)] == nil {
				bases[id] = true
			}
		}
	}
	return bases
}

// isWhole reports whether a file, with its bases, has the keys that every spec needs.
func (all sketches) isWhole(path string) bool {
	var keys []string
	for _, s := range all.lineage(path) {
		keys = append(keys, s.keys...)
	}
	return slices.Contains(keys, "start") && slices.Contains(keys, "parsers")
}

// isPart reports whether a file is known not to be whole.
func (all sketches) isPart(path string) bool {
	for _, s := range all.lineage(path) {
		if !s.readable {
			return false
		}
	}
	return !all.isWhole(path)
}

// mayBeSpec is false for a list, and for a map that has a key which specs lack and, even misspelt, none that marks a spec.
func (all sketches) mayBeSpec(path string) bool {
	s := all.of(path)
	marks := func(key string) bool {
		_, near := suggest.Nearest(key, []string{"start", "parsers", "extends"})
		return near
	}
	return !s.isList && (slices.ContainsFunc(s.keys, marks) || !slices.ContainsFunc(s.keys, isForeign))
}

func isForeign(key string) bool {
	return !slices.ContainsFunc(reflect.VisibleFields(reflect.TypeFor[schema.Spec]()), func(f reflect.StructField) bool { return f.Tag.Get("key") == key })
}

func (all sketches) declares(path, name string) bool {
	for _, s := range all.lineage(path) {
		if slices.Contains(s.vars, name) || bytes.Contains(s.text, []byte(name)) {
			return true
		}
	}
	return false
}
