package spectest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"crawlrun/internal/trial"
	"crawlrun/internal/value"
	"crawlrun/schema"
)

// Snapshot is one test under one version of a spec, for a command that changes the spec and its tests together.
type Snapshot struct {
	Name string
	trial.Parsed
	// Got is what the page gives, and Want what it must give. Want is nil if there is no expectation yet.
	Got, Want map[string]any
	// File and Expect are relative to the spec's folder. Replaceable says that File is this spec's own recording.
	File, Expect string
	Replaceable  bool

	// outcome is Got with its keys in order.
	outcome value.Object
}

// Parser names the parser of a test.
func (s *Suite) Parser(index int) string {
	return cmp.Or(s.cases[index].src.Parser.Value, s.trial.Spec.Parsers[0].Name.Value)
}

// HasPage reports whether a test's response has been saved.
func (s *Suite) HasPage(index int) bool {
	_, _, found := s.cases[index].response()
	return found
}

// Stage makes a test read a response that is not on disk yet. Its path is relative to the spec's folder.
func (s *Suite) Stage(index int, saved *trial.Saved) { s.cases[index].staged = saved }

// Snapshot runs one test, and writes nothing.
func (s *Suite) Snapshot(ctx context.Context, index int) (*Snapshot, error) {
	c := s.cases[index]
	page, err := s.parse(ctx, c)
	if err != nil {
		return nil, err
	}
	in, file, _ := c.response()
	shot := &Snapshot{Name: c.name, Parsed: page, outcome: s.trial.Outcome(page), File: file, Expect: c.own.expect}
	shot.Replaceable = in == c.own && trial.IsRecording(in.path(file))
	got, err := value.ParseJSON(trial.JSON(shot.outcome))
	if err != nil {
		return nil, err
	}
	shot.Got = got.(map[string]any)
	in = c.expectationFiles()
	if shot.Want, err = readExpectation(in.path(in.expect)); err != nil && !errors.Is(err, errNoExpectation) {
		return nil, fmt.Errorf("cannot use %s: %w; mend it, or delete it", in.displayPath(in.expect), err)
	}
	return shot, nil
}

// Carry gives the test's expectation after a change to the spec, before which the page gave before.
// What the change did to the outcome is expected from now on, except where the test already failed.
func (s *Snapshot) Carry(before map[string]any) map[string]any {
	if s.Want == nil {
		return s.Got
	}
	return carry(s.Want, before, s.Got).(map[string]any)
}

func carry(want, before, after any) any {
	if Equal(want, before) {
		return after
	}
	switch w := want.(type) {
	case map[string]any:
		b, _ := before.(map[string]any)
		if a, ok := after.(map[string]any); ok {
			both := maps.Clone(w)
			maps.Copy(both, a)
			for name := range both {
				if both[name] = carry(member(w, name), member(b, name), member(a, name)); both[name] == (absent{}) {
					delete(both, name)
				}
			}
			return both
		}
	case []any:
		b, _ := before.([]any)
		if a, ok := after.([]any); ok && len(a) == len(w) {
			list := make([]any, len(w))
			for i := range list {
				list[i] = carry(w[i], element(b, i), a[i])
			}
			return list
		}
	}
	return want
}

// Equal compares two values of expectations, as a test does.
func Equal(a, b any) bool { return diff(nil, "", a, b) == nil }

// Differences has a line for each value of the outcome that an expectation does not have.
func (s *Snapshot) Differences(want map[string]any) []string {
	lines, _ := differences(want, trial.JSON(s.outcome)) // Snapshot has parsed it
	return lines
}

// Encode writes an expectation as --update would, with its keys in the order of the outcome's.
func (s *Snapshot) Encode(want map[string]any) []byte {
	return trial.JSON(orderedLike(want, s.outcome))
}

func orderedLike(v, model any) any {
	switch v := v.(type) {
	case map[string]any:
		fields, _ := value.Fields(model)
		rest := maps.Clone(v)
		ordered := value.Object{}
		for _, f := range fields {
			if own, ok := rest[f.Name]; ok {
				ordered = append(ordered, value.Field{Name: f.Name, Value: orderedLike(own, f.Value)})
				delete(rest, f.Name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(rest)) {
			ordered = append(ordered, value.Field{Name: name, Value: rest[name]})
		}
		return ordered
	case []any:
		models, _ := model.([]any)
		list := make([]any, len(v))
		for i := range v {
			list[i] = orderedLike(v[i], element(models, i))
		}
		return list
	}
	return v
}

// Folder is where a spec's tests keep their files unless they name others, relative to the spec's folder.
func Folder(specPath string) string { return filepath.Join("tests", slug(stemOf(specPath))) }

// FreeName makes a name for a new test out of a hint. No test of the spec and no file has it, nor has any
// name in taken. stem is the path of its response, less the extension.
func FreeName(spec *schema.Spec, hint string, taken []string) (name, stem string) {
	const longest = 50 // leaves room in a slug for the number
	base := []rune(slug(hint))
	hint = slug(string(base[:min(len(base), longest)]))
	cases := compile(spec, new(schema.Diagnostics))
	for n := 1; ; n++ {
		if name = hint; n > 1 {
			name = fmt.Sprintf("%s-%d", hint, n)
		}
		f := newFiles(spec.Path, spec.Dir, name, "", "")
		_, found := f.response()
		if !found && !exists(f.path(f.expect)) && !slices.Contains(taken, name) &&
			!slices.ContainsFunc(cases, func(c *testCase) bool { return c.own.stem == f.stem || c.own.expect == f.expect }) {
			return name, f.stem
		}
	}
}
