// Package starter writes a first spec, with a saved site and tests that pass.
// It never replaces a file.
package starter

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"crawlrun/schema"
)

// In the paths and text of files, placeholder stands for the spec's name.
const placeholder = "NAME"

const schemaFile = "spec.schema.json"

//go:embed files
var files embed.FS

// ErrName is a name that could not stand unquoted in a spec, a path and a command.
var ErrName = errors.New("a spec's name is letters, digits, - and _, as in books or crawls/books")

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)

// longestName is not in validName, where a count would add milliseconds to the start of every command.
const longestName = 60

// A File is one that Write has made.
type File struct {
	Path    string
	content []byte
}

// Write makes the files for a spec at path, whose .yaml may be left off, and
// lists them, the spec first. A schema that is already there is left alone.
func Write(path string) ([]File, error) {
	dir, name := filepath.Split(strings.TrimSuffix(strings.TrimSuffix(path, ".yaml"), ".yml"))
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > longestName {
		return nil, ErrName
	}
	list, err := contents(dir, name)
	if err != nil {
		return nil, err
	}
	for _, f := range list {
		if _, err := os.Lstat(f.Path); err == nil {
			return nil, fmt.Errorf("%s is already there, so nothing was written; choose another name", f.Path)
		}
	}
	if _, err := os.Lstat(filepath.Join(dir, schemaFile)); err != nil {
		list = append(list, File{filepath.Join(dir, schemaFile), schema.JSONSchema()})
	}
	for i, f := range list {
		if err := f.create(); err != nil {
			for _, made := range list[:i] {
				_ = os.Remove(made.Path) // so that the same command can be given again
			}
			return nil, err
		}
	}
	return list, nil
}

func contents(dir, name string) (list []File, err error) {
	err = fs.WalkDir(files, "files", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := files.ReadFile(path)
		f := File{
			Path:    filepath.Join(dir, strings.ReplaceAll(strings.TrimPrefix(path, "files/"), placeholder, name)),
			content: []byte(strings.ReplaceAll(string(text), placeholder, name)),
		}
		if strings.HasSuffix(path, ".yaml") {
			list = append([]File{f}, list...)
		} else {
			list = append(list, f)
		}
		return err
	})
	return list, err
}

func (f File) create() error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
		return err
	}
	out, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = out.Write(f.content)
	if err = errors.Join(err, out.Close()); err != nil {
		_ = os.Remove(f.Path) // it is cut off
	}
	return err
}
