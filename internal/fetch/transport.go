package fetch

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// tlsConfig accepts what browsers do and Go by default does not: RSA key exchange, and renegotiation.
// Go orders the suites itself, so a server that has forward secrecy is still offered it first.
func tlsConfig(roots *x509.CertPool, sessions int) *tls.Config {
	suites := []uint16{
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA,
	}
	for _, suite := range tls.CipherSuites() {
		suites = append(suites, suite.ID)
	}
	return &tls.Config{RootCAs: roots, CipherSuites: suites, Renegotiation: tls.RenegotiateFreelyAsClient, ClientSessionCache: tls.NewLRUClientSessionCache(sessions)}
}

// transport is a connection pool that uses HTTP/2, except for the hosts that have asked for HTTP/1.1.
type transport struct {
	usual, http1 *http.Transport
	http1Hosts   sync.Map
	// unchecked takes the requests to the hosts in insecure, so that no other shares their connections or sessions.
	unchecked *transport
	insecure  insecureHosts
}

// newTransport calls build for each pool, since a pool must not share its TLS settings.
func newTransport(build func() *http.Transport, insecure insecureHosts) *transport {
	t := &transport{usual: build(), http1: build(), insecure: insecure}
	if len(insecure) > 0 {
		t.unchecked = newTransport(func() *http.Transport { return insecure.waive(build()) }, nil)
	}
	t.http1.Protocols = new(http.Protocols)
	t.http1.Protocols.SetHTTP1(true)
	return t
}

// RoundTrip sends a request again after HTTP_1_1_REQUIRED, which says that the server has not acted on it.
func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.insecure.has(r.URL.Host) {
		return t.unchecked.RoundTrip(r)
	}
	if _, asked := t.http1Hosts.Load(r.URL.Host); asked {
		return t.http1.RoundTrip(r)
	}
	raw, err := t.usual.RoundTrip(r)
	// net/http does not export the errors of a reset stream and of GOAWAY.
	if err == nil || !strings.Contains(err.Error(), "HTTP_1_1_REQUIRED") {
		return raw, err
	}
	t.http1Hosts.Store(r.URL.Host, true)
	if r = r.Clone(r.Context()); r.GetBody != nil {
		r.Body, _ = r.GetBody() // it reads from memory
	}
	return t.http1.RoundTrip(r)
}

func (t *transport) close() {
	t.usual.CloseIdleConnections()
	t.http1.CloseIdleConnections()
	if t.unchecked != nil {
		t.unchecked.close()
	}
}

// badCertificate tells a server that leaves out the issuer of its certificate from one that is not trusted.
// A public authority always says where the issuer is to be had.
func badCertificate(host string, e *tls.CertificateVerificationError) *Error {
	advice := "if a private authority signed it, set http.ca_file"
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](e.Err); unknown && len(e.UnverifiedCertificates) > 0 {
		leaf := e.UnverifiedCertificates[0]
		switch {
		case slices.ContainsFunc(e.UnverifiedCertificates, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, leaf.RawIssuer) }):
		case len(leaf.IssuingCertificateURL) > 0:
			return fail(Refused, "missing intermediate certificate",
				"%s does not send its intermediate certificate, %q, which a browser would fetch by itself; the site says that it is at %q. If you trust it, save it as PEM and set http.ca_file",
				host, leaf.Issuer, leaf.IssuingCertificateURL[0])
		default:
			advice = "either the server leaves out an intermediate certificate, or a private authority signed it; set http.ca_file to the certificate of its issuer"
		}
	}
	return fail(Refused, "bad certificate", "the certificate of %s is not trusted: %s; %s, or to do without the check, add the host to http.insecure",
		host, strings.TrimPrefix(e.Err.Error(), "x509: "), advice)
}
