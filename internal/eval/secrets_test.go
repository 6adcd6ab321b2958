package eval

import (
	"bytes"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"crawlrun/internal/secret"
	"crawlrun/internal/value"
)

func globalsReading(t *testing.T, has Name, source string, env map[string]string) *secret.Set {
	g := NewGlobals(nil, environment(env))
	if _, errs := CompileExpr(source, Names{Globals: g, Has: has}); errs != nil {
		t.Fatal(errs)
	}
	return &g.Secrets
}

func TestRedact(t *testing.T) {
	g := globalsReading(t, Settings, `[env.KEY, env.LONG, env.N]`, map[string]string{"KEY": "a b/c", "LONG": "a b/c+d", "N": "1", "UNREAD": "text"})
	g.Add("secret")
	const want = "1 text [env.KEY] [env.KEY] [env.KEY] [env.LONG] [secret]"
	if got := g.Redact("1 text a b/c a+b%2Fc a%20b/c a b/c+d secret"); got != want || g.Redact(got) != want {
		t.Errorf("got %s, then %s", got, g.Redact(got))
	}
	if g.Mask() != nil {
		t.Error("workers would need a variable that only a setting reads")
	}
}

func TestRedactWhateverTheEncoderEscapes(t *testing.T) {
	g := globalsReading(t, Settings, `env.KEY`, map[string]string{"KEY": "ab/c+d&茶😀="})
	for _, written := range []string{
		`ab\/c+d&\u8336\ud83d\ude00=`, `ab/c\u002Bd\u0026\u8336\uD83D\uDE00=`, `ab\u002Fc+d\u0026茶😀\u003d`,
		`ab\\\/c+d&\\u8336😀=`, `ab&#x2F;c&#43;d&amp;茶😀&#x3D;`,
	} {
		if got := g.Redact(`"Bearer ` + written + `\n"`); got != `"Bearer [env.KEY]\n"` {
			t.Errorf("%s became %s", written, got)
		}
	}
	if stored := globalsReading(t, Settings|NameURL, `env.A`, map[string]string{"A": "old/key"}).Mask().AppendValue(nil, `"old\/key"`); bytes.Contains(stored, []byte("old")) {
		t.Errorf("stored %q", stored)
	}
}

func TestMaskFollowsTheReadersEnvironment(t *testing.T) {
	reading := func(env map[string]string) *secret.Set {
		return globalsReading(t, Settings|NameURL, `env.A + env.B`, env)
	}
	holding := func(a string) any { return map[string]any{a: "x" + a + "bbbb" + url.QueryEscape(a) + a} }
	stored := reading(map[string]string{"A": "old key", "B": "bbbb"}).Mask().AppendValue(nil, holding("old key"))
	if bytes.Contains(stored, []byte("old")) || bytes.Contains(stored, []byte("bbbb")) {
		t.Errorf("stored %q", stored)
	}
	r := value.Reader{Rest: stored, Reveal: reading(map[string]string{"A": "a longer key", "B": "bbbb"}).Reveal}
	if v := r.Value(); r.Err != nil || !reflect.DeepEqual(v, holding("a longer key")) {
		t.Errorf("got %v, %v", v, r.Err)
	}
	r = value.Reader{Rest: stored, Reveal: reading(nil).Reveal}
	if r.Value(); r.Err == nil || !strings.Contains(r.Err.Error(), "A is not set") {
		t.Errorf("got %v", r.Err)
	}
}
