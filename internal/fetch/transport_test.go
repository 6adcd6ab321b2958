package fetch

import (
	"bufio"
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
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"crawlrun/internal/testserver"
)

// quirkyServer echoes the protocol and body, under the certificate that serveTLS has.
func quirkyServer(t *testing.T, change func(*httptest.Server)) string {
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, r.Proto, string(body))
	}))
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	change(s)
	s.StartTLS()
	t.Cleanup(s.Close)
	return s.URL + "/"
}

func TestRSAKeyExchange(t *testing.T) {
	_, trust := serveTLS(t)
	for _, suite := range []uint16{tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA} {
		url := quirkyServer(t, func(s *httptest.Server) {
			s.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{suite}}
		})
		wantBody(t, newClient(t, trust), get(url), "HTTP/1.1")
	}
}

func TestHTTP11Required(t *testing.T) {
	_, trust := serveTLS(t)
	for _, refuse := range []func(*http2.Framer, uint32) error{
		func(f *http2.Framer, stream uint32) error {
			return f.WriteRSTStream(stream, http2.ErrCodeHTTP11Required)
		},
		func(f *http2.Framer, _ uint32) error { return f.WriteGoAway(0, http2.ErrCodeHTTP11Required, nil) },
	} {
		url := quirkyServer(t, func(s *httptest.Server) {
			s.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
			s.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
				_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
				f := http2.NewFramer(conn, conn)
				for err := f.WriteSettings(); err == nil; {
					var frame http2.Frame
					if frame, err = f.ReadFrame(); err == nil && frame.Header().Type == http2.FrameHeaders {
						err = refuse(f, frame.Header().StreamID)
					}
				}
			}}
		})
		c, req := newClient(t, trust), get(url)
		req.Method, req.Body = http.MethodPost, []byte(" q=1")
		wantBody(t, c, req, "HTTP/1.1 q=1")
		wantBody(t, c, get(url), "HTTP/1.1")
	}
}

func TestRenegotiation(t *testing.T) {
	s, trust := serveTLS(t)
	key, err := x509.MarshalPKCS8PrivateKey(s.TLS.Certificates[0].PrivateKey)
	must(t, err)
	path, addr := filepath.Join(t.TempDir(), "server.pem"), fmt.Sprint("127.0.0.1:", testserver.FreePort(t))
	must(t, os.WriteFile(path, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})...), 0o600))
	// The server sends what it reads from its input, where the line "r" makes it renegotiate.
	cmd := exec.CommandContext(t.Context(), testserver.Program(t, "openssl"), "s_server", "-accept", addr, "-cert", path, "-tls1_2", "-state")
	testserver.DieWithParent(cmd)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(out)
	await := func(text string) {
		for lines.Scan() && !strings.Contains(lines.Text(), text) {
			continue
		}
	}
	await("ACCEPT")
	go func() {
		await("GET /")
		fmt.Fprint(in, "r\n")
		await("write finished")
		fmt.Fprint(in, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nagain")
	}()
	wantBody(t, newClient(t, trust), get("https://"+addr+"/"), "again")
}

func TestMissingIntermediateIsNamed(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	issuers := serve(t, nil)
	leaf := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}, IssuingCertificateURL: []string{issuers.URL + "/r1.der"}}
	der, err := x509.CreateCertificate(rand.Reader, leaf, &x509.Certificate{Subject: pkix.Name{CommonName: "Tides R1"}}, key.Public(), key)
	must(t, err)
	url := quirkyServer(t, func(s *httptest.Server) {
		s.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	})
	wantError(t, newClient(t), get(url), Refused, "missing intermediate certificate", "Tides R1", "/r1.der", "http.ca_file")
	if asked := issuers.requests(""); len(asked) > 0 {
		t.Errorf("it fetched %s", asked[0].URL)
	}
}
