package web

import (
	"net/http"
	"strings"
	"testing"
)

func response(contentType, body string) *Response {
	return &Response{Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
}

func TestDecode(t *testing.T) {
	const teaGBK = "\xB2\xE8"
	comment := "<!--" + strings.Repeat("x", 2048) + "-->"
	for _, c := range []struct {
		name, contentType, body, override, ends string
		bad                                     int
	}{
		{"late meta", "text/html", comment + "<meta charset=gbk>" + teaGBK, "", "茶", 0},
		{"late UTF-8", "text/html", comment + "茶", "", "茶", 0},
		{"http-equiv", "", `<META content="text/html; charset=GBK" HTTP-EQUIV="Content-Type">` + teaGBK, "", "茶", 0},
		{"spaced meta", "", "<link a=b><meta charSet\n= 'gbk'>" + teaGBK, "", "茶", 0},
		{"header beats meta", `text/html; q; Charset="gbk"`, "<meta charset=utf-8>" + teaGBK, "", "茶", 0},
		{"unknown label in the header", "text/html; charset=none", "<meta charset=gbk>" + teaGBK, "", "茶", 0},
		{"gb2312 is gbk", "text/html; charset=gb2312", "\xE9\x46", "", "镕", 0},
		{"UTF-16", "", "\xFF\xFE\x36\x83", "", "茶", 0},
		{"meta cannot mean UTF-16", "", "<meta charset=utf-16>茶", "", "茶", 0},
		{"XML declaration", "text/xml", `<?xml version="1.0" encoding="gbk"?><a><meta charset="big5"/>` + teaGBK, "", "茶", 0},
		{"meta in a comment or script", "", `<!-- <meta charset=gbk> --><script>"<meta charset=gbk>"</script>茶`, "", "茶", 0},
		{"meta in the body", "", "<body><meta charset=gbk>茶", "", "茶", 0},
		{"meta in JSON", "text/html", `{"html": "<meta charset=gbk>茶`, "", "茶", 0},
		{"override", "text/html; charset=utf-8", teaGBK, "gbk", "茶", 0},
		{"stray byte", "text/html; charset=utf-8", "\uFFFDa\xFFb", "", "\uFFFDa\uFFFDb", 1},
		{"stray byte in gbk", "text/html; charset=gbk", teaGBK + "\xFF", "", "茶\uFFFD", 1},
	} {
		got, err := Decode(response(c.contentType, c.body), c.override)
		if err != nil || !strings.HasSuffix(string(got.UTF8), c.ends) || got.BadBytes != c.bad {
			t.Errorf("%s: got %.60q with %d bad bytes, %v", c.name, got.UTF8, got.BadBytes, err)
		}
	}
}

func TestByteOrderMarkWinsAndIsDroppedWithoutACopy(t *testing.T) {
	resp := response("application/json; charset=gbk", "\uFEFF[\"茶\"]")
	got, err := Decode(resp, "")
	if err != nil || string(got.UTF8) != `["茶"]` || got.Encoding != "utf-8" || &got.UTF8[0] != &resp.Body[3] {
		t.Errorf("got %q in %s, %v", got.UTF8, got.Encoding, err)
	}
}

func TestRenderedPageIsUTF8(t *testing.T) {
	resp := response("text/html; charset=gbk", "茶")
	resp.Rendered = true
	if got, _ := Decode(resp, "big5"); string(got.UTF8) != "茶" {
		t.Errorf("got %q", got.UTF8)
	}
}

func TestDecodeNeverGuesses(t *testing.T) {
	for contentType, want := range map[string]string{"text/html": "`encoding`", "text/html; charset=iso-2022-kr": "iso-2022-kr"} {
		if _, err := Decode(response(contentType, "<p>\xB2\xE8"), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", contentType, err)
		}
	}
}

func BenchmarkDecodeUndeclared(b *testing.B) {
	resp := response("text/html", strings.Repeat(`<div class="card"><a href="/p?id=1">Green tea</a></div>`, 1000))
	b.SetBytes(int64(len(resp.Body)))
	for b.Loop() {
		if _, err := Decode(resp, ""); err != nil {
			b.Fatal(err)
		}
	}
}
