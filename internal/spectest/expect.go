package spectest

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/big"
	"os"
	"slices"

	"crawlrun/internal/textfile"
	"crawlrun/internal/trial"
	"crawlrun/internal/value"
)

// The most differences that are listed, and characters of a value that are shown.
const (
	maxDifferences = 20
	maxShown       = 160
)

var errNoExpectation = errors.New("no expectation")

// readExpectation reads an expectation, with defaults for the keys that it leaves out.
func readExpectation(path string) (map[string]any, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if data = bytes.TrimSpace(textfile.Decode(data)); len(data) == 0 {
		return nil, errNoExpectation
	}
	value, err := value.ParseJSON(data)
	if err != nil {
		return nil, fmt.Errorf("it is not JSON (%w)", err)
	}
	written, _ := value.(map[string]any)
	if written["version"] != trial.OutcomeVersion {
		return nil, fmt.Errorf(`it has no "version": %d, so it is no expectation of this crawlrun`, trial.OutcomeVersion)
	}
	want := map[string]any{"verdict": "accept", "rule": nil, "items": map[string]any{}, "links": []any{}, "updates": map[string]any{}}
	maps.Copy(want, written)
	return want, nil
}

// differences has a line for each value of an outcome that is not as expected.
func differences(want map[string]any, outcome []byte) ([]string, error) {
	value, err := value.ParseJSON(outcome)
	if err != nil {
		return nil, err
	}
	got := value.(map[string]any)
	if want["verdict"] != got["verdict"] {
		// The other differences follow from this one, so they are not listed.
		return diff(nil, "verdict", want["verdict"], got["verdict"]), nil
	}
	lines := diff(nil, "", want, got)
	if more := len(lines) - maxDifferences; more > 1 {
		lines = append(lines[:maxDifferences], fmt.Sprintf("and %d more differences", more))
	}
	return lines, nil
}

// absent stands for a member or element that one side does not have.
type absent struct{}

func diff(lines []string, path string, want, got any) []string {
	switch w := want.(type) {
	case map[string]any:
		if g, ok := got.(map[string]any); ok {
			return diffMaps(lines, path, w, g)
		}
	case []any:
		if g, ok := got.([]any); ok {
			return diffLists(lines, path, w, g)
		}
	default:
		if want == got || sameNumber(want, got) {
			return lines
		}
	}
	switch (absent{}) {
	case got:
		return append(lines, fmt.Sprintf("%s: missing; expected %s", path, excerpt(want, 0)))
	case want:
		return append(lines, fmt.Sprintf("%s: not expected; got %s", path, excerpt(got, 0)))
	}
	from := max(0, commonStart(want, got)-maxShown/2)
	return append(lines, fmt.Sprintf("%s: expected %s, got %s", path, excerpt(want, from), excerpt(got, from)))
}

func diffMaps(lines []string, path string, want, got map[string]any) []string {
	if path != "" {
		path += "."
	}
	both := maps.Clone(want)
	maps.Copy(both, got)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		lines = diff(lines, path+name, member(want, name), member(got, name))
	}
	return lines
}

func member(m map[string]any, name string) any {
	if value, ok := m[name]; ok {
		return value
	}
	return absent{}
}

// diffLists skips a common tail, so that one row more or less is one difference.
func diffLists(lines []string, path string, want, got []any) []string {
	for len(want) != len(got) && len(want) > 0 && len(got) > 0 && diff(nil, "", want[len(want)-1], got[len(got)-1]) == nil {
		want, got = want[:len(want)-1], got[:len(got)-1]
	}
	for i := range max(len(want), len(got)) {
		lines = diff(lines, fmt.Sprintf("%s[%d]", path, i), element(want, i), element(got, i))
	}
	return lines
}

func element(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return absent{}
}

// sameNumber compares numbers by value, since JSON formatters rewrite 12.50 as 12.5.
func sameNumber(a, b any) bool {
	x, ok := new(big.Rat).SetString(string(value.AppendJSON(nil, a)))
	y, alsoOK := new(big.Rat).SetString(string(value.AppendJSON(nil, b)))
	return ok && alsoOK && x.Cmp(y) == 0
}

func jsonRunes(v any) []rune { return []rune(string(value.AppendJSON(nil, v))) }

func commonStart(a, b any) (n int) {
	x, y := jsonRunes(a), jsonRunes(b)
	for n < min(len(x), len(y)) && x[n] == y[n] {
		n++
	}
	return n
}

func excerpt(value any, from int) string {
	all := jsonRunes(value)
	to := min(len(all), from+maxShown)
	text := string(all[from:to])
	if from > 0 {
		text = "..." + text
	}
	if to < len(all) {
		text += "..."
	}
	return text
}
