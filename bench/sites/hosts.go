package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

const booksPerHost = 9

// serveHosts spreads the books over hosts in 127.1.0.0/16, each with a list at /hosts/N. They speak HTTPS,
// and every other one HTTP/2. The first list is on the caller's own address.
func serveHosts(routes *http.ServeMux, books int, caFile string) error {
	ca, err := newAuthority(caFile)
	if err != nil {
		return err
	}
	hosts := (books + booksPerHost - 1) / booksPerHost
	listeners := map[int]net.Listener{}
	for n := 2; n <= hosts; n++ {
		if listeners[n], err = net.Listen("tcp", fmt.Sprintf("127.1.%d.%d:0", n/250, 1+n%250)); err != nil {
			return err
		}
	}
	lists := numbered{contentType: "text/html; charset=utf-8", head: []byte("<!doctype html><title>Shelf</title>")}
	for n := 1; n <= hosts; n++ {
		var page []byte
		for id := (n-1)*booksPerHost + 1; id <= min(n*booksPerHost, books); id++ {
			page = fmt.Appendf(page, `<a class="book" href="/book/%d">%[1]d</a>`, id)
		}
		for _, child := range children(n, hosts) {
			page = fmt.Appendf(page, `<a class="host" href="https://%s/hosts/%d">%[2]d</a>`, listeners[child].Addr(), child)
		}
		lists.pages = append(lists.pages, page)
	}
	routes.Handle("GET /hosts/{n}", lists)

	for n, listener := range listeners {
		config := &tls.Config{NextProtos: []string{"h2", "http/1.1"}[n%2:], Certificates: make([]tls.Certificate, 1)}
		if config.Certificates[0], err = ca.issue(listener.Addr().(*net.TCPAddr).IP); err != nil {
			return err
		}
		// A crawler that exits during a handshake is not worth a line.
		server := &http.Server{Handler: routes, ErrorLog: log.New(io.Discard, "", 0)}
		go func() { log.Fatal(server.Serve(tls.NewListener(listener, config))) }()
	}
	return nil
}

// authority signs the hosts' certificates, which all share its key.
type authority struct {
	key  *ecdsa.PrivateKey
	cert *x509.Certificate
}

func newAuthority(file string) (authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return authority{}, err
	}
	a := authority{key, &x509.Certificate{
		Subject: pkix.Name{CommonName: "crawlrun benchmark"}, NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}}
	der, err := x509.CreateCertificate(rand.Reader, a.cert, a.cert, &key.PublicKey, key)
	if err != nil {
		return a, err
	}
	return a, os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600)
}

func (a authority) issue(ip net.IP) (tls.Certificate, error) {
	leaf := &x509.Certificate{Subject: pkix.Name{CommonName: ip.String()}, IPAddresses: []net.IP{ip}, NotAfter: a.cert.NotAfter}
	der, err := x509.CreateCertificate(rand.Reader, leaf, a.cert, &a.key.PublicKey, a.key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.key}, err
}
