package trial

import (
	"net/url"
	"strings"
	"testing"
)

func TestTryHidesASignature(t *testing.T) {
	trial, f := load(t, newShop(t), `start: [{url: SITE/book/1, query: {sig: "${{ md5(env.TOKEN + string(now())) }}"}}]
parsers: {p: {items: {i: {fields: {u: {expr: url}}}}}}`)
	report := try(t, f, Target{})
	sent, err := url.Parse(report.Response.URL)
	if err != nil {
		t.Fatal(err)
	}
	signature := sent.Query().Get("sig")
	want(t, "length", len(signature), 32)
	want(t, "shown", strings.Contains(trial.Show(report, Style{All: true})+string(JSON(trial.Detail(report))), signature), false)
}
