package web

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func TestWhereCookiesGo(t *testing.T) {
	const from = "https://www.shop.co.uk/a/b"
	for _, c := range []struct{ set, to, want string }{
		{`pref={"l":"zh"}`, from, `pref={"l":"zh"}`},
		{`n[0]="茶 a,b"`, from, `n[0]="茶 a,b"`},
		{"a=1", "https://www.shop.co.uk/a", "a=1"},
		{"a=1", "https://www.shop.co.uk/ab", ""},
		{"a=1", "https://sub.www.shop.co.uk/a", ""},
		{"a=1; Domain=.Shop.co.uk; Path=/", "http://img.shop.co.uk/", "a=1"},
		{"a=1; Domain=shop.co.uk; Path=/", "http://myshop.co.uk/", ""},
		{"a=1; Domain=co.uk; Path=/", "http://other.co.uk/", ""},
		{"a=1; Domain=other.test; Path=/", "http://other.test/", ""},
		{"a=1; Secure", "http://www.shop.co.uk/a/b", ""},
		{"a=1; Path=/\nb=2\na=3; Path=/", from, "b=2; a=3"},
		{"a=1\na=; Max-Age=0", from, ""},
		{"a=1\na=x; Expires=Thu, 01-Jan-70 00:00:01 GMT", from, ""},
		{"a=1; Max-Age=30", from, ""},
		{"a=1; Max-Age=90; Expires=Thu, 01 Jan 1970 00:00:00 GMT", from, "a=1"},
		{"a=1; Expires=Fri, 31 Dec 9999 23:59:59 GMT", from, "a=1"},
		{"a=" + strings.Repeat("x", maxCookieBytes), from, ""},
	} {
		jar := Jar{}.Set(from, strings.Split(c.set, "\n"), noon)
		if got := jar.Header(c.to, nil, noon.Add(time.Minute)); got != c.want {
			t.Errorf("%.60q sends %q to %s, want %q", c.set, got, c.to, c.want)
		}
	}
}

func TestJarsAreNeverChangedInPlace(t *testing.T) {
	const site = "http://shop.test/"
	first := Jar{}.Set(site, []string{"a=1", "b=1"}, noon)
	second := first.Set(site, []string{"a=2"}, noon)
	for i, c := range []struct {
		jar  Jar
		want string
	}{{first.With(second), "a=2; b=1"}, {second.Without(first), "a=2"}, {second, "a=2; b=1"}, {first, "a=1; b=1"}} {
		if got := c.jar.Header(site, nil, noon); got != c.want {
			t.Errorf("jar %d sends %q, want %q", i, got, c.want)
		}
	}
}

func TestJarIsBounded(t *testing.T) {
	var jar Jar
	for i := range 2 * maxCookies {
		jar = jar.Set("http://shop.test/", []string{fmt.Sprintf("c%d=1", i)}, noon)
	}
	if len(jar) != maxCookies || jar[0].Name != fmt.Sprintf("c%d", maxCookies) {
		t.Errorf("%d cookies, the oldest %s", len(jar), jar[0].Name)
	}
}

func TestJarBinaryForm(t *testing.T) {
	jar := Jar{}.Set("https://a.shop.test/", []string{"a=\xFF; Secure; Max-Age=60", "b=; Domain=shop.test; Path=/x"}, noon)
	form := jar.Append(nil)
	got, rest, err := ReadJar(append(form, '!'))
	if len(got) != 2 || !reflect.DeepEqual(got, jar) || string(rest) != "!" || err != nil {
		t.Errorf("got %v, %q, %v", got, rest, err)
	}
	for n := range form {
		if _, _, err := ReadJar(form[:n]); err == nil {
			t.Errorf("a form cut to %d bytes was read", n)
		}
	}
}
