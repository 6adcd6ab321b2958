package extract

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"testing"

	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

func TestSubmit(t *testing.T) {
	const search = `<form action=/find method=post><input name=a value=1><input type=submit name=go value=Go><input name=t value=x><input name=t value=y>` +
		`<button name=all formaction=/all formmethod=get>All</button><input type=image name=map><input type=submit name=off disabled></form>`
	const grid = `<form method=post action="./g.aspx?id=1"><input type=hidden name=__EVENTTARGET><input type=hidden name=__VIEWSTATE value=v>` +
		`<input type=submit name=find value=Find onclick='WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions("find", "", true, "", "other.aspx", false, false))'>` +
		`<select name=size onchange="javascript:setTimeout('__doPostBack(\'size\',\'\')', 0)"><option>10</select>` +
		`<b><a href="javascript:__doPostBack('grid%24a','Page$2')">2</a></b><a class=aspNetDisabled>3</a><a id=plain href=/p>p</a><a id=own href=# onclick=go(2)>o</a></form>` +
		`<a id=out href='javascript:WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions("out", "", true, "", "", false, true))'>o</a>`
	follow := func(keys string) string { return "follow: [{parse: q, " + keys + "}]" }
	readPages(t, "", []pageCase{
		{follow(`submit: form`), search, "q</find a=1&go=Go&t=x&t=y>"},
		{follow(`submit: form, form: {t: z, a: [], new: 2}`), search, "q</find go=Go&t=z&new=2>"},
		{follow(`submit: form, form: {all: ''}`), search, "q</find a=1&t=x&t=y&all=>"},
		{follow(`submit: button`), search, "q</all?a=1&t=x&t=y&all=>"},
		{follow(`submit: '[type=image], [disabled]'`), search, "q</find a=1&t=x&t=y&map.x=1&map.y=1>"},
		{follow(`submit: form, for: {n: 1..2}, form: {a: '${{ n }}'}, method: GET`), search, "q</find?a=1&go=Go&t=x&t=y> q</find?a=2&go=Go&t=x&t=y>"},
		{follow(`submit: form`), `<base href=/b/><form action="s?old=1#f"><textarea name=t>a` + "\nb</textarea>", "q</b/s?t=a%0D%0Ab>"},
		{follow(`submit: form`), `<base href=/b/><form method=POST><input name=a value=é>`, "q</x/y a=%C3%A9>"},
		{follow(`submit: form`), `<form accept-charset="none gbk"><input name=a value=书><input type=hidden name=_charset_>`, "q</x/y?a=%CA%E9&_charset_=GBK>"},
		{follow(`submit: button`), `<table><form action=/t><tr><td><input name=a value=1><button name=b value=2>b</button></td></tr></form></table>`, "q</t?a=1&b=2>"},
		{follow(`submit: 'b, .aspNetDisabled'`), grid, "q</x/g.aspx?id=1 __EVENTTARGET=grid%24a&__VIEWSTATE=v&size=10&__EVENTARGUMENT=Page%242>"},
		{follow(`submit: select, form: {size: 50}`), grid, "q</x/g.aspx?id=1 __EVENTTARGET=size&__VIEWSTATE=v&size=50&__EVENTARGUMENT=>"},
		{follow(`submit: '[name=find]'`), grid, "q</x/other.aspx __EVENTTARGET=&__VIEWSTATE=v&find=Find&size=10>"},
		{follow(`submit: form, form: {__EVENTTARGET: t}`), grid, "q</x/g.aspx?id=1 __EVENTTARGET=t&__VIEWSTATE=v&size=10>"},
		{follow(`submit: '#out'`), grid, "q</x/g.aspx?id=1 __EVENTTARGET=out&..."},
		{follow(`submit: '#own'`), grid, "q</x/g.aspx?id=1 __EVENTTARGET=&__VIEWSTATE=v&size=10>"},
		{follow(`submit: '#plain'`), grid, "fail [no form]...plain link...use `select`..."},
		{follow(`submit: button`), `<button>b</button>`, "fail [no form]...belongs to no form..."},
		{follow(`submit: form`), `<p>blocked`, "retry [nothing found]..."},
	})
}

func TestSubmitSendsMultipartFromTheQueue(t *testing.T) {
	c := begin(t, `parsers: {p: {follow: [{submit: form, form: '${{ {"key": env.TOKEN} }}'}]}}`)
	r := c.read(`<form method=post enctype=multipart/form-data><input name=key><input name=a value="é ------crawlrunFormBoundary"><input type=file name=f>`)
	wire, err := c.requests.Prepare(c.goTo(r.Follow[0]).at, now, value.Run{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	received, _ := http.NewRequestWithContext(t.Context(), wire.Method, wire.URL, bytes.NewReader(wire.Body))
	received.Header.Set("Content-Type", wire.ContentType)
	if err := received.ParseMultipartForm(1 << 20); err != nil {
		t.Fatal(err)
	}
	expect(t, "values", fmt.Sprint(received.MultipartForm.Value), "map[a:[é ------crawlrunFormBoundary] f:[] key:["+token+"]]")
	expect(t, "body", string(wire.Body), `...name="f"; filename=""...`)
}

func TestNextSubmits(t *testing.T) {
	c := begin(t, `parsers: {p: {items: {i: {each: li, fields: {t: .}}}, next: {submit: '[name=next]'}}}`)
	page := func(row, more string) Result {
		return c.read("<li>" + row + "</li><form method=post><input type=submit name=next value=N " + more + ">")
	}
	first := page("a", "")
	expect(t, "first", describe(first), `{"t":"a"} p</x/y next=N>`)
	c.goTo(first.Follow[0])
	second := page("b", "")
	if second.Follow[0].Mark.Run == first.Follow[0].Mark.Run {
		t.Error("the same form from a page with other rows is taken for a duplicate")
	}
	c.goTo(second.Follow[0])
	expect(t, "disabled", describe(page("c", "disabled")), `{"t":"c"} paging:no next link=1`)
	expect(t, "repeated", describe(page("b", "")), "paging:page repeats the one before=1")
	expect(t, "back at the first", describe(page("a", "")), "paging:page repeats an earlier one=1")
}

func TestLoginSubmits(t *testing.T) {
	const parsers = "\nparsers: {p: {items: {i: {fields: {h: h1}}}}}"
	c := begin(t, `login: {steps: [{url: 'https://shop.example/in'}, {submit: form, form: {pw: '${{ env.TOKEN }}'}}]}`+parsers)
	logIn := func(body string) (sent string) {
		_, err := c.Login(t.Context(), value.Run{}, func(_ context.Context, r *web.Request) (*web.Response, error) {
			sent = fmt.Sprint(r.Method, " ", r.URL, " ", string(r.Body))
			return &web.Response{URL: r.URL, Status: 200, Body: []byte(body)}, nil
		})
		if err != nil {
			return err.Error()
		}
		return sent
	}
	expect(t, "sent", logIn(`<form action=/s method=post><input type=hidden name=csrf value=c><input type=password name=pw><button name=do value=in>`),
		"POST https://shop.example/s csrf=c&pw="+token+"&do=in")
	expect(t, "no form", logIn(`<p>Closed`), `login step 2...: "form" matches no form or button that can be sent...`)
	expect(t, "another site", logIn(`<form action=//other.example/ method=post>`), "...add other.example to http.allow")
	mistake(t, `login: {steps: [{submit: ^form}]}`+parsers, "`submit` sends a form of the page before...")
}
