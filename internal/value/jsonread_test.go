package value

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

var looseJSON = map[string]string{
	"{\"a\": \"x\n\ty\"}":                         `{"a":"x\n\ty"}`,
	"// head\n{\"a\": /* one */ 1 // end\n}":      `{"a":1}`,
	`{"u": "http://x/*y*/"}`:                      `{"u":"http://x/*y*/"}`,
	"//<![CDATA[\n[1]\n//]]>":                     `[1]`,
	"// <![CDATA[ [1] // ]]>":                     `[1]`,
	"/*<![CDATA[*/[1]/*]]>*/":                     `[1]`,
	"<![CDATA[[1]]]>":                             `[1]`,
	"<!--\n{\"a\":1};\n-->":                       `{"a":1}`,
	`{"a": [1, 2,], }`:                            `{"a":[1,2]}`,
	`{a: 1, $b_2: 2, 10: 3, größe: 4, @type: 5}`:  `{"$b_2":2,"10":3,"@type":5,"a":1,"größe":4}`,
	`{'a': 'it\'s "so"'}`:                         `{"a":"it's \"so\""}`,
	`[NaN, Infinity, -Infinity, undefined]`:       `[null,null,null,null]`,
	`[!0, !1, void 0, .5, -.5, +1, 5., 0x1F]`:     `[true,false,null,0.5,-0.5,1,5,31]`,
	`["\x41\u{1F600}\&", "C:\dir\users", "\x"]`:   `["A😀&","C:\\dir\\users","\\x"]`,
	"['a\\\nb']":                                  `["ab"]`,
	")]}',\n[1]":                                  `[1]`,
	"while(1);[1]":                                `[1]`,
	"for (;;);{}":                                 `{}`,
	`{}&&{"a":1}`:                                 `{"a":1}`,
	"/**/ typeof cb === 'function' && cb([1]);\n": `[1]`,
	`({a: 1})`:                                    `{"a":1}`,
	"\ufeff\u00a0[1,\u00a02]\x00":                 `[1,2]`,
}

func TestLooseJSON(t *testing.T) {
	for text, want := range looseJSON {
		got, err := ParseLooseJSON([]byte(text))
		if err != nil || Text(got) != want {
			t.Errorf("%s gave %s, %v", text, Text(got), err)
		}
		if _, err := ParseJSON([]byte(text)); (err == nil) != json.Valid([]byte(text)) {
			t.Errorf("%s, read strictly, gave %v", text, err)
		}
	}
}

func TestLooseJSONDoesNotGuess(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": "say "hi""}`: "'h' at line 1, column 13", "[1\n 2]": "line 2, column 2", `[1,,2]`: "a value", `[010]`: "begins with 0",
		`{a: b}`: "a value", `{"a": 1 + 2}`: "comma", `{"a": [1`: "cut off", `{"a": "b`: "cut off", `cb([1]`: "cut off", `{}{}`: "more text",
		`[1] /* open`: "more text", `[nullx]`: "comma", `[1e]`: "a value", `[-]`: "a value", `[0x]`: "comma", "//<![CDATA[\n//]]>": "no JSON", "<!-- -->": "no JSON",
	} {
		if got, err := ParseLooseJSON([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestMembersComeInDocumentOrderAndOnce(t *testing.T) {
	for _, size := range []int{0, 2 * fewNames} {
		text, want := `{"z":0,"10":2,"2":3,"\u007a":1`, "1 2 3"
		for i := range size {
			text, want = text+fmt.Sprintf(`,"k%d":%[1]d`, i), fmt.Sprint(want, " ", i)
		}
		j, err := ReadJSON([]byte(text + "}"))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for member := range j.Members() {
			got = append(got, Text(member.Value()))
		}
		if z, _ := j.Member("z"); strings.Join(got, " ") != want || z.Value() != 1 {
			t.Errorf("got %v, and z is %v", got, z.Value())
		}
	}
}

// Lasting dedup marks are hashes of this form, so it must stay as it was released.
func TestStoredFormOfAnObjectIgnoresItsOrder(t *testing.T) {
	const released = "0a020301610604312e353003016209010402"
	for _, text := range []string{`{"b":[1],"a":1.50}`, `{a:1.50,b:[1,],}`} {
		v, err := ParseLooseJSON([]byte(text))
		if got := hex.EncodeToString(AppendValue(nil, v)); err != nil || got != released {
			t.Errorf("%s is stored as %s, %v", text, got, err)
		}
	}
}

func withExactNumbers(v any) any {
	switch in := v.(type) {
	case json.Number:
		n, _ := ParseNumber(string(in))
		return n
	case []any:
		for i := range in {
			in[i] = withExactNumbers(in[i])
		}
	case map[string]any:
		for name := range in {
			in[name] = withExactNumbers(in[name])
		}
	}
	return v
}

func libraryJSON(data []byte) (v any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&v)
	return v, err
}

// FuzzReadJSON holds both modes to encoding/json wherever that reads the text.
func FuzzReadJSON(f *testing.F) {
	for text, standard := range looseJSON {
		f.Add([]byte(text))
		f.Add([]byte(standard))
	}
	f.Add([]byte(`{"a long name, past eight bytes":["\ud83d\ude00\ud83d \u00e9\/",-0,1.5E+3,-12345678901234567890],"a":{},"a":[]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		loose, looseErr := ParseLooseJSON(data)
		if looseErr == nil && !json.Valid(AppendJSON(nil, loose)) {
			t.Fatalf("%q gave %#v", data, loose)
		}
		strict, err := ParseJSON(data)
		if errors.Is(err, errDigits) || errors.Is(err, errTooDeep) {
			return
		}
		if (err == nil) != json.Valid(data) {
			t.Fatalf("%q: %v", data, err)
		}
		if want, _ := libraryJSON(data); err == nil && (!reflect.DeepEqual(strict, withExactNumbers(want)) || !reflect.DeepEqual(strict, loose)) {
			t.Fatalf("%q gave %#v and %#v, %v; want %#v", data, strict, loose, looseErr, want)
		}
	})
}

// BenchmarkReadJSON reads a page of 100 items.
func BenchmarkReadJSON(b *testing.B) {
	const item = `{"id":90071992547,"name":"Enamel kettle, 1.5 l","price":24.90,"in_stock":true,"tags":["kitchen","enamel"],` +
		`"url":"https:\/\/shop.test\/item\/7","about":"A kettle for every kind of stove, with a handle that stays cool.","maker":{"id":7,"name":"Tern"}}`
	data := []byte(`{"items":[` + strings.Repeat(item+",", 99) + item + `],"next":null}`)
	for name, read := range map[string]func() error{
		"ReadJSON":      func() error { _, err := ReadJSON(data); return err },
		"every value":   func() error { _, err := ParseLooseJSON(data); return err },
		"encoding/json": func() error { _, err := libraryJSON(data); return err },
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				if err := read(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
