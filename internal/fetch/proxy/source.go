package proxy

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"crawlrun/internal/textfile"
)

var schemes = []string{"http", "https", "socks5", "socks5h"}

// Defaults completes a proxy that is written as host:port.
type Defaults struct {
	Scheme string
	User   *url.Userinfo
}

// Parse reads one proxy. Its error does not repeat the text, which may hold a password.
func (d Defaults) Parse(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	bare := !strings.Contains(text, "://")
	if bare {
		text = cmp.Or(d.Scheme, "http") + "://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || bare && u.Port() == "" || len(u.Path) > 1 || u.RawQuery+u.Fragment != "" {
		return nil, errors.New("write a proxy as http://host:port or http://user:password@host:port, with any special character in the password percent-encoded")
	}
	if !slices.Contains(schemes, u.Scheme) {
		return nil, errors.New("a proxy's scheme must be one of " + strings.Join(schemes, ", "))
	}
	if u.User == nil {
		u.User = d.User
	}
	return u, nil
}

// Provider is a service that lists proxies, one on each line.
type Provider struct {
	Defaults
	Refresh time.Duration
	// Fetch returns the list. It must have a timeout of its own.
	Fetch func() ([]byte, error)
}

func (p *Provider) list() ([]*url.URL, error) {
	body, err := p.Fetch()
	if err != nil {
		return nil, err
	}
	var list []*url.URL
	for line := range strings.FieldsSeq(string(textfile.Decode(body))) {
		if u, err := p.Parse(line); err == nil {
			list = append(list, u)
		}
	}
	if len(list) == 0 {
		return nil, errors.New("its answer has no host:port line")
	}
	return list, nil
}

// FromEnvironment follows HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY. It
// returns nil if they name no proxy.
func FromEnvironment() func(*url.URL) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy, config.HTTPSProxy = cmp.Or(config.HTTPProxy, all), cmp.Or(config.HTTPSProxy, all)
	if config.HTTPProxy == "" && config.HTTPSProxy == "" {
		return nil
	}
	return config.ProxyFunc()
}
