package value

import (
	"bytes"
	"iter"
	"strconv"
	"unicode/utf8"

	"crawlrun/internal/xslices"
)

// JSON is a value inside a text that ReadJSON has checked. Moving about in it
// allocates nothing, so a page pays only for the values that are taken from it.
// Members come in document order. Of a repeated name the last value counts, in
// the place of the first, as in JavaScript.
type JSON struct {
	text *jsonText
	at   uint32
}

// jsonText is a text and its tokens. A list's token is followed by those of its
// elements, and an object's by those of each name and its value.
type jsonText struct {
	data   []byte
	tokens []jsonToken
	// linked is set by ReadLinkedData.
	linked bool
	// headerFor is set by ReadTable.
	headerFor func(name string) string
	// The values that are taken share blocks of memory, so only one goroutine may take them.
	textRoom xslices.TextSlab
	listRoom xslices.Slab[any]
}

// jsonToken has the offsets of a number, or of the inside of a string. For a list or
// object, start counts the members, and end is the index of the token after them.
type jsonToken struct {
	kind       jsonKind
	start, end uint32
}

type jsonKind uint8

const (
	jsonNull jsonKind = iota
	jsonFalse
	jsonTrue
	jsonNumber
	jsonHex
	jsonString
	jsonEscaped
	jsonList
	jsonObject
)

func (j JSON) token() jsonToken { return j.text.tokens[j.at] }

// next is the value after j and all that it holds.
func (j JSON) next() JSON { return JSON{j.text, after(j.text.tokens, j.at)} }

func after(tokens []jsonToken, at uint32) uint32 {
	if t := &tokens[at]; t.kind >= jsonList {
		return t.end
	}
	return at + 1
}

// inner is the token right after j's own.
func (j JSON) inner() JSON { return JSON{j.text, j.at + 1} }

// IsNull reports whether the value is null.
func (j JSON) IsNull() bool { return j.token().kind == jsonNull }

// IsString reports whether the value is a string.
func (j JSON) IsString() bool { return j.token().kind == jsonString || j.token().kind == jsonEscaped }

// IsList reports whether the value is a list.
func (j JSON) IsList() bool { return j.token().kind == jsonList }

// IsObject reports whether the value is an object.
func (j JSON) IsObject() bool { return j.token().kind == jsonObject }

// Len counts the members of a list or object as they are written, and is 0 for any other value.
func (j JSON) Len() int {
	if t := j.token(); t.kind >= jsonList {
		return int(t.start)
	}
	return 0
}

// Member finds an object's member by name.
func (j JSON) Member(name string) (member JSON, ok bool) {
	if !j.IsObject() {
		return JSON{}, false
	}
	data, tokens := j.text.data, j.text.tokens
	for at, end := j.at+1, j.token().end; at < end; at = after(tokens, at+1) {
		t := &tokens[at]
		if t.kind == jsonString && string(data[t.start:t.end]) == name || t.kind == jsonEscaped && (JSON{j.text, at}).string() == name {
			member, ok = JSON{j.text, at + 1}, true
		}
	}
	if !ok && j.text.headerFor != nil {
		if header := j.text.headerFor(name); header != "" && header != name {
			return j.Member(header)
		}
	}
	return member, ok
}

// Name gives the name that the value stands under, if it is an object's member.
func (j JSON) Name() (name string, ok bool) {
	if j.at == 0 {
		return "", false
	}
	// The token before a member is its name, which is the only string that a colon follows.
	key, r := JSON{j.text, j.at - 1}, jsonReader{jsonText: jsonText{data: j.text.data}}
	if !key.IsString() {
		return "", false
	}
	end := int(key.token().end)
	if quote := r.at(end); quote == '"' || quote == '\'' {
		end++
	}
	if r.at(r.space(end)) != ':' {
		return "", false
	}
	return key.string(), true
}

// Index finds a list's element. A negative i counts from the end.
func (j JSON) Index(i int) (JSON, bool) {
	size := int(j.token().start)
	if i < 0 {
		i += size
	}
	if !j.IsList() || i < 0 || i >= size {
		return JSON{}, false
	}
	element := j.inner()
	for range i {
		element = element.next()
	}
	return element, true
}

// Members yields a list's elements or an object's values, and nothing for any other value.
func (j JSON) Members() iter.Seq[JSON] {
	return func(yield func(JSON) bool) {
		switch t := j.token(); t.kind {
		case jsonList:
			for element := j.inner(); element.at < t.end && yield(element); {
				element = element.next()
			}
		case jsonObject:
			var few [fewNames]JSON
			for _, key := range j.keys(few[:0]) {
				if !yield(key.inner()) {
					return
				}
			}
		}
	}
}

// fewNames is how many names are cheaper to compare with each other than to hash.
const fewNames = 24

// keys appends an object's names to an empty list, once each.
func (j JSON) keys(keys []JSON) []JSON {
	var places map[string]int
	if size := j.token().start; size > fewNames {
		places = make(map[string]int, size)
	}
	for key, end := j.inner(), j.token().end; key.at < end; key = key.inner().next() {
		name, place := key.bytes(), 0
		if places == nil {
			for place < len(keys) && string(keys[place].bytes()) != string(name) {
				place++
			}
		} else if earlier, repeated := places[string(name)]; repeated {
			place = earlier
		} else {
			place, places[string(name)] = len(keys), len(keys)
		}
		if place == len(keys) {
			keys = append(keys, key)
		}
		keys[place] = key
	}
	return keys
}

// bytes is the content of a string, or the digits of a number. It may be part of the text.
func (j JSON) bytes() []byte {
	t := j.token()
	text := j.text.data[t.start:t.end]
	if t.kind == jsonEscaped {
		return appendUnescaped(make([]byte, 0, len(text)), text)
	}
	return text
}

func (j JSON) string() string {
	text := j.bytes()
	if !utf8.Valid(text) {
		return string([]rune(string(text)))
	}
	return j.text.textRoom.Copy(text)
}

// Value copies the value out of the text. A number is an int if it is written
// as one and fits, else a Decimal. An object is a map, so that its stored form
// and its dedup mark do not depend on the order in which a site writes it.
func (j JSON) Value() any {
	switch t := j.token(); t.kind {
	case jsonString, jsonEscaped:
		return j.string()
	case jsonNumber:
		return j.number()
	case jsonHex:
		n, _ := strconv.ParseInt(string(j.bytes()), 0, 0)
		return int(n)
	case jsonTrue, jsonFalse:
		return t.kind == jsonTrue
	case jsonList:
		list := j.text.listRoom.Make(int(t.start))
		for element := j.inner(); element.at < t.end; element = element.next() {
			list = append(list, element.Value())
		}
		return list
	case jsonObject:
		object := make(map[string]any, t.start)
		for key := j.inner(); key.at < t.end; key = key.inner().next() {
			object[key.string()] = key.inner().Value()
		}
		return object
	}
	return nil
}

// number converts digits that the reader has accepted.
func (j JSON) number() any {
	digits := j.bytes()
	// These are the common forms, which are already spelt as a value is.
	if digits[0]-'1' < 9 && bytes.IndexByte(digits, 'e') < 0 && bytes.IndexByte(digits, 'E') < 0 {
		if point := bytes.IndexByte(digits, '.'); point < 0 {
			if n, err := strconv.Atoi(string(digits)); err == nil {
				return n
			}
		} else if point < len(digits)-1 {
			return Decimal{j.text.textRoom.Copy(digits)}
		}
	}
	n, _ := ParseNumber(string(digits))
	return n
}
