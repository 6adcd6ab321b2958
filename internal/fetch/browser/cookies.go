package browser

import (
	"context"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"crawlrun/internal/web"
)

// setCookies sets them one at a time, so that one which Chromium refuses does not take the rest with it.
func setCookies(ctx context.Context, jar web.Jar) {
	for _, c := range jar {
		param := network.SetCookieParams{Name: c.Name, Value: c.Value, Path: c.Path, Domain: "." + c.Domain, Secure: &c.Secure}
		if c.HostOnly {
			scheme, host := "http://", c.Domain
			if c.Secure {
				scheme = "https://"
			}
			if strings.Contains(host, ":") {
				host = "[" + host + "]"
			}
			param.Domain, param.URL = "", scheme+host+"/"
		}
		if !c.Expires.IsZero() {
			param.Expires = cdp.TimeSinceEpoch(c.Expires.Unix())
		}
		_, _ = chromedp.Call(ctx, network.SetCookie, param)
	}
}

func getCookies(ctx context.Context) (web.Jar, error) {
	result, err := chromedp.CallBrowser(ctx, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: chromedp.FromContext(ctx).BrowserContextID})
	var jar web.Jar
	for _, c := range result.Cookies {
		domain, shared := strings.CutPrefix(c.Domain, ".")
		cookie := web.Cookie{Name: c.Name, Value: c.Value, Domain: strings.Trim(domain, "[]"), Path: c.Path, HostOnly: !shared, Secure: c.Secure}
		if !c.Session {
			cookie.Expires = time.Unix(int64(c.Expires), 0)
		}
		jar = append(jar, cookie)
	}
	return web.Jar{}.With(jar), err
}
