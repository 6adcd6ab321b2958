package eval

import (
	"strings"
	"testing"

	"crawlrun/internal/value"
)

// expectResults takes pairs of an expression and its value as JSON, or "!" and
// words of its failure in a run, or "!!" and words of its mistake at load. A ´ stands for a backtick.
func expectResults(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		source, got := strings.ReplaceAll(c[0], "´", "`"), ""
		if e, errs := CompileExpr(source, testNames()); errs != nil {
			got = "!!" + errs[0].Error()
		} else if v, err := e.Eval(testScope()); err != nil {
			got = "!" + err.Error()
		} else {
			got = string(value.AppendJSON(nil, v))
		}
		words := strings.TrimLeft(c[1], "!")
		marks := len(c[1]) - len(words)
		if marks == 0 && got != c[1] || len(got)-len(strings.TrimLeft(got, "!")) != marks || !strings.Contains(got, words) {
			t.Errorf("%s gave %s; want %s", source, got, c[1])
		}
	}
}

func TestTextFunctions(t *testing.T) {
	expectResults(t, [][2]string{
		{`title("HARBOUR BOARD'S 3RD mid-year (ÉTÉ)")`, `"Harbour Board's 3rd Mid-Year (Été)"`},
		{`title("o'neil AND d’arcy, I'LL 'go' ΟΔΟΣ")`, `"O'Neil And D’Arcy, I'll 'Go' Οδος"`},
		{`clean(" 1 &#8211;&nbsp;2\n\tcu\u00adps\u200b &frac12; &#x41;")`, `"1 – 2 cups ½ A"`},
		{`clean("R&D; ?a=1&copy=2 &notice; &amp;lt; &semi; &") == "R&D; ?a=1&copy=2 &notice; &lt; ; &"`, `true`},
		{`[title(nil), clean(item.gone), regex_find(nil, "a"), regex_groups(nil, "(a)"), regex_replace(nil, "a", "")]`, `[null,null,null,null,null]`},
		{`clean([1])`, `!needs text, not a list`},
		{`sha1("abc")`, `"a9993e364706816aba3e25717850c26c9cd0d89d"`},
		{`urlencode("a b/é+~")`, `"a%20b%2F%C3%A9%2B~"`},
		{`urlencode({q: "a b", id: [1, 2], no: nil}) == "id=1&id=2&q=a%20b"`, `true`},
		{`urlencode(nil)`, `!not null`},
		{`merge({a: 1}, regex_groups("x", "(?P<b>y)"), nil)`, `{"a":1}`},
		{`merge(item.seller, {city: "Lima"})`, `{"city":"Lima","name":"Ink"}`},
	})
}

func TestPatternFunctions(t *testing.T) {
	expectResults(t, [][2]string{
		{`regex_find("berth 12", ´\d+´)`, `"12"`},
		{`"a 1 b 2" | regex_find('b (\\d)')`, `"2"`},
		{`regex_find("berth", ´\d+´)`, `null`},
		{`regex_find(item.price, ´\.(\d+)´)`, `"00"`},
		{`map(["a", "b", "a"], regex_find("ab", # + "."))`, `["ab",null,"ab"]`},
		{`regex_groups("7, x", ´(?P<id>\d+), (?P<lat>\d)?´)`, `{"id":"7","lat":null}`},
		{`regex_groups("b", ´(?P<v>a)|(?P<v>b)´).v`, `"b"`},
		{`regex_groups("3x4", ´(\d)x(\d)´)`, `["3","4"]`},
		{`regex_groups("x", ´(\d)´)`, `null`},
		{`regex_groups("x", "x")`, `!has no group`},
		{`regex_replace("1 2", ´(\d)´, "$1st")`, `"1st 2st"`},
		{`regex_replace("ab", ´(?P<x>a)´, "${x}y $x $0 $$1 $ \\n")`, `"ay a a $1 $ \\nb"`},
		{`regex_replace("é!", "", "-")`, `"-é-!-"`},
		{`regex_find(url, "(a")`, `!!bad regex`},
		{`regex_find(url, "(?=a)")`, `!!look-around`},
		{`regex_find(url, "\d")`, `!!between backticks`},
		{`regex_find(url, "\bx")`, `!!backspace`},
		{`regex_find(url, 5)`, `!!needs a pattern`},
		{`regex_find(url)`, `!!regex_find(text, pattern)`},
		{`regex_find(url, "a") == 1`, `!!compares text with a number`},
		{`regex_replace(url, "(a)", "$2")`, `!!group that the pattern lacks`},
		{`regex_replace(url, "(a)", ´\1´)`, `!!as $1`},
		{`regex_find(url, task.code + "(")`, `!bad regex`},
	})
}

func FuzzTextFunctions(f *testing.F) {
	f.Add("O'NEIL &amp; &#x1F600;", `(?P<a>\w)(x)?`, "${a}$2$$")
	f.Fuzz(func(t *testing.T, text, pattern, replacement string) {
		title(text)
		if got := clean(text); got != strings.TrimSpace(got) || strings.Contains(got, "  ") {
			t.Fatalf("clean(%q) gave %q", text, got)
		}
		p, err := compilePattern(pattern)
		if err != nil {
			return
		}
		_, _ = regexReplace(p.Pattern, text, []any{replacement}) // It may refuse, but not panic.
		if got, err := regexReplace(p.Pattern, text, []any{"$0"}); err != nil || got != text {
			t.Fatalf("%q with %q replaced by itself gave %q, %v", text, pattern, got, err)
		}
	})
}

func BenchmarkTextFunctions(b *testing.B) {
	for _, source := range []string{`title(value)`, `clean(value)`, `regex_replace(value, "[0-9]+", "<$0>")`, `regex_groups(value, "(?P<end>z)$")`, `urlencode(value)`} {
		for name, times := range map[string]int{"1KB": 25, "10KB": 250} {
			e, s := mustExpr(b, source), testScope()
			s.Value = strings.Repeat("THE harbour &amp; its 12 boats,  moored. ", times)
			b.Run(source[:strings.IndexByte(source, '(')]+"/"+name, func(b *testing.B) {
				for b.Loop() {
					if _, err := e.Eval(s); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
