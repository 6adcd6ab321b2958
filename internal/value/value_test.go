package value

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestParseDecimal(t *testing.T) {
	for text, want := range map[string]string{
		"1299.00": "1299.00", "+007": "7", "-.50": "-0.50", "5.": "5", "-0.0": "0.0", "1.5e3": "1500", "15E-3": "0.015",
		"": "", ".": "", "1,5": "", "--1": "", "1e": "", "NaN": "", "1e1001": "", "1e-9223372036854775808": "",
	} {
		if d, err := ParseDecimal(text); (err != nil) != (want == "") || err == nil && d.String() != want {
			t.Errorf("%q: got %v, %v; want %q", text, d, err, want)
		}
	}
}

func TestJSONKeepsDigits(t *testing.T) {
	const text = `{"a":[9007199254740993,1299.00,123456789012345678901234567890,null],"b":"<茶>\n\u2028\u0001"}`
	if v, err := ParseJSON([]byte(text)); err != nil || Text(v) != text {
		t.Errorf("got %s, %v", Text(v), err)
	}
	for _, wrong := range []string{"", "[1", "1 2", "1e9999", strings.Repeat("[", 300) + strings.Repeat("]", 300)} {
		if _, err := ParseJSON([]byte(wrong)); err == nil {
			t.Errorf("%.10q passed", wrong)
		}
	}
}

func TestItemKeepsItsOrder(t *testing.T) {
	at := time.Date(2026, 3, 4, 23, 0, 0, 0, time.FixedZone("", -3600))
	it := Item{Name: "book", Fields: []Field{{"z", Object{{"y", DateOf(at)}, {"x", at}}}, {"a", math.NaN()}, {"bad", "\xff"}}}
	back, _, err := ReadItem(AppendItem(nil, it))
	const want = `{"z":{"y":"2026-03-04","x":"2026-03-04T23:00:00-01:00"},"a":null,"bad":"` + "\ufffd" + `"}`
	if got := string(back.AppendJSON(nil)); err != nil || got != want || back.Name != "book" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestDistinctValuesHaveDistinctForms(t *testing.T) {
	forms := map[string]any{}
	for _, v := range []any{
		nil, 0, "", "0", false, 0.0, dec("0"), dec("0.0"), Date{}, []any{}, map[string]any{}, []any{"a", "b"}, []any{"ab"},
		map[string]any{"from": "A", "to": "B"}, map[string]any{"from": "B", "to": "A"}, map[string]any{"n": 0}, map[string]any{"n": nil},
	} {
		form := string(AppendValue(nil, v))
		if other, taken := forms[form]; taken {
			t.Errorf("%#v and %#v look alike", v, other)
		}
		forms[form] = v
	}
}

func randomValue(r *rand.Rand, depth int) any {
	text := string([]rune{rune(r.IntN(128)), rune(r.IntN(0x3000))})
	if depth > 0 && r.IntN(2) == 0 {
		a, b := randomValue(r, depth-1), randomValue(r, depth-1)
		return []any{[]any{a, b}, map[string]any{text: a, "b": b}, Object{{text, a}, {"b", b}}}[r.IntN(3)]
	}
	at := time.Unix(r.Int64N(1<<34)-1<<33, r.Int64N(1e9)).UTC()
	return []any{nil, true, text, int(r.Uint64()), r.NormFloat64() * 1e22, dec(Text(r.Int()) + ".50"), DateOf(at), at}[r.IntN(8)]
}

func TestValuesComeBack(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		v := randomValue(r, 4)
		b := AppendValue(nil, v)
		if back, rest, err := ReadValue(append(b, 9)); err != nil || !reflect.DeepEqual(back, v) || len(rest) != 1 {
			t.Fatalf("%#v came back as %#v, %v", v, back, err)
		}
		if _, _, err := ReadValue(b[:r.IntN(len(b))]); err == nil {
			t.Fatalf("part of %#v passed", v)
		}
		if text := AppendJSON(nil, v); !json.Valid(text) {
			t.Fatalf("%s is not JSON", text)
		}
	}
}

func FuzzReadValue(f *testing.F) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		f.Add(AppendValue(nil, randomValue(r, 3)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, _, err := ReadValue(data)
		if err != nil {
			return
		}
		form := AppendValue(nil, v)
		if again, _, err := ReadValue(form); err != nil || !bytes.Equal(AppendValue(nil, again), form) {
			t.Errorf("%#v came back as %#v, %v", v, again, err)
		}
	})
}

func dec(s string) Decimal {
	d, _ := ParseDecimal(s)
	return d
}
