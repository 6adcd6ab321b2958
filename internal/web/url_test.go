package web

import (
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	const page = "http://shop.test/x/y?old=1"
	for _, c := range []struct{ base, ref, encoding, want string }{
		{page, "../lib/", "", "http://shop.test/lib/"},
		{"http://shop.test/lib/", "p", "", "http://shop.test/lib/p"},
		{page, " /a\n/b\tc ", "", "http://shop.test/a/bc"},
		{page, "/50%-off", "", "http://shop.test/50%-off"},
		{page, "/find?q=red tea", "", "http://shop.test/find?q=red%20tea"},
		{page, "/v?z=1&flag&a=%252F#one", "", "http://shop.test/v?z=1&flag&a=%252F#one"},
		{page, "?new=2", "", "http://shop.test/x/y?new=2"},
		{page, "", "", page},
		{page, `\\OTHER.test:80\a\%2e%2E\b^`, "", "http://other.test/b%5E"},
		{page, "//bücher.test", "", "http://xn--bcher-kva.test/"},
		{page, "http://0x7f.1/", "", "http://127.0.0.1/"},
		{page, "/茶?k=茶#茶", "gbk", "http://shop.test/%E8%8C%B6?k=%B2%E8#%E8%8C%B6"},
		{page, "?k=表", "shift_jis", `http://shop.test/x/y?k=%95\`},
		{page, "?k=é茶", "windows-1252", "http://shop.test/x/y?k=%E9%26%2333590%3B"},
		{page, "?k=茶", "utf-16le", "http://shop.test/x/y?k=%E8%8C%B6"},
		{"file:///site/a/index.html", "../b c.html", "", "file:///site/b%20c.html"},
	} {
		if got, err := Resolve(c.base, c.ref, c.encoding); got != c.want || err != nil {
			t.Errorf("Resolve(%q, %q, %q) = %q, %v; want %q", c.base, c.ref, c.encoding, got, err, c.want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"shop.test/a", "not an absolute URL"},
		{"http://shop.test:99999/?key=hunter2", "host or port"},
		{"http://" + strings.Repeat("a@", 20_000) + "shop.test/", "host or port"},
		{"http://shop.test/" + strings.Repeat("a", maxURL), "longer than 64 KB"},
	} {
		if _, err := Parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Parse(%.40q) gave %v, want %q", c.text, err, c.want)
		}
	}
}

func randomText(r *rand.Rand, pieces []string, most int) string {
	var out strings.Builder
	for range r.IntN(most + 1) {
		out.WriteString(pieces[r.IntN(len(pieces))])
	}
	return out.String()
}

func randomURL(r *rand.Rand) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	host := pick("shop.test", "shop.test", "127.0.0.1", randomText(r, strings.Fields("a B . - 0 1 255 256 0x xn-- 1.2.3 _ @ %41"), 5))
	return pick("http://", "https://", "https://", "HTTP://", "http:/") + host + pick("", "", "", ":80", ":443", ":8080", ":080", ":0", ":65536", ":") + "/" + randomLink(r)
}

func randomLink(r *rand.Rand) string {
	if r.IntN(8) == 0 {
		return randomText(r, strings.Fields("a /"), 2) + string(rune(r.IntN(130))) + randomText(r, strings.Fields("a ? #"), 2) + string(rune(r.IntN(130)))
	}
	return randomText(r, strings.Fields("a b item-7 / / / // . ../ ./ .. %2e %2E %2f %41 % ? # & = : @ ; [ | é http: shop.test"), 6)
}

func TestPlainPathAgreesWithTheStandard(t *testing.T) {
	r, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		base, ref := randomURL(r), randomLink(r)
		if r.IntN(4) == 0 {
			base, ref = "", randomURL(r)
		}
		got, ok := resolvePlain(base, ref)
		if !ok {
			continue
		}
		taken++
		if want, err := resolveStandard(base, ref); got != want {
			t.Fatalf("%q against %q: plain gives %q, the standard %q, %v", ref, base, got, want, err)
		}
	}
	if taken < 10_000 {
		t.Errorf("only %d links took the plain path", taken)
	}
}

func TestNormalizeAgreesWithTheStandardAndIsStable(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		text := randomURL(r)
		parsed, err := resolveStandard("", text)
		if err != nil {
			continue
		}
		if got := Normalize(text); got != Normalize(parsed) || got != Normalize(got) {
			t.Fatalf("%q gives %q; parsed first, %q; twice, %q", text, got, Normalize(parsed), Normalize(got))
		}
	}
}

func TestNormalize(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"/v?z=1&flag&a=%252F#one", "/v?a=%252F&flag&z=1#two", true},
		{"/%7euser/%e8%8c%b6?", "/~user/茶", true},
		{"/a%2Fb", "/a/b", false},
		{"/?a=%252F", "/?a=%2F", false},
		{"/?flag", "/?flag=", false},
		{"/?a=1&a=2", "/?a=2&a=1", false},
		{"/%%32F", "/%2F", false},
		{"/a", "/A", false},
	} {
		if a, b := Normalize("HTTP://Shop.test:80"+c.a), Normalize("http://shop.test"+c.b); a == b != c.same {
			t.Errorf("%q and %q: want same = %v", a, b, c.same)
		}
	}
}

func TestFileURLRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "50% off #1?", "茶.html")
	abs, err := Parse(FileURL(path))
	if got, ok := FilePath(abs + "?x#y"); err != nil || !ok || got != path {
		t.Errorf("%s came back as %q, %v", abs, got, err)
	}
	if _, ok := FilePath("file://server/share/a.html"); ok {
		t.Error("a file on another machine was accepted")
	}
}

func TestEncodeQuery(t *testing.T) {
	pairs := []Pair{{"z", "a b&c"}, {"k", "茶"}}
	for label, want := range map[string]string{"": "z=a+b%26c&k=%E8%8C%B6", "GB2312": "z=a+b%26c&k=%B2%E8"} {
		if got, err := EncodeQuery(pairs, label); got != want || err != nil {
			t.Errorf("in %q: %q, %v", label, got, err)
		}
	}
	if _, err := EncodeQuery(pairs, "latin1"); err == nil || !strings.Contains(err.Error(), `"k"`) {
		t.Errorf("text outside the encoding gave %v", err)
	}
}

func BenchmarkResolve(b *testing.B) {
	for name, ref := range map[string]string{"plain": "/item/12345?ref=list", "standard": "/item/red tea"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				abs, _ := Resolve("https://www.shop.test/list/7", ref, "")
				Normalize(abs)
			}
		})
	}
}
