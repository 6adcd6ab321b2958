// Package spectest runs the tests that a spec lists, and records their pages.
//
// A result depends only on the spec, its vars and the saved response: not on the
// clock, the environment, the zone or where the files lie. Nothing is written
// outside the spec's folder, and no file that a person made is replaced.
package spectest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"crawlrun/internal/eval"
	"crawlrun/internal/suggest"
	"crawlrun/internal/trial"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

const expectSuffix = ".expect.json"

// extensions are those of a recording whose test names no file.
var extensions = []string{".html", ".json", ".xml", ".txt"}

// A testCase is one compiled test.
type testCase struct {
	src          schema.Test
	name         string
	url          *eval.Template
	task, parent *eval.Tree
	// dir is the folder of the spec that holds the test. The other paths are relative to it.
	dir, stem, expect string
}

// Check reports the mistakes in a spec's tests. It reads no file.
func Check(spec *schema.Spec, diags *schema.Diagnostics) { compile(spec, diags) }

func compile(spec *schema.Spec, diags *schema.Diagnostics) (cases []*testCase) {
	names := spec.Names(eval.Settings)
	owners := map[string]schema.Pos{}
	for _, src := range spec.Tests {
		c := &testCase{src: src, dir: spec.DirOf(src.Pos), url: diags.Template(src.URL, names)}
		c.task, c.parent = compileMap(src.Task, names, diags), compileMap(src.Parent, names, diags)
		if _, ok := spec.Parsers.Get(src.Parser.Value); !ok && src.Parser.IsSet() {
			diags.Errorf(src.Parser.Pos, "there is no parser %q; %s", src.Parser.Value, suggest.Hint(src.Parser.Value, spec.Parsers.Names()))
		}
		c.locate(spec, diags)
		// Some file systems ignore case.
		key := strings.ToLower(c.path(c.expect))
		if first, taken := owners[key]; taken {
			diags.Errorf(src.Pos, "this test and the one at line %d would share %s; give it a `name` or an `expect` of its own", first.Line, c.expect)
		}
		owners[key] = src.Pos
		cases = append(cases, c)
	}
	return cases
}

func compileMap(src schema.Map[schema.Node], names eval.Names, diags *schema.Diagnostics) *eval.Tree {
	if len(src) == 0 {
		return nil
	}
	return diags.Node(schema.Node{Kind: schema.NodeMap, Map: src}, names)
}

// locate names the test and its files.
func (c *testCase) locate(spec *schema.Spec, diags *schema.Diagnostics) {
	src := c.src
	c.name = cmp.Or(src.Name.Value, stemOf(src.File.Value), src.Parser.Value, "start")
	c.stem = filepath.Join("tests", slug(stemOf(cmp.Or(src.Pos.File, spec.Path))), slug(c.name))
	c.expect = filepath.Clean(cmp.Or(src.Expect.Value, c.stem+expectSuffix))
	for _, path := range []schema.Text{src.File, src.Expect} {
		if filepath.IsAbs(path.Value) {
			diags.Errorf(path.Pos, "a test with this path would pass on one machine only; write it relative to the spec, as in tests/%s", filepath.Base(path.Value))
		}
	}
	if src.File.IsSet() && filepath.Clean(src.File.Value) == c.expect {
		diags.Errorf(src.File.Pos, "the saved response and `expect` are the same file; end the name of `expect` in %s", expectSuffix)
	}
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

func (c *testCase) path(name string) string { return filepath.Join(c.dir, name) }

// file gives the saved response, and whether it is there.
func (c *testCase) file() (name string, found bool) {
	if name = c.src.File.Value; name != "" {
		return filepath.Clean(name), exists(c.path(name))
	}
	for _, ext := range extensions {
		if exists(c.path(c.stem + ext)) {
			return c.stem + ext, true
		}
	}
	return c.stem + extensions[0], false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// target works out which page the test is about, with no file.
func (c *testCase) target(spec *schema.Spec) (trial.Target, error) {
	scope := new(eval.Scope)
	task, err := c.task.Eval(scope)
	parent, parentErr := c.parent.Eval(scope)
	to := trial.Target{Parser: cmp.Or(c.src.Parser.Value, spec.Parsers[0].Name.Value)}
	to.Task, _ = task.(map[string]any)
	to.Parent, _ = parent.(map[string]any)
	if err = cmp.Or(err, parentErr); err != nil || c.url == nil {
		return to, err
	}
	text, err := c.url.Render(scope)
	if err != nil {
		return to, err
	}
	if to.URL, err = web.Parse(text); err != nil || !web.Split(to.URL).IsHTTP() {
		return to, fmt.Errorf("the test's url (line %d) must begin with https:// or http://; name a saved page with `file`", c.src.URL.Pos.Line)
	}
	return to, nil
}

// write puts a file in the spec's folder, whole. No link leads it out of there.
func (c *testCase) write(name string, data []byte) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%s is outside the spec's folder, where crawlrun writes nothing for tests; name a path inside it", name)
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	part := name + ".part"
	if err = root.MkdirAll(filepath.Dir(name), 0o777); err == nil {
		err = root.WriteFile(part, data, 0o666)
	}
	if err == nil {
		err = root.Rename(part, name)
	}
	if err != nil {
		_ = root.Remove(part) // it may not be there
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}
