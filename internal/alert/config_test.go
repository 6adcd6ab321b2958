package alert

import (
	"strings"
	"testing"

	"crawlrun/schema"
)

func TestCheck(t *testing.T) {
	good, key := schema.Fixed("https://hooks.example/"+token), schema.Fixed("key")
	email := func(smtp, to string) schema.Channel {
		return schema.Channel{Email: &schema.Email{SMTP: schema.Fixed(smtp), From: schema.Fixed("a@example.com"), To: []schema.Setting{schema.Fixed(to)}}}
	}
	const to = "b@example.com"
	for _, c := range []struct {
		channel schema.Channel
		want    []string
	}{
		{schema.Channel{Feishu: good, Secret: key}, nil},
		{email("smtps://me@example.com:"+token+"@mail.example/", "Ops <ops@example.com>"), nil},
		{schema.Channel{}, []string{"add one of webhook, slack, dingtalk, feishu, wecom or email"}},
		{schema.Channel{Slack: good, WeCom: good}, []string{"has slack and wecom"}},
		{schema.Channel{Slack: good, Secret: key}, []string{"slack has no signatures"}},
		{schema.Channel{DingTalk: schema.Fixed(token)}, []string{`"dingtalk" is not a web address`}},
		{schema.Channel{Webhook: schema.Fixed("https://%" + token)}, []string{"not a web address"}},
		{schema.Channel{Webhook: good, Secret: schema.Setting{Pos: schema.Pos{Line: 3}}}, []string{`"secret" is empty`}},
		{schema.Channel{Email: &schema.Email{}}, []string{"no server", "no sender", "no recipient"}},
		{email("mail.example:25", "a@example.com, b@example.com"), []string{"not a mail server's URL", "not one mail address"}},
		{email("smtp://me:12/"+token+"@mail.example", to), []string{"percent-encode"}},
		{email("smtp://mail.example:465", to), []string{"write smtps://"}},
		{email("smtp://mail.example:70000", to), []string{"out of range"}},
		{email("smtp://mail.example?tls=no", to), []string{"unknown option"}},
		{email("smtp://me:"+token+"@mail.example?starttls=off", to), []string{"could read the password"}},
	} {
		alerts := &schema.Alerts{To: []schema.Channel{c.channel}}
		var diags schema.Diagnostics
		Check(&schema.Spec{Alerts: alerts}, &diags)
		if len(diags.List) != len(c.want) {
			t.Errorf("got %v, want %q", diags.List, c.want)
			continue
		}
		for i, d := range diags.List {
			if !strings.Contains(d.Message, c.want[i]) || strings.Contains(d.Message, token) {
				t.Errorf("got %q, want %q", d.Message, c.want[i])
			}
		}
		if _, err := New(alerts, newGlobals()); (err == nil) != (c.want == nil) {
			t.Errorf("New gave %v, want %q", err, c.want)
		}
	}
}

func TestAlertsNeedAChannel(t *testing.T) {
	var diags schema.Diagnostics
	if Check(&schema.Spec{}, &diags); diags.Failed() {
		t.Errorf("with no alerts: %v", diags.List)
	}
	if Check(&schema.Spec{Alerts: &schema.Alerts{}}, &diags); !diags.Failed() {
		t.Error("alerts with no channel passed")
	}
}

func TestDefaultMailPorts(t *testing.T) {
	for address, want := range map[string]int{"smtp://h": 587, "smtps://h": 465, "smtp://h?starttls=off": 25, "smtp://h:2525": 2525} {
		if s, err := parseSMTP(address); err != nil || s.port != want {
			t.Errorf("%s: port %d, %v", address, s.port, err)
		}
	}
}
