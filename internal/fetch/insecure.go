package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"

	"crawlrun/internal/web"
)

// insecureHosts is http.insecure: the hosts whose certificates are not checked.
type insecureHosts []string

// has compares whole hosts, and ports where an entry has one. A subdomain needs an entry of its own.
func (hosts insecureHosts) has(hostPort string) bool {
	return len(hosts) > 0 && web.ExplicitlyAllowed(hosts, web.Split("https://"+hostPort+"/"))
}

// checkInsecure says what is wrong with an entry of http.insecure.
func checkInsecure(entry string) error {
	if web.CheckAllow(entry) != nil || strings.ContainsAny(entry, "*/") || entry == "true" || entry == "false" {
		return errors.New("name each host in full, as in old.example.com, with no scheme, path or wildcard")
	}
	return nil
}

// waive makes a pool accept any certificate of these hosts. It must get requests for no others.
// The certificate of an https proxy on the way is still checked, since the proxy gets a password.
func (hosts insecureHosts) waive(t *http.Transport) *http.Transport {
	t.TLSClientConfig.InsecureSkipVerify = true //nolint:gosec // the spec asks for it, by host
	t.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		plain, err := t.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		config := t.TLSClientConfig.Clone()
		config.ServerName, _, _ = net.SplitHostPort(address) // net/http has put the two together
		config.InsecureSkipVerify = hosts.has(address)
		ctx, cancel := context.WithTimeout(ctx, t.TLSHandshakeTimeout)
		defer cancel()
		conn := tls.Client(plain, config)
		if err := conn.HandshakeContext(ctx); err != nil {
			_ = plain.Close() // the handshake's error is the one to report
			return nil, err
		}
		return conn, nil
	}
	return t
}
