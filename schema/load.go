package schema

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// The limits of a spec. Those on aliases hold for all of its files together.
const (
	maxFileSize    = 1 << 20
	maxNesting     = 64
	maxAliasValues = 100_000
	maxAliasBytes  = 8 << 20
	maxVars        = 1000
	maxFilledBytes = 8 << 20
	maxExtended    = 32
)

// Options is what a spec is loaded with.
type Options struct {
	// Vars overrides the spec's vars, as --var does.
	Vars map[string]string
	// LookupEnv reads the environment. If nil, it is the process's own.
	LookupEnv func(name string) (string, bool)
	// Offline lets a key whose variable is unset keep its default, or take a
	// stand-in. Such a Spec is fit for checking, not for a crawl.
	Offline bool
}

// loader holds the state of one Load.
type loader struct {
	opts  Options
	spec  *Spec
	diags *Diagnostics
	// explained becomes Diagnostics.explained once the load is over.
	explained map[Pos]bool
	// badObjects holds the places of objects with missing or conflicting keys.
	badObjects []Pos
	// mistakes also counts those that follow from others, and are not reported.
	mistakes int
	// varSizes has the length, as text, of each var that has no mistake.
	varSizes map[string]int
	// These count towards the limits.
	filled   int
	aliased  weight
	extended int
}

// Load reads a spec and those that it extends. The Spec is nil only if one of
// them cannot be read as YAML. Otherwise it is as complete as its mistakes allow,
// so that later steps can add theirs to the same Diagnostics.
func Load(path string, opts Options) (*Spec, *Diagnostics) {
	src, err := readFile(path)
	if err != nil {
		diags := &Diagnostics{}
		diags.Errorf(Pos{File: path}, "cannot read the spec: %v", cause(err))
		return nil, diags
	}
	return Parse(path, src, opts)
}

// Parse is Load for a file that has already been read.
func Parse(path string, src []byte, opts Options) (*Spec, *Diagnostics) {
	l := newLoader(path, opts)
	root := l.mergedFile(path, src, nil)
	if root == nil {
		return nil, l.diags
	}
	l.loadVars(root)
	spec := reflect.ValueOf(l.spec).Elem()
	setDefaults(spec)
	l.decodeObject(root, spec, keyContext{pos: root.text.Pos})
	l.spec.fillImplied()
	l.loadSchedule()
	l.spec.Hash = digest(root, l.spec.Globals.Vars, func(string) bool { return true })
	l.spec.Definition = digest(root, l.spec.Globals.Vars, func(key string) bool { return key == "start" || key == "tasks" })
	l.spec.Outline = outline(root)
	l.spec.Fields = fieldsDigest(root)
	l.spec.digestLists(root)
	for _, pos := range l.badObjects {
		l.explained[pos] = true
	}
	l.diags.explained = l.explained
	return l.spec, l.diags
}

func newLoader(path string, opts Options) *loader {
	if opts.LookupEnv == nil {
		opts.LookupEnv = os.LookupEnv
	}
	return &loader{
		opts:      opts,
		spec:      &Spec{Path: path, Dir: filepath.Dir(absolute(path)), dirs: map[string]string{}},
		diags:     &Diagnostics{sources: map[string]*source{}},
		explained: map[Pos]bool{},
		varSizes:  map[string]int{allVars: 0},
	}
}

// errorf reports a mistake, unless one has been reported at the same place.
func (l *loader) errorf(pos Pos, format string, args ...any) {
	l.mistakes++
	if !l.explained[pos] {
		l.diags.Errorf(pos, format, args...)
	}
	l.explained[pos] = pos.Line > 0
}

// fillImplied sets the defaults that depend on other keys.
func (s *Spec) fillImplied() {
	if s.Name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(s.Path), filepath.Ext(s.Path))
	}
	if s.Queue.Key == "" {
		s.Queue.Key = "crawlrun:" + s.Name
	}
	if s.Tasks != nil && s.Tasks.Batch != nil && s.Tasks.Batch.Table == "" {
		s.Tasks.Batch.Table = s.Name + "_batch_record"
	}
	for i := range s.Parsers {
		if p := &s.Parsers[i].Value; p.Retry == nil {
			p.Retry = new(s.Retry)
		}
	}
}
