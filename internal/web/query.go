package web

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// queryEncoding returns nil where browsers write UTF-8, as they do for UTF-16 pages.
func queryEncoding(label string) (encoding.Encoding, error) {
	if label == "" || label == utf8Name {
		return nil, nil
	}
	if err := CheckEncoding(label); err != nil {
		return nil, err
	}
	enc, _ := htmlindex.Get(label)
	if name, _ := htmlindex.Name(enc); strings.HasPrefix(name, "utf-") {
		return nil, nil
	}
	return enc, nil
}

// EncodeQuery writes pairs as a form does, in order and in the given encoding
// ("" for UTF-8). Text that the encoding cannot hold is an error.
func EncodeQuery(pairs []Pair, label string) (string, error) {
	enc, err := queryEncoding(label)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for i, p := range pairs {
		name, value := p.Name, p.Value
		if enc != nil {
			if name, err = enc.NewEncoder().String(name); err == nil {
				value, err = enc.NewEncoder().String(value)
			}
			if err != nil {
				return "", fmt.Errorf("%q holds a character that the encoding %s does not have", p.Name, label)
			}
		}
		if i > 0 {
			out.WriteByte('&')
		}
		out.WriteString(url.QueryEscape(name))
		out.WriteByte('=')
		out.WriteString(url.QueryEscape(value))
	}
	return out.String(), nil
}

// encodeLinkQuery escapes the non-ASCII text in a link's query in the page's
// encoding, which the URL parser can do only for single-byte ones.
func encodeLinkQuery(ref, label string) string {
	head := WithoutFragment(ref)
	path, query, _ := strings.Cut(head, "?")
	if utf8.RuneCountInString(query) == len(query) {
		return ref
	}
	enc, _ := queryEncoding(label)
	if enc == nil {
		return ref
	}
	out, encoder := []byte(path+"?"), enc.NewEncoder()
	for _, r := range query {
		if r < utf8.RuneSelf {
			out = append(out, byte(r))
			continue
		}
		encoded, err := encoder.String(string(r))
		if err != nil {
			out = fmt.Appendf(out, "%%26%%23%d%%3B", r)
			continue
		}
		for _, c := range []byte(encoded) {
			if c <= ' ' || c > '~' || c == '#' {
				out = appendEscaped(out, c)
			} else {
				out = append(out, c)
			}
		}
	}
	return string(out) + ref[len(head):]
}
