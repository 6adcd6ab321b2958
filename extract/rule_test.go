package extract

import (
	"fmt"
	"testing"
	"time"
)

func TestVerdicts(t *testing.T) {
	c := begin(t, `rules:
  - {when: page.code == 7, then: stop, reason: 'quota of ${{ task.id }} used'}
  - {when: exists('.captcha'), then: retry, wait: 45s}
  - {when: status == 410, reason: delisted, then: fail, permanent: true}
  - {when: status in 403..404, then: skip}
  - {when: status == 0 && error contains 'refused', then: skip}
parsers:
  p:
    rules: [{when: status == 403, then: accept}]
    page: {code: $.code}
    items: {i: {fields: {code: {expr: page.code}}}}`)
	for _, tc := range []struct {
		status     int
		body, want string
	}{
		{200, `{"code": 1}`, `{"code":1}`},
		{403, `{"code": 1}`, `{"code":1} by rule`},
		{200, `{"code": 7}`, "stop [page.code == 7] quota of 7 used by rule"},
		{200, "<p class=captcha>", "retry [exists('.captcha')] the rule `exists('.captcha')` (spec.yaml:3) matched (at " + startURL + ") by rule after 45s"},
		{200, "<p>", "retry [not JSON] spec.yaml:2:...page.code (spec.yaml:10)..."},
		{410, "<p>", "fail [delisted] delisted by rule for good"},
		{404, "\xff", "skip [status in 403..404] ... by rule"},
		{400, "<p>", "fail [status 400] status 400 Bad Request (at " + startURL + ")"},
		{304, "", "fail [status 304] ...)"},
		{408, "", "retry [status 408] ...)"},
		{429, "", "retry [status 429] ...)"},
		{503, "<p>", "retry [status 503] ...)"},
		{0, "connection refused", "skip ... by rule"},
		{0, "timeout", "retry [no response] timeout"},
	} {
		in := c.input(tc.status, tc.body)
		if tc.status == 0 {
			in.Response, in.Error = nil, tc.body
		}
		r := c.Parse(in)
		got := describe(r) + map[bool]string{true: " by rule"}[r.ByRule] + map[bool]string{true: " for good"}[r.Permanent] +
			map[time.Duration]string{45 * time.Second: " after 45s"}[r.Wait]
		expect(t, fmt.Sprint(tc.status, tc.body), got, tc.want)
	}
}

func TestTraceIsFilledWhenThePageFails(t *testing.T) {
	c := begin(t, `rules: [{when: status == 404, then: skip}]
parsers:
  p:
    items: {i: {each: li, fields: {n: {select: b, type: int}, p: [script, $.price], s: {select: b, regex: x}}}}
    follow: [a]
    next: .more`)
	in := c.input(200, `<li><b>one</b><script>{"cost": 1}</script><li><b>2</b><li></li><a href=//other.example>`)
	want := describe(c.Parse(in))
	in.Trace = true
	r := c.Parse(in)
	expect(t, "verdict", describe(r), want)
	var got string
	for _, s := range r.Trace.Selectors {
		got += fmt.Sprintf("%s %d/%d", s.Owner, s.Hits, s.Runs)
		for _, step := range s.Steps {
			got += fmt.Sprintf(" %s=%d", step.Source, step.Matches)
		}
		got += "; "
	}
	expect(t, "selectors", got, "i (each) 1/1 li=3; i.n 2/3 b=2; i.p 0/3 script=1 $.price=0; i.s 2/3 b=2; follow 1/1 a=1; next 0/1 .more=0; ")
	got = ""
	for _, a := range append(r.Trace.Missing, r.Trace.Dropped...) {
		got += fmt.Sprintf("%s x%d: %s; ", a.Name, a.Count, a.Why)
	}
	expect(t, "absences", got, `i.n x2: ...cannot read "one" as int...; i.p x3: ["script" "$.price"] matched nothing; i.s x3: regex ...; i x1: none of its selectors matched; `)
	expect(t, "the rest", fmt.Sprint(r.Trace.Rules[0].Matched, r.Trace.Selectors[1].Steps[0].Samples, r.Trace.LeftOut, len(r.Trace.Items), " ", r.Trace.Paging),
		`false ["one" "2"] [{https://other.example/ off site}] 2 no next link`)
}
