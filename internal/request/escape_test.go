package request

import (
	"encoding/base64"
	"strings"
	"testing"

	"crawlrun/internal/secret"
	"crawlrun/internal/web"
)

const rowStart = "start:\n- file: rows.csv\n  url: https://tides.example/\n  "

func TestPlaceholdersStayText(t *testing.T) {
	const text = `a"\<&]]>;`
	for body, wanted := range map[string]string{
		`{"q": "\"${{ task.q }}", "n": ${{ 1 + 1 }}, "j": ${{ toJSON("x") }}}`: `{"q": "\"a\"\\<&]]>;", "n": 2, "j": "x"}`,
		`["\\", "${{ env.KEY + task.q }}"]`:                                    `["\\", "k\"eya\"\\<&]]>;"]`,
		`<q k="${{ env.KEY }}">${{ task.q }}${{ raw("<b/>") }}</q>`:            `<q k="k&#34;ey">a&#34;\&lt;&amp;]]&gt;;<b/></q>`,
		`<q><![CDATA[${{ task.q }}]]>${{ "&" }}</q>`:                           `<q><![CDATA[a"\<&]]]]><![CDATA[>;]]>&amp;</q>`,
		`${{ task.q }}`:       text,
		`say "${{ task.q }}"`: `say "` + text + `"`,
	} {
		p := load(t, rowStart+"body: '"+body+"'", `KEY=k"ey`)
		want(t, body, string(p.send(p.start(values{"q": text})).Body), wanted)
	}
	for line, wanted := range map[string]string{"a=${{ task.q }}; b=2": "a=1%3B c=3; b=2", "b=2; ${{ 'a=' + task.q }}": "b=2; a=1; c=3"} {
		for _, place := range []string{`headers: {cookie: "` + line + `"}`, "\nhttp: {headers: {Cookie: \"" + line + `"}}`} {
			p := load(t, rowStart+place)
			want(t, place, p.send(p.start(values{"q": "1; c=3"})).Header.Get("Cookie"), wanted)
		}
	}
}

func TestWhatIsComputedFromEnvIsASecret(t *testing.T) {
	const spec = rowStart + `headers:
		    A: ${{ "Basic " + toBase64("me:" + env.KEY) }}
		    B: ${{ split(env.KEY, "-")[1] }}
		    C: ${{ let k = env.KEY; md5(k + task.q) }}`
	p := load(t, spec, "KEY=north-harbour")
	first := p.start(values{"q": "1"})
	token := base64.StdEncoding.EncodeToString([]byte("me:north-harbour"))
	want(t, "redacted", p.secrets.Redact("bad "+token+" harbour"), "bad [secret] [secret]")
	want(t, "signature", secret.RedactAny(hash("north-harbour1"), p.send(first).Secrets), "[secret]")

	// A link that repeats it is queued without it, and another process puts it back.
	link := "https://tides.example/?t=" + token
	payload := p.Queued(p.follow(0, first, link, nil)).Payload
	want(t, "in the queue", strings.Contains(string(payload), token), false)
	back, err := load(t, spec, "KEY=north-harbour").Decode(payload)
	if err != nil {
		t.Fatal(err)
	}
	want(t, "link", back.Target(), link)
}

func TestSecretsLeaveURLsButAHostStays(t *testing.T) {
	p := load(t, "start: ${{ env.SITE }}/${{ env.KEY }}", "SITE=https://tides.example", "KEY=s3cr=t")
	for url, wanted := range map[string][2]string{
		"https://tides.example/a?p=1":                            {"https://tides.example/a?p=1", "https://tides.example/a?p=1"},
		"https://tides.example/a?k=s3cr%3Dt&p=1#f":               {"https://tides.example/a?p=1#f", "https://tides.example/"},
		"https://me:s3cr%3Dt@tides.example/a?k=s3cr=t":           {"https://tides.example/a", "https://tides.example/"},
		"https://tides.example/a?to=https%3A%2F%2Ftides.example": {"https://tides.example/a?to=https%3A%2F%2Ftides.example", "https://tides.example/"},
	} {
		want(t, "stored", p.secrets.CleanURL(url, nil), wanted[0])
		want(t, "referer", p.start(nil).Referer(&web.Response{URL: url}, ""), wanted[1])
	}
}

func TestAWrittenRefererGoesAnywhereUnlessSecret(t *testing.T) {
	for referer, shared := range map[string]bool{"https://tides.example/a?b": true, "https://tides.example/?k=${{ env.KEY }}": false, "${{ md5(env.KEY + task.q) }}": false} {
		p := load(t, rowStart+`headers: {Referer: "`+referer+`"}`, "KEY=north")
		want(t, referer, p.send(p.start(values{"q": "1"})).OwnReferer != nil, shared)
	}
}

func TestCacheKeyCoversSharedHeaders(t *testing.T) {
	keys := func(lang, http string) (key, former string) {
		p := load(t, "start: https://tides.example/\nvars: {lang: "+lang+"}\nhttp: {cache: c, "+http+"}")
		sent := p.send(p.start(nil))
		return sent.CacheKey, sent.FormerCacheKey
	}
	for _, http := range []string{`headers: {Accept-Language: "${{ vars.lang }}"}`, `cookies: {lang: "${{ vars.lang }}"}`} {
		en, former := keys("en", http)
		de, _ := keys("de", http)
		want(t, "same key", en == de, false)
		want(t, "former key", former, "")
	}
	plain, _ := keys("en", "")
	_, former := keys("en", "headers: {Accept: text/html}")
	want(t, "former key", former, plain)
}

func TestCacheKeyCoversEnv(t *testing.T) {
	for _, place := range []string{`headers: {Accept-Language: "${{ env.L }}"}`, `query: {lang: "${{ env.L }}"}`} {
		key := func(env string) string {
			p := load(t, "http: {cache: c}\n"+rowStart+place, env)
			return p.send(p.start(values{})).CacheKey
		}
		want(t, place, key("L=en") != key("L=de"), true)
	}
}

func TestAKeyInAWholeURLFromEnvIsASecret(t *testing.T) {
	p := load(t, "start: ${{ env.URL }}", "URL=https://tides.example/a?api_key=north&q=shoes&k=a1b2c3d4e5f6a7b8c9")
	const link = "https://tides.example/b?q=shoes&api_key=north&k=a1b2c3d4e5f6a7b8c9"
	want(t, "stored", p.secrets.CleanURL(link, nil), "https://tides.example/b?q=shoes")
	want(t, "shown", p.secrets.Redact(link), "https://tides.example/b?q=shoes&api_key=[secret]&k=[secret]")
}
