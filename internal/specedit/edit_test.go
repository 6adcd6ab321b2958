package specedit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

func at(dotted string) (path Path) {
	for step := range strings.SplitSeq(dotted, ".") {
		if step[0] <= '9' {
			step = indexMark + step
		}
		path = append(path, step)
	}
	return path
}

type edit func(*Doc) error

func set(path string, v Value) edit      { return func(d *Doc) error { return d.Set(at(path), v) } }
func appendTo(path string, v Value) edit { return func(d *Doc) error { return d.Append(at(path), v) } }
func remove(path string) edit            { return func(d *Doc) error { return d.Remove(at(path)) } }

func TestEdits(t *testing.T) {
	typed := Map(Pair{"select", Text(".b")}, Pair{"type", Text("int")})
	for _, c := range []struct {
		before string
		do     edit
		after  string
	}{
		{"f: .a  # why\ng: 1\n", set("f.select", Text(".b")), "f: .b  # why\ng: 1\n"},
		{"f: '.a'\n", set("f.select", Text(".b")), "f: '.b'\n"},
		{"é: é\nf: {é: é, select: .a}", set("f.select", Text("a, b")), "é: é\nf: {é: é, select: \"a, b\"}"},
		{"f: .a\n", set("f", Text("#id")), "f: \"#id\"\n"},
		{"f: .a\n", set("f", Text("12")), "f: \"12\"\n"},
		{"f: .a\n", set("f", Literal("a${{b")), "f: a${{ \"${{\" }}b\n"},
		{"f: a, b # why\n", set("f.regex", Text(`(\d+)'`)), "f: {select: \"a, b\", regex: '(\\d+)'''} # why\n"},
		{"f:\n  - a # one\n  - b # two\n", set("f.type", Text("int")), "f:\n  select:\n    - a # one\n    - b # two\n  type: int\n"},
		{"f:\n    type: int # n\n    regex: x\n    select: .a\n\ng: 1\n", set("f", typed), "f:\n    type: int # n\n    select: .b\n\ng: 1\n"},
		{"f: # why\n  select: .a\ng: 1\n", set("f", Text(".b")), "f: .b # why\ng: 1\n"},
		{"f: >\n  a\n  b\n\ng: 1\n", set("f", Text(".b")), "f: .b\n\ng: 1\n"},
		{"f:\ng: 1\n", set("f.a.b", Word("null")), "f:\n  a:\n    b: null\ng: 1\n"},
		{"f: {a: 1, b: 2, c: 3}\n", remove("f.b"), "f: {a: 1, c: 3}\n"},
		{"f: {a: 1, b: 2}\n", remove("f.b"), "f: {a: 1}\n"},
		{"f:\n- a: 1\n  b: 2\n", remove("f.0.a"), "f:\n- b: 2\n"},
		{"f:\n- a\n# b\n- b\n- c\n", remove("f.1"), "f:\n- a\n# b\n- c\n"},
		{"f: .a\n", remove("f.type"), "f: .a\n"},
		{"follow: .a\n", set("follow.0.parse", Text("p")), "follow: {select: .a, parse: p}\n"},
		{"start: u # home\n", appendTo("start", Text("v")), "start: # home\n  - u\n  - v\n"},
		{"start: u\n", set("start.0.url", Text("v")), "start: v\n"},
		{"t:\n  a: 1 # one\n", appendTo("t", typed.Block()), "t:\n  - a: 1 # one\n  - select: .b\n    type: int\n"},
		{"a: 1\n", appendTo("t", typed.Block()), "a: 1\n\nt:\n  - select: .b\n    type: int\n"},
		{"a: &x {t: 1}\nf: {<<: *x}\n", set("f.t", Word("2")), "a: &x {t: 1}\nf: {<<: *x, t: 2}\n"},
		{"a: &x .a\nf: *x\n", set("f", Text(".b")), "a: &x .a\nf: .b\n"},
		{"f: &unused .a\n", set("f", Text(".b")), "f: &unused .b\n"},
	} {
		for _, form := range []func(string) string{
			func(s string) string { return s },
			func(s string) string { return bom + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			d, err := New("s.yaml", []byte(form(c.before)))
			if err == nil {
				err = c.do(d)
			}
			if err != nil || d.text != form(c.after) {
				t.Errorf("%q\n got %q, %v\nwant %q", form(c.before), d.text, err, form(c.after))
			}
		}
	}
}

func TestWhatIsWrittenElsewhereIsRefusedByName(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "base.yaml"), []byte("tests: [a]\nshort: .a\nlong: {select: .a, type: int}\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	const text = "extends: base.yaml\na: &x {t: {u: 1}}\nf: *x\ng: {<<: *x}\n"
	for i, c := range []struct {
		do   edit
		want string
	}{
		{set("a.t.u", Word("2")), "&x, on line 2, is also used on line 3"},
		{set("f.t", Word("2")), "the alias *x"},
		{set("g.t.v", Word("2")), "comes from the <<"},
		{remove("g.t"), "comes from the <<"},
		{appendTo("tests", Text("b")), "base.yaml"},
		{set("short.type", Text("int")), "base.yaml"},
		{set("long", Map(Pair{"select", Text(".b")})), "base.yaml"},
		{remove("long.type"), "base.yaml"},
	} {
		d, _ := New(filepath.Join(dir, "s.yaml"), []byte(text))
		if err := c.do(d); err == nil || !strings.Contains(err.Error(), c.want) || d.text != text {
			t.Errorf("edit %d gave %v and\n%s", i, err, d.text)
		}
	}
	d, _ := New(filepath.Join(dir, "s.yaml"), []byte(text))
	if err := d.Set(at("long.select"), Text(".b")); err != nil || d.text != text+"long:\n  select: .b\n" {
		t.Errorf("a base's key was not overridden: %v\n%s", err, d.text)
	}
}

func TestSave(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "real.yaml"), filepath.Join(dir, "link.yaml")
	if err := os.WriteFile(file, []byte("a: 1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(file, link); err != nil {
		t.Skip(err)
	}
	first, _ := Open(link)
	second, _ := Open(link)
	_, _ = first.Set(at("a"), Word("2")), second.Set(at("a"), Word("3"))
	if diff := first.Diff(); !strings.HasSuffix(diff, "-a: 1\n+a: 2\n") {
		t.Errorf("the diff is\n%s", diff)
	}
	if err := first.Save(); err != nil {
		t.Fatal(err)
	}
	if second.Save() == nil {
		t.Error("an edit of the old text replaced the new")
	}
	got, _ := os.ReadFile(file)
	if info, _ := os.Stat(file); string(got) != "a: 2\n" || info.Mode().Perm() != 0o600 {
		t.Errorf("the file has %q, and mode %v", got, info.Mode())
	}
}

var awkward = []string{"h1", "#id", "a, b", "[x]", "a: b", "a #b", `\d+`, "it's", `"q"`, "${{ x }}", "null", "1.50", "*", "- a", " a", "a\nb", "é\u00a0\u2028", "", "?", "a:", "@x", "> li", "{", "<<", "a?b"}

func randomValue(r *rand.Rand, depth int) Value {
	var v Value
	switch kind := r.IntN(4); {
	case depth == 0 || kind == 0:
		return Text(awkward[r.IntN(len(awkward))])
	case kind == 1:
		v = List(randomValue(r, depth-1), randomValue(r, depth-1))
	default:
		var pairs []Pair
		for _, i := range r.Perm(5)[:1+r.IntN(3)] {
			pairs = append(pairs, Pair{fmt.Sprint("k", i), randomValue(r, depth-1)})
		}
		v = Map(pairs...)
	}
	if r.IntN(4) > 0 {
		return v.Block()
	}
	return v
}

func randomPath(r *rand.Rand, n *yaml.Node) (path Path) {
	for len(n.Content) > 0 && (len(path) < 2 || r.IntN(3) > 0) {
		all := entries(n)
		i := r.IntN(len(all))
		step := Index(i)
		if n.Kind == yaml.MappingNode {
			step = all[i][0].Value
		}
		path, n = append(path, step), all[i][len(all[i])-1]
	}
	return path
}

// The library's own emitter writes the documents, so they have forms that this package never writes.
func TestAnyEditIsMadeAndLeavesTheRestAlone(t *testing.T) {
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 1))
		var middle strings.Builder
		enc := yaml.NewEncoder(&middle)
		enc.SetIndent(2 + r.IntN(3))
		if err := enc.Encode(Map(Pair{"m", randomValue(r, 3)}).Block().node); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(middle.String(), "\u2028") {
			continue // no spec holds it unescaped
		}
		eol := []string{"\n", "\r\n"}[r.IntN(2)]
		head, tail := "# top"+eol+"a:   'x'  # kept"+eol+eol, eol+"# end"+eol+"z: [1,2]"
		d, err := New("s.yaml", []byte(head+strings.ReplaceAll(middle.String(), "\n", eol)+tail))
		if err != nil {
			t.Fatal(err)
		}
		for range 6 {
			before, v := d.text, randomValue(r, 2)
			path := slices.Insert(randomPath(r, lookup(d.root, Path{"m"})), 0, "m")
			switch r.IntN(4) {
			case 0:
				if len(path) > 1 {
					err = d.Remove(path)
				}
			case 1:
				if err = d.Append(path, v); err == nil && !same(last(lookup(d.root, path)), v.node) {
					t.Fatalf("seed %d: nothing was appended to %s in\n%s", seed, path, d.text)
				}
			case 2:
				path = path.To("extra")
				fallthrough
			default:
				if err = d.Set(path, v); err == nil && !same(lookup(d.root, path), inOrderOf(lookup(d.root, path), v.node)) {
					t.Fatalf("seed %d: %s was not set in\n%s", seed, path, d.text)
				}
			}
			if err != nil || !strings.HasPrefix(d.text, head) || !strings.HasSuffix(d.text, tail) || strings.Count(d.text, eol) != strings.Count(d.text, "\n") {
				t.Fatalf("seed %d: %s = %s: %v\n%s\nbecame\n%s", seed, path, inline(v.node, false), err, before, d.text)
			}
		}
	}
}
