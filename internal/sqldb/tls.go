package sqldb

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"

	"crawlrun/internal/cafile"
	"crawlrun/internal/xslices"
)

// defaultSSLMode follows MySQL's own client, but checks the name where there is a CA to check it by.
func (at address) defaultSSLMode() string {
	switch {
	case at.ca != "":
		return "verify-identity"
	case at.cert != "":
		return "required"
	case at.socket != "":
		return "disabled"
	}
	return "preferred"
}

func (at address) tlsConfig(mode, baseDir string) (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: mode != "verify-identity"}
	config.ServerName, _, _ = net.SplitHostPort(at.host)
	// MySQL 5.7 has none of Go's default suites. These two come last in Go's order.
	config.CipherSuites = append(xslices.Map(tls.CipherSuites(), func(s *tls.CipherSuite) uint16 { return s.ID }),
		tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_128_CBC_SHA)
	if mode == "preferred" {
		// Before 5.7.28 it may have only TLS 1.1, and this mode would take plain text.
		config.MinVersion = tls.VersionTLS11
	}
	if at.ca != "" {
		config.RootCAs = x509.NewCertPool()
		if err := cafile.Add(config.RootCAs, "ssl-ca", resolve(baseDir, at.ca)); err != nil {
			return nil, err
		}
	}
	if at.cert != "" {
		pair, err := tls.LoadX509KeyPair(resolve(baseDir, at.cert), resolve(baseDir, at.key))
		if err != nil {
			return nil, fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if mode == "verify-ca" {
		config.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
			for _, cert := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(cert)
			}
			_, err := state.PeerCertificates[0].Verify(options)
			return err
		}
	}
	return config, nil
}
