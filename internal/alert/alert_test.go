package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"go.uber.org/goleak"

	"crawlrun/internal/secret"
	"crawlrun/schema"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	token    = "t0ken-4f1c9a7e2b6d8035"
	hookPath = "/robot/send?key=" + token
	accepted = `{"errcode":0,"code":0}`
)

var sample = Alert{
	Spec: "books", Kind: "check_failed", Title: "a check failed", Text: "fill.book.price > 0.9\n价格 is 0",
	Time: time.Date(2025, 3, 4, 13, 6, 7, 0, time.FixedZone("", 8*3600)),
}

type received struct {
	*http.Request
	body string
}

// receiver is a webhook that gives its answers in turn, and then repeats the last.
type receiver struct {
	url schema.Setting
	mu  sync.Mutex
	got []received
}

func receive(t *testing.T, answers ...http.HandlerFunc) *receiver {
	r := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		r.got = append(r.got, received{req, string(body)})
		next := answers[min(len(r.got), len(answers))-1]
		r.mu.Unlock()
		next(w, req)
	}))
	t.Cleanup(server.Close)
	r.url = schema.Fixed(server.URL + hookPath)
	return r
}

func (r *receiver) requests() []received {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.got
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func sender(t *testing.T, channels ...schema.Channel) *Sender {
	t.Helper()
	s, err := New(&schema.Alerts{To: channels}, new(secret.Set))
	if err != nil {
		t.Fatal(err)
	}
	s.backoff = time.Millisecond
	return s
}

func channelOf(key string, address schema.Setting) schema.Channel {
	return map[string]schema.Channel{
		"webhook": {Webhook: address}, "slack": {Slack: address}, "dingtalk": {DingTalk: address},
		"feishu": {Feishu: address}, "wecom": {WeCom: address},
	}[key]
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
	if err != nil && strings.Contains(err.Error(), token) {
		t.Errorf("the error holds the secret: %v", err)
	}
}

func TestBodies(t *testing.T) {
	a := sample
	a.Text = "<!channel> & <at user_id=\"all\"> [x](y)\x1b\n价格"
	for key, want := range map[string]string{
		"webhook":  `{"kind":"check_failed","spec":"books","text":"<!channel> & <at user_id=\"all\"> [x](y)\\x1b\n价格","time":"2025-03-04T05:06:07Z","title":"a check failed","version":1}`,
		"slack":    `{"mrkdwn":false,"text":"crawlrun books: a check failed\n&lt;!channel&gt; &amp; &lt;at user_id=\"all\"&gt; [x](y)\\x1b\n价格","unfurl_links":false,"unfurl_media":false}`,
		"dingtalk": `{"msgtype":"text","text":{"content":"crawlrun books: a check failed\n<!channel> & <at user_id=\"all\"> [x](y)\\x1b\n价格"}}`,
		"feishu":   `{"content":{"text":"crawlrun books: a check failed\n＜!channel> & ＜at user_id=\"all\"> [x] (y)\\x1b\n价格"},"msg_type":"text"}`,
		"wecom":    `{"msgtype":"text","text":{"content":"crawlrun books: a check failed\n＜!channel> & ＜at user_id=\"all\"> [x] (y)\\x1b\n价格"}}`,
	} {
		r := receive(t, answer(200, accepted))
		wantError(t, sender(t, channelOf(key, r.url)).Send(t.Context(), a), "")
		got := r.requests()[0]
		if got.body != want+"\n" || got.RequestURI != hookPath || got.Header.Get("Content-Type") != "application/json; charset=utf-8" {
			t.Errorf("%s got %s %v\n%s", key, got.RequestURI, got.Header, got.body)
		}
	}
}

// The expected signatures come from `openssl dgst -sha256 -hmac`.
func TestSignatures(t *testing.T) {
	now := time.UnixMilli(1_700_000_000_123)
	if got := dingTalkPost(sample, "SECret", now).query; got.Get("timestamp") != "1700000000123" || got.Get("sign") != "OmGiPmJRcUwKhTAN7hkvSONpoCr1pXe/lu/elmLUltk=" {
		t.Errorf("dingtalk: %v", got)
	}
	if got := string(feishuPost(sample, "SECret", now).body); !strings.Contains(got, `"sign":"5iSV9Pr3uPe5co6u1yZRRkYDEYGNySKiq4yfM953e9A=","timestamp":"1700000000"`) {
		t.Errorf("feishu: %s", got)
	}
}

func TestSignaturesArrive(t *testing.T) {
	hook, ding := receive(t, answer(503, ""), answer(204, "")), receive(t, answer(503, ""), answer(200, accepted))
	secret := schema.Fixed("SECret\n")
	s := sender(t, schema.Channel{Webhook: hook.url, Secret: secret}, schema.Channel{DingTalk: ding.url, Secret: secret})
	wantError(t, s.Send(t.Context(), sample), "")
	for _, got := range hook.requests() {
		if signature := got.Header.Get("X-Crawlrun-Signature"); signature != "sha256=de12bbc8c31870f11afd460dd09ee6f34b4496c1db08008c7b93fd42011c6377" {
			t.Errorf("webhook: %s for %s", signature, got.body)
		}
	}
	if q := ding.requests()[1].URL.Query(); q.Get("key") != token || len(q["timestamp"]) != 1 || len(q.Get("sign")) != 44 {
		t.Errorf("dingtalk: %v", q)
	}
}

func TestAnswers(t *testing.T) {
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for _, c := range []struct {
		name, key string
		first     http.HandlerFunc
		requests  int
		want      string
	}{
		{"server error", "slack", answer(500, ""), 2, ""},
		{"dropped", "webhook", drop, 2, ""},
		{"busy", "wecom", answer(200, `{"errcode":-1}`), 2, ""},
		{"throttled", "feishu", answer(200, `{"code":11232}`), 2, ""},
		{"throttled with 9499", "feishu", answer(200, `{"code":9499,"msg":"too many request"}`), 2, ""},
		{"throttled under 400", "feishu", answer(400, `{"code":9499,"msg":"too many request"}`), 2, ""},
		{"bad request", "feishu", answer(400, `{"code":9499,"msg":"Bad Request"}`), 1, "status 400"},
		{"older success", "feishu", answer(200, `{"Extra":null,"StatusCode":0,"StatusMessage":"success"}`), 1, ""},
		{"long wait", "slack", answer(429, "", "Retry-After", "600"), 1, "status 429: Too Many Requests"},
		{"revoked", "slack", answer(404, "no_service"), 1, "alert channel 1 (slack): status 404: no_service"},
		{"redirect", "webhook", answer(302, "", "Location", "/login"), 1, "a redirect"},
		{"echo", "webhook", answer(404, "no route "+hookPath+"\x1b"), 1, `no route …?…\x1b`},
		{"bad sign", "dingtalk", answer(200, `{"errcode":310000,"errmsg":"sign not match"}`), 1, "code 310000: sign not match"},
		{"bad key", "wecom", answer(200, `{"errcode":93000,"errmsg":"bad key `+token+`"}`), 1, "code 93000: bad key"},
		{"bad time", "feishu", answer(200, `{"code":19021,"msg":"sign match fail"}`), 1, "code 19021"},
		{"not a robot", "feishu", answer(200, `{"errcode":0}`), 1, "no result code"},
		{"a page", "dingtalk", answer(200, `<html>`), 1, "no result code"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := receive(t, c.first, answer(200, accepted))
			wantError(t, sender(t, channelOf(c.key, r.url)).Send(t.Context(), sample), c.want)
			if got := len(r.requests()); got != c.requests {
				t.Errorf("%d requests, want %d", got, c.requests)
			}
		})
	}
}

func TestBrokenChannelsDoNotHoldUpOthers(t *testing.T) {
	delivered := make(chan struct{})
	down := receive(t, func(w http.ResponseWriter, _ *http.Request) {
		<-delivered
		w.WriteHeader(http.StatusBadGateway)
	})
	good := receive(t, func(http.ResponseWriter, *http.Request) { close(delivered) })
	untrusted := httptest.NewTLSServer(answer(200, accepted))
	defer untrusted.Close()

	s := sender(t, schema.Channel{Webhook: down.url}, schema.Channel{Slack: good.url}, schema.Channel{WeCom: schema.Fixed(untrusted.URL + hookPath)})
	err := s.Send(t.Context(), sample)
	wantError(t, err, "alert channel 1 (webhook): status 502: Bad Gateway\nalert channel 3 (wecom): tls: failed to verify")
	if len(down.requests()) != attempts || s.Channels() != 3 {
		t.Errorf("%d attempts, %d channels", len(down.requests()), s.Channels())
	}
}

func TestSilentReceiver(t *testing.T) {
	r := receive(t, func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	s := sender(t, schema.Channel{Webhook: r.url})
	s.attemptLimit = 20 * time.Millisecond
	wantError(t, s.Send(t.Context(), sample), "no answer in time")
}

type scripted delivery

func (d scripted) prepare(Alert) delivery { return delivery(d) }
func (scripted) secrets() []string        { return nil }

func TestTimeTaken(t *testing.T) {
	for want, deliver := range map[time.Duration]scripted{
		3 * time.Second:  func(context.Context) error { return io.EOF },
		14 * time.Second: func(context.Context) error { return retryAfterError{io.EOF, 7 * time.Second} },
		sendLimit:        func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		synctest.Test(t, func(t *testing.T) {
			s, _ := New(nil, new(secret.Set))
			s.channels = []namedChannel{{deliver, "test"}}
			start := time.Now()
			if err := s.Send(t.Context(), sample); err == nil || time.Since(start) != want {
				t.Errorf("%v after %s, want an error after %s", err, time.Since(start), want)
			}
		})
	}
}

func TestAlertHoldsNoSecret(t *testing.T) {
	r := receive(t, answer(200, ""))
	s := sender(t, schema.Channel{Webhook: r.url, Secret: schema.Fixed("signing\tkey")})
	address, _ := r.url.Get()
	a := Alert{Title: strings.Repeat("x", maxTitle-10) + token, Text: address + " signing\tkey"}
	wantError(t, s.Send(t.Context(), a), "")
	for _, secret := range []string{token[:6], "signing", "/robot/send"} {
		if body := r.requests()[0].body; strings.Contains(body, secret) {
			t.Errorf("%q is in %s", secret, body)
		}
	}
}

func TestAnyTextFitsAndStaysText(t *testing.T) {
	s := sender(t, schema.Channel{Webhook: receive(t, answer(200, "")).url})
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"<", "&", `"`, `\`, "\n", "茶", "\x00", "\xff", "\u2028", "a;", "🚂"}
	for range 100 {
		var text strings.Builder
		for kinds := 1 + random.IntN(len(pieces)); text.Len() < 12_000; {
			text.WriteString(pieces[(2+random.IntN(kinds))%len(pieces)])
		}
		a := s.clean(Alert{Title: text.String(), Text: text.String()})
		if err := checkLimits(a); err != nil {
			t.Fatalf("%v, for %.80q", err, a.Text)
		}
	}
}

func checkLimits(a Alert) error {
	var slack struct{ Text string }
	var weCom struct{ Text struct{ Content string } }
	_ = json.Unmarshal(slackPost(a, "", a.Time).body, &slack)
	_ = json.Unmarshal(weComPost(a, "", a.Time).body, &weCom)
	ding, feishu := dingTalkPost(a, "k", a.Time).body, feishuPost(a, "k", a.Time).body
	bare := strings.NewReplacer("&amp;", "", "&lt;", "", "&gt;", "").Replace(slack.Text)
	switch content := weCom.Text.Content; {
	case len(slack.Text) > 4000 || !strings.HasSuffix(slack.Text, ellipsis) || strings.ContainsAny(bare, "<>&"):
		return fmt.Errorf("slack got %q", slack.Text)
	case len(content) > 2048 || !strings.HasSuffix(content, ellipsis) || strings.ContainsAny(content, "<"+string(utf8.RuneError)):
		return fmt.Errorf("wecom got %q", content)
	case len(ding) > 20_000 || len(feishu) > 20_000 || strings.Contains(string(feishu), "<"):
		return fmt.Errorf("dingtalk got %d bytes and feishu %d", len(ding), len(feishu))
	}
	return nil
}
