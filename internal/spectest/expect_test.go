package spectest

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestDifferences(t *testing.T) {
	long := strings.Repeat("x", 300)
	for _, c := range []struct{ name, expected, got, lines string }{
		{"equal numbers", `"links": [12.5, 3]`, `"links": [12.50, 3.0]`, ""},
		{"number and text", `"links": [7]`, `"links": ["7"]`, `links[0]: expected 7, got "7"`},
		{"beyond a float", `"links": [9007199254740993]`, `"links": [9007199254740992]`, "links[0]: expected 9007199254740993, got 9007199254740992"},
		{"one row more", `"links": [1, 3, 4]`, `"links": [1, 2, 3, 4]`, "links[1]: not expected; got 2"},
		{"one row less", `"links": [1, 2, 3]`, `"links": [2, 3]`, "links[0]: missing; expected 1"},
		{"null is not absent", `"updates": {"a": null}`, `"updates": {}`, "updates.a: missing; expected null"},
		{"a key left out expects nothing", `"rule": null`, `"links": [1]`, "links[0]: not expected; got 1"},
		{"only the verdict", `"links": [1]`, `"verdict": "fail"`, `verdict: expected "accept", got "fail"`},
		{"long text", `"rule": "` + long + `a"`, `"rule": "` + long + `b"`, `rule: expected ...` + long[:80] + `a", got ...` + long[:80] + `b"`},
	} {
		path := writeFile(t, filepath.Join(t.TempDir(), "expect.json"), "\uFEFF"+`{"version": 1, `+c.expected+"}")
		expected, err := readExpectation(path)
		must(t, err)
		// Of two members with one name, the later counts.
		lines, err := differences(expected, []byte(`{"version": 1, "verdict": "accept", "rule": null, "items": {}, "links": [], "updates": {}, `+c.got+"}"))
		must(t, err)
		want(t, c.name, strings.Join(lines, "\n"), c.lines)
	}
}

func TestManyDifferencesAreCounted(t *testing.T) {
	lines, err := differences(map[string]any{"links": []any{}}, []byte(`{"links": [`+strings.Repeat("1,", 29)+"1]}"))
	must(t, err)
	want(t, "lines after the limit", strings.Join(lines[maxDifferences:], "\n"), "and 10 more differences")
}

func TestUnusableExpectation(t *testing.T) {
	for content, problem := range map[string]string{" \n": "no expectation", "{": "not JSON", "[]": `no "version": 1`, `{"version": 2}`: `no "version": 1`} {
		_, err := readExpectation(writeFile(t, filepath.Join(t.TempDir(), "expect.json"), content))
		wantError(t, err, problem)
	}
}
