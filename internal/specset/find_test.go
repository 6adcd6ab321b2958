package specset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const whole = "start: https://a.example/\nparsers: {p: {items: {i: {fields: {t: h1}}}}}\n"

// inFolder writes the files in a new working directory.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFind(t *testing.T) {
	type files = map[string]string
	for _, c := range []struct {
		name, args   string
		files        files
		want, passed string
	}{
		{"extensions", ".", files{"b.yml": whole, "a.yaml": whole, "C.YAML": whole, "a.yaml~": whole, "notes.txt": "", ".#a.yaml": "\x00"}, "C.YAML a.yaml b.yml", ""},
		{"a base", ".", files{"a.yaml": "extends: base.yaml\n" + whole, "base.yaml": "http: {rate: 1/s}"}, "a.yaml", "base.yaml"},
		{"a base in a glob", "a.yaml base.yaml", files{"a.yaml": "extends: [./base.yaml]\n" + whole, "base.yaml": "http: {}"}, "a.yaml", "base.yaml"},
		{"a base alone", "base.yaml", files{"base.yaml": "http: {}"}, "base.yaml", ""},
		{"a base's base", ".", files{"a.yaml": "extends: b.yaml\nstart: x", "b.yaml": "extends: c.yaml", "c.yaml": "parsers: {}"}, "a.yaml", "b.yaml c.yaml"},
		{"a whole spec that is extended", ".", files{"a.yaml": "extends: b.yaml", "b.yaml": whole}, "a.yaml b.yaml", ""},
		{"whole only with its base", ".", files{"a.yaml": "extends: b.yaml", "b.yaml": "extends: c.yaml\nstart: x", "c.yaml": "parsers: {}"}, "a.yaml b.yaml", "c.yaml"},
		{"a part that nothing extends", ".", files{"a.yaml": whole, "b.yaml": "http: {}"}, "a.yaml b.yaml", ""},
		{"a circle", ".", files{"a.yaml": "extends: b.yaml", "b.yaml": "extends: a.yaml", "c.yaml": "extends: c.yaml"}, "a.yaml b.yaml c.yaml", ""},
		{"broken ones", ".", files{"a.yaml": "start: [", "b.yaml": "", "c.yaml": "Starts: x\nparser: y", "d.yaml": "some words", "e.yaml": "x: 1\nx: 2"}, "a.yaml b.yaml c.yaml d.yaml e.yaml", ""},
		{"one whose base is missing", ".", files{"a.yaml": "extends: b.yaml", "b.yaml": "extends: gone.yaml"}, "a.yaml b.yaml", ""},
		{"other YAML", ".", files{"a.yaml": whole, "compose.yaml": "name: x\nservices: {}", "k8s.yaml": "kind: Job\n---\nkind: Pod", "list.yml": "- a"}, "a.yaml", "compose.yaml k8s.yaml list.yml"},
		{"other YAML by name", "a.yaml compose.yaml", files{"a.yaml": whole, "compose.yaml": "services: {}"}, "a.yaml compose.yaml", ""},
		{"as Windows saves it", ".", files{"a.yaml": "\ufeffextends: b.yaml\r\n" + whole, "b.yaml": "\xff\xfeh\x00t\x00t\x00p\x00:\x00"}, "a.yaml", "b.yaml"},
		{"twice", "d/a.yaml d ./d/ d/../d/a.yaml", files{"d/a.yaml": whole, "d/b.yaml": whole}, "d/a.yaml d/b.yaml", ""},
		{"missing", "a.yaml gone.yaml", files{"a.yaml": whole}, "a.yaml gone.yaml", ""},
		{"subfolders", ".", files{"a.yaml": whole, "de/b.yaml": "extends: ../base.yaml\n" + whole, "base.yaml": "http: {}", "tests/a/x.json": "", ".git/c.yaml": whole}, "a.yaml", "de base.yaml"},
		{"two folders down", ".", files{"a.yaml": whole, "eu/de/b.yaml": whole, "eu/fr/b.yaml": whole}, "a.yaml", "eu/de eu/fr"},
		{"a subfolder by name", ". de", files{"a.yaml": whole, "de/b.yaml": whole}, "a.yaml de/b.yaml", ""},
		{"a subfolder of bases", ".", files{"a.yaml": "extends: base/b.yaml", "base/b.yaml": whole}, "a.yaml", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			inFolder(t, c.files)
			set, err := Find(strings.Fields(c.args))
			if err != nil {
				t.Fatal(err)
			}
			var passed []string
			for _, text := range append(set.Unsearched, set.PassedOver...) {
				path, _, _ := strings.Cut(text, ":")
				passed = append(passed, filepath.ToSlash(path))
			}
			if got := filepath.ToSlash(strings.Join(set.Paths, " ")); got != c.want || strings.Join(passed, " ") != c.passed {
				t.Errorf("got %q, and passed over %q; want %q and %q", got, set.PassedOver, c.want, c.passed)
			}
		})
	}
}

func TestFindRefusesAFolderWithNoSpec(t *testing.T) {
	inFolder(t, map[string]string{"empty/notes.txt": "", "other/compose.yaml": "services: {}", "top/de/a.yaml": whole})
	for folder, want := range map[string]string{"empty": "holds no spec", "other": "holds no spec", "top": "name them, as in " + filepath.Join("top", "de")} {
		if _, err := Find([]string{"top/de", folder}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", folder, err, want)
		}
	}
}

// Kubernetes mounts a ConfigMap as links into a hidden folder.
func TestFindFollowsLinks(t *testing.T) {
	inFolder(t, map[string]string{"d/..data/a.yaml": whole})
	for link, target := range map[string]string{"d/a.yaml": "..data/a.yaml", "d/dangling.yaml": "gone", "current": "d"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	if set, err := Find([]string{"current", "d"}); err != nil || strings.Join(set.Paths, " ") != "current/a.yaml current/dangling.yaml" {
		t.Errorf("got %+v, %v", set, err)
	}
}
