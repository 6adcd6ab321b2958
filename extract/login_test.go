package extract

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

const loginSpec = `login:
  steps:
    - url: https://shop.example/login
      page: {csrf: 'input::attr(value)'}
    - url: /session
      headers: {X-CSRF: '${{ session.csrf }}'}
      form: '${{ form_of("form") }}'
      query: {key: '${{ env.TOKEN }}'}
      page: {token: {select: $.token, required: true}}
  ok: status == 200
parsers: {p: {items: {i: {fields: {n: {expr: len(session.token)}}}}}}`

func TestLogin(t *testing.T) {
	c := begin(t, loginSpec)
	var sent []*web.Request
	logIn := func(statuses [2]int, answer string) (Session, error) {
		sent = nil
		return c.Login(t.Context(), value.Run{}, func(_ context.Context, r *web.Request) (*web.Response, error) {
			body := []string{"<form><input type=hidden name=csrf value=c1>", answer}[len(sent)]
			jar := r.Jar.Set(r.URL, []string{fmt.Sprintf("step%d=1", len(sent))}, now)
			sent = append(sent, r)
			return &web.Response{URL: r.URL, Status: statuses[len(sent)-1], Body: []byte(body), Jar: jar}, nil
		})
	}
	session, err := logIn([2]int{200, 200}, `{"token": "a-long-token"}`)
	if err != nil {
		t.Fatal(err)
	}
	post := sent[1]
	expect(t, "second step", fmt.Sprintln(post.Method, post.URL, string(post.Body), post.Header.Get("X-CSRF"), len(post.Jar), len(session.Jar)),
		"POST https://shop.example/session?key="+token+" csrf=c1 c1 1 2\n")
	if stored, err := ReadSession(session.Append(nil)); err != nil || !reflect.DeepEqual(stored, session) {
		t.Errorf("stored %v, read %v, %v", session, stored, err)
	}
	in := c.input(200, "")
	in.Session = session.Values
	expect(t, "session", describe(c.Parse(in))+c.redact(" a-long-token"), `{"n":12} [secret]`)

	_, err = logIn([2]int{200, 401}, "<p>Wrong password")
	expect(t, "refused", fmt.Sprint(err), "login step 2 (spec.yaml:5): the site did not accept the login: `ok: status == 200` is false, with status 401...key=[env.TOKEN])")
	_, err = logIn([2]int{200, 200}, "{}")
	expect(t, "no token", fmt.Sprint(err), "login step 2 ...field session.token (spec.yaml:9): it is required...")
	_, err = logIn([2]int{404, 200}, "")
	expect(t, "no form", fmt.Sprint(err), "login step 1 (spec.yaml:3): status 404 Not Found...")

	down := errors.New("no route with " + token)
	_, err = c.Login(t.Context(), value.Run{}, func(context.Context, *web.Request) (*web.Response, error) { return nil, down })
	if expect(t, "down", fmt.Sprint(err), "...no route with [env.TOKEN]"); !errors.Is(err, down) {
		t.Error("the cause is lost")
	}
	for _, damaged := range [][]byte{nil, {9}, session.Append(nil)[:5]} {
		if _, err := ReadSession(damaged); err == nil {
			t.Errorf("%v was read", damaged)
		}
	}
}
