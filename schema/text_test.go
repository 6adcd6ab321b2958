package schema

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"gopkg.in/yaml.v3"
)

// savedAs gives a file as editors on different systems save it.
func savedAs(src string) map[string][]byte {
	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(src)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	return map[string][]byte{
		"plain":        []byte(src),
		"BOM and CRLF": []byte("\ufeff" + strings.ReplaceAll(src, "\n", "\r\n")),
		"UTF-16":       wide,
	}
}

func TestAtFindsTheCharacter(t *testing.T) {
	for _, scalar := range []string{
		"a + §",
		"价格 + 😀 + §",
		"first\n  second  \n\n\n   §",
		`'it''s ''§'`,
		"'a \n\n  b\n §'",
		`"\"\\\t\x41\u4e2d\U0001F600 §"`,
		"\"a\\\n    \\ b\n  \\tc\\\n\n  §\"",
		"|\n  one\n\n    two # kept\n  §\n",
		"|+ # note\n\n  one\n  中文 §\n\n",
		">-\n  one\n  two\n\n     deep\n  §",
		"|2\n     § indented",
		"&name   x §",
		"&name # note\n  !!str \"x §\"",
	} {
		src := "checks: " + scalar + "\n" + minimal
		before, _, _ := strings.Cut(src, "§")
		want := Pos{"books.yaml", strings.Count(before, "\n") + 1, len([]rune(before[strings.LastIndex(before, "\n")+1:])) + 1}
		for form, saved := range savedAs(src) {
			text := parse(t, string(saved)).Checks[0]
			equal(t, form+": "+scalar, text.At(strings.Index(text.Value, "§")), want)
		}
	}
}

func TestAtTheEnds(t *testing.T) {
	text := parse(t, "checks: 'a +'\n"+minimal).Checks[0]
	equal(t, "the scalar", text.Pos.Col, 9)
	equal(t, "before the start", text.At(-1).Col, 10)
	equal(t, "the end", text.At(3).Col, 13)
	equal(t, "past the end", text.At(99).Col, 13)
}

// The YAML library writes random text in each style, and every letter of it
// must be found where it was written.
func TestAtInWhateverYAMLWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "z", "茶", " ", "  ", "\n", "\n\n", "\t", "'", `"`, `\`, "#", ": ", "\x1b", "é"}
	for range 500 {
		var written strings.Builder
		written.WriteString("x")
		for range random.IntN(30) {
			written.WriteString(pieces[random.IntN(len(pieces))])
		}
		for _, style := range []yaml.Style{0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle} {
			src := must(yaml.Marshal(map[string]*yaml.Node{"checks": {Kind: yaml.ScalarNode, Style: style, Value: written.String()}}))
			lines := strings.Split(string(src), "\n")
			text := parse(t, string(src)+minimal).Checks[0]
			last := text.Pos
			for i, r := range text.Value {
				at := text.At(i)
				if at.compare(last) < 0 || unicode.IsLetter(r) && []rune(lines[at.Line-1])[at.Col-1] != r {
					t.Fatalf("byte %d, %q, is not at %v in\n%s", i, r, at, src)
				}
				last = at
			}
		}
	}
}
