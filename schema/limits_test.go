package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	bomb := func(first, level string) string {
		src := "x-0: &a0 " + first + "\n"
		for i := 1; i < 100; i++ {
			src += fmt.Sprintf("x-%d: &a%[1]d %s\n", i, strings.ReplaceAll(level, "*", fmt.Sprint("*a", i-1)))
		}
		return src
	}
	manyVars := "vars:\n"
	for i := range 1001 {
		manyVars += fmt.Sprintf("  v%d: 1\n", i)
	}
	for name, c := range map[string]struct{ src, want string }{
		"lists":           {bomb("lol", "[*, *, *, *, *]"), "aliases repeat more than"},
		"merges":          {bomb("{a: 1}", "{<<: [*, *, *]}"), "aliases repeat more than"},
		"long text":       {bomb(strings.Repeat("a", 500_000), "[*, *, *]"), "aliases repeat more than"},
		"nested by alias": {bomb("a", "[*]"), "nested more than 64"},
		"nested":          {"x-a: " + strings.Repeat("[", 70) + strings.Repeat("]", 70), "nested more than 64"},
		"never closed":    {"x-a: " + strings.Repeat("[", 20_000), "nested more than 64"},
		"size":            {strings.Repeat("# padding\n", 110_000), "larger than 1 MB"},
		"vars":            {manyVars, "at most 1000 vars"},
		"GBK":             {"name: \xb2\xe8", "books.yaml:3:7: the file is not UTF-8"},
		"escape":          {"name: a\x1b[2J", "books.yaml:3:8: the invisible character U+001B"},
		"line separator":  {"name: a\u2028b", "the invisible character U+2028"},
		"no-break space":  {"http:\n\u00a0\u00a0robots: false", "U+00A0"},
	} {
		t.Run(name, func(t *testing.T) { refused(t, minimal+c.src, Options{}, c.want) })
	}
}

func TestVarsCannotGrowWithoutBound(t *testing.T) {
	for _, doubled := range []string{"${{ vars.v%d }}${{ vars.v%[1]d }}", "${{ [vars.v%d, vars.v%[1]d] }}", "${{ [vars, %d] }}"} {
		src := minimal + "vars:\n  v0: seed\n"
		for i := range 60 {
			src += fmt.Sprintf("  v%d: %s\n", i+1, fmt.Sprintf(doubled, i))
		}
		refused(t, src, Options{}, "placeholders give more than")
	}
}

func TestExtendsIsBounded(t *testing.T) {
	files := map[string]string{"40.yaml": minimal}
	for i := range 40 {
		files[fmt.Sprintf("%d.yaml", i)] = fmt.Sprintf("extends: [%d.yaml, %[1]d.yaml]", i+1)
	}
	spec, diags := Load(filepath.Join(writeFiles(t, files), "20.yaml"), Options{})
	if got := report(diags); spec != nil || !strings.Contains(got, "at most 32 files") {
		t.Errorf("got %s", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range must(filepath.Glob("testdata/*/*.yaml")) {
		f.Add(must(os.ReadFile(path)))
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		if strings.Contains(string(src), "extends") {
			t.Skip("it would read whatever file it names")
		}
		spec, diags := Parse("fuzz.yaml", src, Options{LookupEnv: environment()})
		if spec == nil && !diags.Failed() {
			t.Error("no spec, and no mistake")
		}
		if text := report(diags); strings.ContainsAny(text, "\x1b\x00\r") {
			t.Errorf("a control character is in %q", text)
		}
	})
}
