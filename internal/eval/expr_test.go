package eval

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/secret"
	"crawlrun/internal/value"
)

func dec(s string) value.Decimal {
	d, err := value.ParseDecimal(s)
	if err != nil {
		panic(err)
	}
	return d
}

// shelf is a page on which every selector but ".none" finds its own name.
type shelf struct{}

func (shelf) Exists(sel string) (bool, error) { return sel != ".none", nil }
func (shelf) Texts(sel string) ([]any, error) { return []any{sel, sel}, nil }
func (shelf) Text(sel string) (any, error) {
	if sel == ".none" {
		return nil, nil
	}
	return strings.TrimPrefix(sel, "."), nil
}
func (shelf) FormOf(string) (map[string]any, error) { return map[string]any{"csrf": "t1"}, nil }

func environment(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) { v, ok := values[name]; return v, ok }
}

func testNames() Names {
	vars := map[string]any{"base": "http://books.test", "cities": []any{"Oslo", "Lima"}, "table": "book"}
	return Names{
		Globals: NewGlobals(vars, environment(map[string]string{"KEY": "s3cret key"})),
		Has:     ^Name(0),
		Item:    []string{"price", "id", "day", "seller", "offers", "gone", "weight"},
		Page:    []string{"total"},
		Session: []string{"token"},
		Locals:  map[string]Members{"n": nil, "fill": {"book": {"price": nil}}},
		Selector: func(src string) error {
			if strings.HasSuffix(src, "[") {
				return errors.New("bad selector")
			}
			return nil
		},
	}
}

func testScope() *Scope {
	now := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	return &Scope{
		Now: now, URL: "http://books.test/s?q=red+tea&p=2&odd=5%#x", Status: 200, PageNo: 2, Doc: shelf{},
		Run:     value.Run{ID: "r1", BatchID: 7, BatchDate: time.Date(2026, 3, 4, 0, 0, 0, 0, time.FixedZone("", 8*3600))},
		Headers: http.Header{"Content-Type": {"text/html"}, "Vary": {"a", "b"}},
		Task:    map[string]any{"id": 9007199254740993, "code": "12", "age": "1h"},
		Session: map[string]any{"token": "tk"},
		Locals:  []value.Field{{Name: "n", Value: 3}},
		Page:    func(string) (any, error) { return 41, nil },
		Body:    func() (string, error) { return "hello", nil },
		Item: []value.Field{
			{Name: "price", Value: dec("1299.00")}, {Name: "id", Value: 7}, {Name: "day", Value: value.DateOf(now)}, {Name: "gone", Value: nil}, {Name: "weight", Value: 0.1},
			{Name: "seller", Value: value.Object{{Name: "name", Value: "Ink"}, {Name: "city", Value: "Oslo"}}},
			{Name: "offers", Value: []any{value.Object{{Name: "p", Value: dec("2.50")}}, value.Object{{Name: "p", Value: 1}}}},
		},
	}
}

// results pairs an expression with its value as JSON.
var results = [][2]string{
	{`item.price`, `1299.00`}, {`item.price == 1299`, `true`}, {`item.price > 1298.99`, `true`},
	{`item.price * 1.1`, `1428.900`}, {`item.price / 2`, `649.50`}, {`-item.price`, `-1299.00`},
	{`0.1 + 0.2 == 0.3`, `true`}, {`item.weight == 0.1`, `true`}, {`item.weight * 2`, `0.2`},
	{`6 / 3`, `2`}, {`1 / 3`, `0.3333333333333333`}, {`7 % 4`, `3`}, {`7.5 % 2`, `1.5`},
	{`2 ** 64`, `18446744073709551616`}, {`2 ** -2`, `0.25`}, {`4 ** 0.5`, `2`}, {`1 < 2 < 3`, `true`},
	{`9223372036854775807 + 1`, `9223372036854775808`}, {`abs(-9223372036854775807 - 1)`, `9223372036854775808`},
	{`task.id == 9007199254740993`, `true`}, {`task.id == 9007199254740992`, `false`}, {`task.id + 2`, `9007199254740995`},
	{`task.id > float(task.id)`, `true`}, {`string(task.id)`, `"9007199254740993"`},
	{`item.price in [1, 1299]`, `true`}, {`1 in ["a", 2]`, `false`}, {`status not in [404]`, `true`},
	{`status in 200..2000000000`, `true`}, {`2.5 in 1..3`, `false`}, {`"name" in item.seller`, `true`}, {`1 in nil`, `false`},
	{`[1.0, {a: 2}] == [1, {a: 2.00}]`, `true`}, {`item.gone == 0`, `false`}, {`split("a,b", ",") == ["a", "b"]`, `true`},
	{`int(item.price)`, `1299`}, {`int(" 12 ")`, `12`}, {`int(-2.7)`, `-2`}, {`float("1.5")`, `1.5`},
	{`round(2.5)`, `3`}, {`round(2.345, 2)`, `2.35`}, {`round(2, 2)`, `2.00`}, {`floor(-0.5)`, `-1`},
	{`1..ceil(page.total / 20)`, `[1,2,3]`}, {`max(1, 2.50)`, `2.50`}, {`min([item.price, 3])`, `3`}, {`max([])`, `null`},
	{`sum([0.1, 0.2])`, `0.3`}, {`sum(item.offers, .p)`, `3.50`}, {`mean([1, 2])`, `1.5`}, {`median([3, 1.5, 2])`, `2`},
	{`sort([2, 1.5, 10], "desc")`, `[10,2,1.5]`}, {`map(sortBy(item.offers, .p), .p)`, `[1,2.50]`},
	{`uniq([1, 1.0, "1"])`, `[1,"1"]`}, {`join([1, 2.50], "-")`, `"1-2.50"`}, {`keys(item.seller)`, `["city","name"]`},
	{`groupBy([1, 2, 3], # % 2)`, `{"0":[2],"1":[1,3]}`}, {`reduce([1.5, 2], #acc + #)`, `3.5`},
	{`toJSON({p: item.price})`, `"{\"p\":1299.00}"`}, {`fromJSON("[9007199254740993]")[0]`, `9007199254740993`},
	{`type(item.price)`, `"decimal"`}, {`item.seller.name | upper()`, `"INK"`},
	{`item.gone?.a.b`, `null`}, {`item.gone?.Unix() ?? 1`, `1`}, {`!item.gone`, `true`}, {`item?.id`, `7`},
	{`let url = 2; url * n`, `6`}, {`if n > 2 { "big" } else { "small" }`, `"big"`}, {`vars.cities[-1][:2]`, `"Li"`},
	{`item.day == batch.date`, `true`}, {`item.day < now()`, `true`}, {`item.day == date("2026-03-04")`, `true`},
	{`item.day - duration("24h")`, `"2026-03-03"`}, {`item.day.Format("20060102")`, `"20260304"`},
	{`now().Unix() + 1`, `1772600768`}, {`now().Month() == 3`, `true`}, {`now() - item.day > 1.5 * duration("2h")`, `true`},
	{`now().In(timezone("Etc/GMT-8")).Hour()`, `13`}, {`duration("90m")`, `"1h30m0s"`},
	{`duration("-1.5d2h")`, `"-38h0m0s"`}, {`item.day - duration("2d")`, `"2026-03-02"`},
	{`"绿茶x"[:2]`, `"绿茶"`}, {`"绿茶x"[-2:]`, `"茶x"`}, {`"café"[1:len("café")]`, `"afé"`}, {`[1, 2, 3][1:]`, `[2,3]`},
	{`env.KEY`, `"s3cret key"`}, {`env.NONE ?? env.OTHER ?? "x"`, `"x"`}, {`session.token`, `"tk"`}, {`batch.id`, `7`},
	{`headers["content-TYPE"]`, `"text/html"`}, {`headers.vary`, `"a, b"`}, {`headers["VA" + "RY"]`, `"a, b"`},
	{`"VARY" in headers`, `true`}, {`headers.none`, `null`}, {`body contains "ell"`, `true`}, {`url matches "^http"`, `true`},
	{`exists(".a") && !exists(".none")`, `true`}, {`text(".none") ?? text(".b")`, `"b"`}, {`len(texts("li"))`, `2`},
	{`merge(form_of("form"), {user: "u"})`, `{"csrf":"t1","user":"u"}`},
	{`param(url, "q")`, `"red tea"`}, {`param(url, "odd")`, `"5%"`}, {`param(url, "x")`, `null`},
	{`md5("abc")`, `"900150983cd24fb0d6963f7d28e17f72"`},
	{`sha256("abc")`, `"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"`},
	{`hmac_sha256("Jefe", "what do ya want for nothing?")`, `"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"`},
}

func mustExpr(t testing.TB, source string) *Expr {
	t.Helper()
	e, errs := CompileExpr(source, testNames())
	if errs != nil {
		t.Fatalf("%s: %v", source, errs)
	}
	return e
}

func TestResults(t *testing.T) {
	for _, c := range results {
		t.Run(c[0], func(t *testing.T) {
			v, err := mustExpr(t, c[0]).Eval(testScope())
			if got := string(value.AppendJSON(nil, v)); err != nil || got != c[1] {
				t.Errorf("got %s, %v; want %s", got, err, c[1])
			}
		})
	}
}

func TestFailuresInARun(t *testing.T) {
	for source, want := range map[string]string{
		`task.code == 12`:     `cannot compare the text "12" with the number 12`,
		`task.code != 12`:     `cannot compare the text "12"`,
		`task.code in [12]`:   `cannot compare the text "12"`,
		`task.code in 1..20`:  `cannot compare the text "12"`,
		`item.day > "2026"`:   `write a date as date(`,
		`item.gone > 1`:       `test for nil first`,
		`task.code + 1`:       `cannot use + on the text "12" and the number 1`,
		`item.gone.x`:         `cannot read x from null; write ?.`,
		`upper(item.gone)`:    `got nil where string is needed`,
		`string(now().Unix)`:  `write Unix()`,
		`1 / (n - 3)`:         `division by zero`,
		`int(2 ** 70)`:        `does not fit 64 bits`,
		`int("1,299")`:        `int(): it needs plain digits`,
		`(10 ** 900) ** 2`:    `more than 1000 digits`,
		`len(1..2000000)`:     `at most 1000000 values`,
		`md5(item.gone)`:      `md5(): it needs text, not null`,
		`"e" in task.code`:    `text contains part`,
		`task.code && true`:   `must be true or false`,
		`upper(env.NONE)`:     `variable NONE is not set`,
		`env.NONE ?? env.TWO`: `variable TWO is not set`,
	} {
		if _, err := mustExpr(t, source).Eval(testScope()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}

func TestUnsetVariableIsRecognisable(t *testing.T) {
	for _, source := range []string{`env.NONE`, `"a" + env.NONE`} {
		_, err := mustExpr(t, source).Eval(testScope())
		if unset, ok := errors.AsType[*secret.UnsetError](err); !ok || unset.Name != "NONE" {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestMistakesAtLoad(t *testing.T) {
	// The mistake begins at the "→".
	for marked, want := range map[string]string{
		`item.→pirce > 1`:         `item has no "pirce"; did you mean "price"?`,
		`"茶茶" + vars.→bsae`:       `did you mean "base"?`,
		`vars.→zzz`:               `declare it under vars`,
		`parent.→x`:               "pass it down with `with`",
		`→stauts == 1`:            `did you mean "status"?`,
		`→price * 2`:              `write item.price`,
		`item.id == →null`:        `write nil`,
		`→exsits("a")`:            `did you mean "exists"?`,
		`exists(→"a[")`:           `bad selector`,
		`→md5()`:                  `write md5(text)`,
		`→upper()`:                `not enough arguments`,
		`status →== "404"`:        `compares text with a number`,
		`status →= 404`:           `write ==`,
		`→env[url]`:               `name the variable`,
		`→$env`:                   `unknown name`,
		`"a" + →raw(url)`:         `wrap a whole placeholder`,
		`url.→toUpperCase()`:      `only times and durations have methods`,
		`fill.book.→prize > 0.9`:  `did you mean "price"?`,
		`request.query.→ts`:       `only the entries above it`,
		`→${{ status }} == 1`:     `already an expression`,
		`url →matches "(?=a)"`:    `error parsing regexp`,
		`map([1], # + run.→idd)`:  `did you mean "id"?`,
		`1 < page.→totl < status`: `did you mean "total"?`,
	} {
		source, offset := strings.Replace(marked, "→", "", 1), strings.Index(marked, "→")
		_, errs := CompileExpr(source, testNames())
		if len(errs) != 1 || errs[0].Offset != offset || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("%s: got %+v, want %q at %d", source, errs, want, offset)
		}
	}
}

func TestEveryMistakeIsReported(t *testing.T) {
	_, errs := CompileCond(`item.x + now().Unix() > len(text("a")) && batch.id`, Names{Has: Settings})
	if len(errs) != 4 {
		t.Errorf("got %v, want four", errs)
	}
}

func TestLimits(t *testing.T) {
	for _, source := range []string{strings.Repeat("1+", 3000) + "1", strings.Repeat("(", 20000), strings.Repeat("[", 8000)} {
		if _, errs := CompileExpr(source, testNames()); errs == nil {
			t.Errorf("%.10s… compiled", source)
		}
	}
}

func TestConditions(t *testing.T) {
	if _, errs := CompileCond(`404`, testNames()); errs == nil {
		t.Error("a number passed as a condition")
	}
	if holds, err := mustExpr(t, `item.gone`).Bool(testScope()); holds || err != nil {
		t.Errorf("null gave %v, %v", holds, err)
	}
	if _, err := mustExpr(t, `task.code`).Bool(testScope()); err == nil {
		t.Error("text passed as a condition")
	}
}

func TestBodyIsReadOnlyWhenNeeded(t *testing.T) {
	s := testScope()
	s.Body = func() (string, error) { return "", errors.New("undecodable") }
	if holds, err := mustExpr(t, `status == 200 || body == ""`).Bool(s); !holds || err != nil {
		t.Errorf("got %v, %v", holds, err)
	}
	if _, err := mustExpr(t, `body == ""`).Bool(s); err == nil {
		t.Error("the body's failure was lost")
	}
}

func BenchmarkCondition(b *testing.B) {
	e, s := mustExpr(b, `status == 404 || item.id > 9`), testScope()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := e.Bool(s); err != nil {
			b.Fatal(err)
		}
	}
}
