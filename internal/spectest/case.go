// Package spectest runs the tests that a spec lists, and records their pages.
//
// A result depends only on the spec, its vars and the saved response: not on the
// clock, the environment, the zone or where the files lie. Nothing is written
// outside the spec's folder, and no file that a person made is replaced.
package spectest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/trial"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// A testCase is one compiled test.
type testCase struct {
	src          schema.Test
	name         string
	url          *eval.Template
	task, parent *eval.Tree
	// base holds the files of the spec that defines the test, and own those of the spec under test. They
	// differ if the test is inherited through `extends`. Reads fall back to base, and writes go to own.
	own, base *files
	// staged, if set, is read in place of the saved response. Its path is relative to own.
	staged *trial.Saved
}

// Check reports the mistakes in a spec's tests. It reads no file.
func Check(spec *schema.Spec, diags *schema.Diagnostics) { compile(spec, diags) }

func compile(spec *schema.Spec, diags *schema.Diagnostics) (cases []*testCase) {
	names := spec.Names(eval.Settings)
	owners := map[string]schema.Pos{}
	for _, src := range spec.Tests {
		c := &testCase{src: src, url: diags.Template(src.URL, names)}
		c.task, c.parent = compileMap(src.Task, names, diags), compileMap(src.Parent, names, diags)
		spec.CheckParser(src.Parser, diags)
		c.locate(spec, diags)
		// Some file systems ignore case.
		key := strings.ToLower(c.own.path(c.own.expect))
		if first, taken := owners[key]; taken {
			diags.Errorf(src.Pos, "this test and the one at line %d would share %s; give it a `name` or an `expect` of its own", first.Line, c.own.expect)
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
	holder := cmp.Or(src.Pos.File, spec.Path)
	c.base = newFiles(holder, spec.DirOf(src.Pos), c.name, src.File.Value, src.Expect.Value)
	if c.own = c.base; holder != spec.Path {
		name := stemOf(strings.TrimSuffix(c.base.expect, ExpectSuffix) + ".json")
		c.own = newFiles(spec.Path, spec.Dir, name, "", "")
	}
	for _, path := range []schema.Text{src.File, src.Expect} {
		if filepath.IsAbs(path.Value) {
			diags.Errorf(path.Pos, "a test with this path would pass on one machine only; write it relative to the spec, as in tests/%s", filepath.Base(path.Value))
		}
	}
	if src.File.IsSet() && filepath.Clean(src.File.Value) == c.base.expect {
		diags.Errorf(src.File.Pos, "the saved response and `expect` are the same file; end the name of `expect` in %s", ExpectSuffix)
	}
}

// response finds the saved response, and says whether it is there.
func (c *testCase) response() (in *files, name string, found bool) {
	if c.staged != nil {
		return c.own, c.staged.Path, true
	}
	if name, found = c.own.response(); found {
		return c.own, name, true
	}
	name, found = c.base.response()
	return c.base, name, found
}

// expectationFiles gives own, unless only base has an expectation.
func (c *testCase) expectationFiles() *files {
	if !exists(c.own.path(c.own.expect)) && exists(c.base.path(c.base.expect)) {
		return c.base
	}
	return c.own
}

// target evaluates the test's url, task and parent. It leaves File unset.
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
