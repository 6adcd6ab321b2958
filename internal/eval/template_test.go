package eval

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"crawlrun/internal/value"
)

func TestTemplates(t *testing.T) {
	for source, want := range map[string]string{
		``:                           `""`,
		`${{ item.seller }}`:         `{"name":"Ink","city":"Oslo"}`,
		`12`:                         `"12"`,
		`${{ item.price }}`:          `1299.00`,
		"${{ n }}\n":                 `3`,
		`${{ task.code }}`:           `"12"`,
		`${{n}}${{n}}`:               `"33"`,
		`a ${{ item.gone }}b`:        `"a b"`,
		`${{ {a: {b: 1}} }}`:         `{"a":{"b":1}}`,
		`{"n":{"m":${{ n }}}}`:       `"{\"n\":{\"m\":3}}"`,
		`${{ "}}\"" + '${{' }} ${x}`: `"}}\"${{ ${x}"`,
	} {
		template, errs := CompileTemplate(source, testNames())
		if errs != nil {
			t.Fatalf("%s: %v", source, errs)
		}
		if v, err := template.Eval(testScope()); err != nil || string(value.AppendJSON(nil, v)) != want {
			t.Errorf("%s: got %v, %v; want %s", source, v, err, want)
		}
	}
}

func TestTemplateMistakesAreAllPlaced(t *testing.T) {
	_, errs := CompileTemplate(`茶${{ item.x }}${{}}${{ n }`, testNames())
	if len(errs) != 3 || errs[0].Offset != 12 || errs[1].Offset != 19 || errs[2].Offset != 21 {
		t.Errorf("got %+v", errs)
	}
}

func TestSQL(t *testing.T) {
	for source, want := range map[string]string{
		`select 'it''s', "a\"" from t where a = ${{ task.code }}`:                  `select 'it''s', "a\"" from t where a = ? [12]`,
		`select 1 where a like ${{ "%" + task.code }} escape '\' and b = ${{ n }}`: `select 1 where a like ? escape '\' and b = ? [%12 3]`,
		"from ${{ raw(vars.table) }} -- it's\nwhere c in (${{ vars.cities }})":     "from book -- it's\nwhere c in (?, ?) [Oslo Lima]",
		`where a = '${{ n }}'`:                             "cannot stand inside SQL quotes",
		`where a like "%${{n}}%"`:                          "cannot stand inside SQL quotes",
		"from `${{ n }}`":                                  "raw(vars.table)",
		`a #>> '{b}' = ${{ n }} and a #- '{c}' ? ${{ n }}`: `a #>> '{b}' = ? and a #- '{c}' ¿ ? [3 3]`,
		`select $q$it's$q$, a$b$c, ${{ n }}`:               `a$b$c, ? [3]`,
		`do $$ begin perform ${{ n }}; end $$`:             "cannot stand inside SQL quotes",
		"#> it's\nselect ${{ n }}":                         "select ? [3]",
		`select 1 # ${{ n }}`:                              "comment",
		`/* ${{ n }} */`:                                   "comment",
		`${{ raw(task.code) }}`:                            "only vars",
		`in (${{ [] }})`:                                   "the list is empty",
	} {
		q, errs := CompileSQL(source, testNames())
		query, args, err := q.Bind(testScope(), func(text string) string { return strings.ReplaceAll(text, "?", "¿") })
		if got := fmt.Sprint(query, " ", args, errs, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func grid(t *testing.T, sources ...string) (*Grid, error) {
	c := new(Combinations)
	for i, source := range sources {
		axis, errs := CompileAxis(source, testNames())
		if errs != nil {
			t.Fatal(errs)
		}
		axis.Name = string(rune('a' + i))
		c.Axes = append(c.Axes, axis)
	}
	return c.Open(testScope())
}

func TestCombinations(t *testing.T) {
	g, err := grid(t, `1..1000000000000`, `vars.cities`, `2..ceil(page.total / 20)`)
	if err != nil || g.Len() != 4_000_000_000_000 {
		t.Fatal(g, err)
	}
	for index, want := range map[int]string{0: "[{a 1} {b Oslo} {c 2}]", 2: "[{a 1} {b Lima} {c 2}]", g.Len() - 1: "[{a 1000000000000} {b Lima} {c 3}]"} {
		if got := fmt.Sprint(g.At(index)); got != want {
			t.Errorf("%d: got %s, want %s", index, got, want)
		}
	}
	for _, empty := range []string{`2..1`, `[]`, `item.gone`} {
		if g, err := grid(t, `1..5`, empty); err != nil || g.Len() != 0 {
			t.Errorf("%s: got %v, %v", empty, g, err)
		}
	}
	for _, wrong := range []string{`1..2.5`, `1..item.gone`, `"1..5"`, fmt.Sprint("1..", math.MaxInt), fmt.Sprint("-5..", math.MaxInt)} {
		if _, err := grid(t, `1..5`, wrong); err == nil {
			t.Errorf("%s passed", wrong)
		}
	}
}

// inTwoSteps captures with the page at hand, and finishes from stored bytes without it.
func inTwoSteps(e *Expr) (v any, captured []any, err error) {
	split, errs := e.Split()
	if errs != nil {
		return nil, nil, errs[0]
	}
	stored, _, err := value.ReadValue(value.AppendValue(nil, split.Capture(testScope())))
	if err != nil {
		return nil, nil, err
	}
	revived, err := ReviveSplit(e.Source(), e.names.Globals)
	if err != nil {
		return nil, nil, err
	}
	v, err = revived.Finish(&Scope{Now: testScope().Now, Session: testScope().Session}, stored.([]any))
	return v, stored.([]any), err
}

func TestSplitGivesTheSameResults(t *testing.T) {
	for _, c := range results {
		for _, source := range []string{c[0], "[env.KEY, (" + c[0] + ")][1]"} {
			v, _, err := inTwoSteps(mustExpr(t, source))
			if got := string(value.AppendJSON(nil, v)); err != nil || got != c[1] {
				t.Errorf("%s: got %s, %v; want %s", source, got, err, c[1])
			}
		}
	}
}

func TestSplitCapturesJustEnough(t *testing.T) {
	for source, want := range map[string]string{
		`md5(text(".id") + env.KEY + vars.base)`:             `["id"]`,
		`len(body) + now().Unix()`:                           `[5]`,
		`now() - duration(task.age)`:                         `["1h0m0s"]`,
		`map(item.offers, string(.p + n) + env.KEY)`:         `[[{"p":2.50},{"p":1}],3]`,
		`let k = env.KEY; let url = item.id; [k, url, n]`:    `[7,3]`,
		`item.gone?.a.Format(env.KEY)`:                       `[null]`,
		`item.day.Format(env.NONE ?? "2006")`:                `["2026-03-04"]`,
		`item.gone != nil ? item.gone.x + env.KEY : "guard"`: `[false,{"error":"cannot read x from null; write ?. in place of . to get null"}]`,
	} {
		e := mustExpr(t, source)
		whole, err := e.Eval(testScope())
		if err != nil {
			t.Fatal(err)
		}
		v, captured, err := inTwoSteps(e)
		if err != nil || value.Text(captured) != want || value.Text(v) != value.Text(whole) {
			t.Errorf("%s: captured %s and gave %v, %v; want %s and %v", source, value.Text(captured), v, err, want, whole)
		}
	}
	for source, want := range map[string]string{`text(env.KEY)`: "when the page is gone", `item.gone.x + env.KEY`: "cannot read x from null"} {
		if _, _, err := inTwoSteps(mustExpr(t, source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, c := range results {
		f.Add("a ${{ " + c[0] + " }}")
	}
	f.Fuzz(func(t *testing.T, source string) {
		template, errs := CompileTemplate(source, testNames())
		for _, err := range errs {
			if err.Offset < 0 || err.Offset > len(source) {
				t.Errorf("offset %d is outside the source", err.Offset)
			}
		}
		if template == nil {
			return
		}
		for _, p := range template.Parts {
			if p.Expr == nil {
				continue
			}
			whole, err := p.Expr.Eval(testScope())
			if v, _, failed := inTwoSteps(p.Expr); err == nil && failed == nil && value.Text(value.Plain(whole)) != value.Text(v) {
				t.Errorf("whole, it gives %v; split, %v", whole, v)
			}
		}
	})
}
