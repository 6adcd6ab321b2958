package alert

import (
	"errors"
	"strings"
	"testing"

	"crawlrun/schema"
)

// load gives a spec whose one channel is on line 5.
func load(channel string) (*schema.Spec, *schema.Diagnostics) {
	src := "start: [{url: 'http://books.example/'}]\nparsers: {p: {follow: [{select: a}]}}\nalerts:\n  to:\n    - " + channel
	spec, diags := schema.Parse("spec.yaml", []byte(strings.ReplaceAll(src, "TOKEN", token)), schema.Options{
		LookupEnv: func(name string) (string, bool) { return "", name == "EMPTY" },
	})
	Check(spec, diags)
	return spec, diags
}

func TestCheck(t *testing.T) {
	email := func(smtp string) string {
		return "email: {smtp: '" + smtp + "', from: a@example.com, to: 'Ops <ops@example.com>'}"
	}
	for channel, want := range map[string]string{
		"{feishu: 'https://hooks.example/TOKEN', secret: key}": "",
		email("smtps://me@example.com:TOKEN@mail.example/"):    "",
		"dingtalk: TOKEN":         `"dingtalk" is not a web address`,
		"webhook: https://%TOKEN": "not a web address",
		"{webhook: 'https://hooks.example/', secret: '${{ env.EMPTY }}'}": `"secret" is empty`,
		"slack: ${{ env.EMPTY }}":                                           "slack",
		"{slack: 'https://hooks.example/', secret: key}":                    "secret",
		"email: {smtp: 'smtp://h', to: a@example.com}":                      "from",
		"email: {smtp: 'smtp://h', from: a@example.com, to: []}":            "to",
		"email: {smtp: 'smtp://h', from: a@example.com, to: 'a@b.c,d@e.f'}": "not one mail address",
		email("mail.example:25"):                                            "not a mail server's URL",
		email("smtp://me:12/TOKEN@mail.example"):                            "percent-encode",
		email("smtp://mail.example:465"):                                    "write smtps://",
		email("smtp://mail.example:70000"):                                  "out of range",
		email("smtp://mail.example?tls=no"):                                 "unknown option",
		email("smtp://me:TOKEN@mail.example?starttls=off"):                  "could read the password",
	} {
		_, diags := load(channel)
		var errs []error
		for _, d := range diags.List {
			errs = append(errs, errors.New(d.Message))
		}
		wantError(t, errors.Join(errs...), want)
		if want != "" && (len(errs) != 1 || diags.List[0].Pos.Line != 5) {
			t.Errorf("%s: got %v, want one mistake on line 5", channel, diags.List)
		}
	}
}

func TestOnlyNewNeedsTheSecrets(t *testing.T) {
	spec, diags := load("slack: ${{ env.SLACK_URL }}")
	if len(diags.List) > 0 {
		t.Fatal(diags.List)
	}
	_, err := New(spec.Alerts, spec.Secrets())
	wantError(t, err, "SLACK_URL is not set")
}

func TestNewRefusesABadValue(t *testing.T) {
	spec, _ := load("wecom: TOKEN")
	_, err := New(spec.Alerts, spec.Secrets())
	wantError(t, err, `spec.yaml:5:14: "wecom" is not a web address`)
}

func TestDefaultMailPorts(t *testing.T) {
	for address, want := range map[string]int{"smtp://h": 587, "smtps://h": 465, "smtp://h?starttls=off": 25, "smtp://h:2525": 2525} {
		if s, err := parseSMTP(address); err != nil || s.port != want {
			t.Errorf("%s: port %d, %v", address, s.port, err)
		}
	}
}
