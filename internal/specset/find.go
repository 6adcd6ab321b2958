// Package specset turns a command's arguments into the specs that it works on,
// and finds those that would get in each other's way.
//
// A file is passed over only if it can be read and is plainly no spec of its own.
// Any other is kept, so that loading it says what is wrong. A folder's subfolders
// are never taken: `save` may put a site's files there, and a spec can run programs.
package specset

import (
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Set is what some arguments name.
type Set struct {
	// Paths are the specs, each once, in the order of the arguments and then by name.
	Paths []string
	// PassedOver has a sentence for each other YAML file, and Unsearched for each subfolder that holds specs.
	PassedOver, Unsearched []string
	// Several is false only if the one argument was a file.
	Several bool

	files sketches
}

// Find reads files and folders. It fails if a folder cannot be listed, or holds no spec.
func Find(args []string) (*Set, error) {
	s := &Set{Several: len(args) != 1 || IsFolder(args[0]), files: sketches{}}
	if !s.Several {
		// The file is left unread, since it may be a pipe.
		s.Paths = args
		return s, nil
	}
	var all, below []string
	named := map[string]bool{}
	for _, arg := range args {
		if !IsFolder(arg) {
			all, named[identity(arg)] = append(all, arg), true
			continue
		}
		files, folders, err := list(arg)
		if err != nil {
			return nil, fmt.Errorf("cannot read the folder: %w", err)
		}
		if !slices.ContainsFunc(files, s.files.mayBeSpec) {
			return nil, s.noSpecIn(arg, folders)
		}
		all, below = append(all, files...), append(below, folders...)
	}
	extended := s.files.basesOf(all)
	for folder, files := range subfolders(below, args) {
		maps.Copy(extended, s.files.basesOf(files))
		if slices.ContainsFunc(files, func(f string) bool { return !named[identity(f)] && !extended[identity(f)] && s.files.isWhole(f) }) {
			s.Unsearched = append(s.Unsearched, folder+": its specs are passed over, as it is a subfolder; name it too to use them")
		}
	}
	s.choose(all, named, extended)
	if len(s.Paths) == 0 {
		return nil, fmt.Errorf("there is no spec in %s, only what others extend", strings.Join(args, ", "))
	}
	return s, nil
}

func (s *Set) choose(paths []string, named, extended map[string]bool) {
	seen := map[string]bool{}
	for _, path := range paths {
		id := identity(path)
		switch {
		case seen[id]:
		case extended[id] && s.files.isPart(path):
			s.passOver(path, "only a base")
		case !named[id] && !s.files.mayBeSpec(path):
			s.passOver(path, "not a spec")
		default:
			s.Paths = append(s.Paths, path)
		}
		seen[id] = true
	}
}

func (s *Set) passOver(path, why string) {
	s.PassedOver = append(s.PassedOver, path+": passed over, as it is "+why)
}

// maxSubfolders bounds the look below a folder, where `save` may have put a whole site.
const maxSubfolders = 1000

// subfolders gives some folders and those below them, nearest first, each once and with its YAML files.
func subfolders(folders, except []string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		seen := map[string]bool{}
		isNew := func(folder string) bool {
			id := filepath.Dir(identity(filepath.Join(folder, "a file"))) // so that a link to a folder is that folder
			defer func() { seen[id] = true }()
			return !seen[id]
		}
		for _, folder := range except {
			isNew(folder)
		}
		for queue, looked := slices.Clone(folders), 0; len(queue) > 0 && looked < maxSubfolders; queue = queue[1:] {
			if !isNew(queue[0]) {
				continue
			}
			files, below, _ := list(queue[0]) // it is only looked at for the user's sake
			if queue, looked = append(queue, below...), looked+1; !yield(queue[0], files) {
				return
			}
		}
	}
}

func (s *Set) noSpecIn(folder string, below []string) error {
	for sub, files := range subfolders(below, nil) {
		if slices.ContainsFunc(files, s.files.isWhole) {
			return fmt.Errorf("the folder %s holds no spec, and subfolders are not searched; name them, as in %s", folder, sub)
		}
	}
	return fmt.Errorf("the folder %s holds no spec; a spec's name ends in .yaml or .yml", folder)
}

// Declares reports whether the spec at one of Paths has a var, or may have it. With several specs, --var is
// for those that do.
func (s *Set) Declares(path, name string) bool { return !s.Several || s.files.declares(path, name) }

// list gives a folder's YAML files and its subfolders, but no hidden ones, such as an editor's.
func list(folder string) (files, folders []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, e := range entries {
		path, ext := filepath.Join(folder, e.Name()), strings.ToLower(filepath.Ext(e.Name()))
		switch {
		case strings.HasPrefix(e.Name(), "."):
		case e.IsDir() || !e.Type().IsRegular() && IsFolder(path):
			folders = append(folders, path)
		case ext == ".yaml" || ext == ".yml":
			files = append(files, path)
		}
	}
	return files, folders, err
}

// IsFolder follows links.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// identity is equal for two ways to write one path. A link under another name is another
// spec, since a spec's name and relative paths come from where it is found.
func identity(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		path = abs
	}
	dir, rest := filepath.Split(path)
	if dir = filepath.Clean(dir); dir == path {
		return path
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return filepath.Join(resolved, rest)
	}
	return filepath.Join(identity(dir), rest)
}
