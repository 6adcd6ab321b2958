package owner

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhichFileIsTheSameSpec(t *testing.T) {
	dir := t.TempDir()
	de, fr, beside := filepath.Join(dir, "de", "p.yaml"), filepath.Join(dir, "fr", "p.yaml"), filepath.Join(dir, "de", "v2.yaml")
	for _, path := range []string{de, fr, beside} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("de", filepath.Join(dir, "current")); err != nil {
		t.Fatal(err)
	}
	host, _ := os.Hostname()
	here, local := Copy{Host: host, Path: de, Outline: "a"}, Copy{Host: host, Path: de, Outline: "a", Local: true}
	away := Copy{Host: "elsewhere", Path: "/srv/p.yaml", Outline: "a", Local: true}
	for name, c := range map[string]struct {
		copies []Copy
		spec   Copy
		same   bool
	}{
		"no owner":                         {nil, Copy{Path: de}, true},
		"edited":                           {[]Copy{local}, Copy{Path: de, Outline: "b"}, true},
		"edited, through a link":           {[]Copy{local}, Copy{Path: filepath.Join(dir, "current", "p.yaml"), Outline: "b"}, true},
		"moved and edited":                 {[]Copy{{Host: host, Path: de + ".gone", Outline: "a"}}, Copy{Path: fr, Outline: "b"}, true},
		"another checkout":                 {[]Copy{here}, Copy{Path: fr, Outline: "a"}, true},
		"a new version beside it":          {[]Copy{local}, Copy{Path: beside, Outline: "a", Local: true}, true},
		"another machine":                  {[]Copy{away}, Copy{Path: de, Outline: "a", Local: true}, true},
		"edited, at the same path there":   {[]Copy{away}, Copy{Path: away.Path, Outline: "b"}, true},
		"edited, after another machine":    {[]Copy{away, here}, Copy{Path: de, Outline: "b"}, true},
		"another outline":                  {[]Copy{here}, Copy{Path: fr, Outline: "b"}, false},
		"another outline and machine":      {[]Copy{away}, Copy{Path: fr, Outline: "b"}, false},
		"the same text, with other files":  {[]Copy{away, local}, Copy{Path: fr, Outline: "a", Local: true}, false},
		"the same file under another name": {[]Copy{here}, Copy{Name: "fr", Path: de, Outline: "a"}, false},
	} {
		stored, _ := json.Marshal(record{format, c.copies})
		claim := Claim{Spec: c.spec}
		if _, err := claim.Apply(stored); (err == nil) != c.same || err != nil && !strings.Contains(err.Error(), "--adopt") {
			t.Errorf("%s: got %v", name, err)
		}
		adopted, err := Claim{Spec: c.spec, Adopt: true}.Apply(stored)
		if err == nil {
			_, err = claim.Apply(adopted)
		}
		if err != nil {
			t.Errorf("%s, adopted: %v", name, err)
		}
	}
}
