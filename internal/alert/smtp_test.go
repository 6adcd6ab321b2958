package alert

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"sync"
	"testing"
)

// mailServer is a small SMTP receiver on loopback.
type mailServer struct {
	security security
	// mechanism is the one kind of AUTH on offer, once there is TLS.
	mechanism string
	// replies are given, once each, to RCPT for an address.
	replies map[string][]string
	silent  bool

	addr  string
	tls   *tls.Config
	roots *x509.CertPool

	mu       sync.Mutex
	sessions int
	mail     map[string][]string // by recipient
}

const mailUser, mailPassword = "ops@example.com", "p/ss:" + token

func (m *mailServer) start(t *testing.T) {
	donor := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	donor.Close()
	m.tls, m.roots, m.mail = &tls.Config{Certificates: donor.TLS.Certificates}, x509.NewCertPool(), map[string][]string{}
	m.roots.AddCert(donor.Certificate())

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	m.addr = listener.Addr().String()
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { m.serve(conn) })
		}
	})
	// This hangs if the client leaves a connection open.
	t.Cleanup(func() {
		listener.Close()
		running.Wait()
	})
}

type smtpSession struct {
	*mailServer
	conn    net.Conn
	text    *textproto.Conn
	secured bool
	to      string
}

func (m *mailServer) serve(conn net.Conn) {
	defer conn.Close()
	m.mu.Lock()
	m.sessions++
	m.mu.Unlock()
	s := &smtpSession{mailServer: m, conn: conn, text: textproto.NewConn(conn)}
	if m.security == implicitTLS {
		s.secure()
	}
	if !m.silent {
		s.say("220 ready")
	}
	for {
		line, err := s.text.ReadLine()
		if err != nil {
			return
		}
		verb, rest, _ := strings.Cut(line, " ")
		s.obey(verb, rest)
	}
}

func (s *smtpSession) say(reply string) { _ = s.text.PrintfLine("%s", reply) }

func (s *smtpSession) secure() {
	s.text, s.secured = textproto.NewConn(tls.Server(s.conn, s.tls)), true
}

func (s *smtpSession) obey(verb, rest string) {
	switch verb {
	case "EHLO":
		s.say("250-hello")
		if s.secured {
			s.say("250-AUTH " + s.mechanism)
		} else if s.security == startTLS {
			s.say("250-STARTTLS")
		}
		s.say("250 8BITMIME")
	case "STARTTLS":
		s.say("220 go ahead")
		s.secure()
	case "AUTH":
		s.say(s.login(rest))
	case "RCPT":
		s.say(s.recipient(strings.Trim(strings.TrimPrefix(rest, "TO:"), "<>")))
	case "DATA":
		s.say("354 go ahead")
		data, _ := s.text.ReadDotBytes()
		s.mu.Lock()
		s.mail[s.to] = append(s.mail[s.to], string(data))
		s.mu.Unlock()
		s.say("250 queued")
	case "QUIT":
		s.say("221 bye")
	default:
		s.say("250 ok")
	}
}

func (s *smtpSession) login(args string) string {
	decode := func(text string) string {
		b, _ := base64.StdEncoding.DecodeString(text)
		return string(b)
	}
	ask := func(prompt string) string {
		s.say("334 " + base64.StdEncoding.EncodeToString([]byte(prompt)))
		line, _ := s.text.ReadLine()
		return "\x00" + decode(line)
	}
	got := decode(strings.TrimPrefix(args, "PLAIN "))
	if args == "LOGIN" {
		got = ask("Username:") + ask("Password:")
	}
	if got != "\x00"+mailUser+"\x00"+mailPassword {
		return fmt.Sprintf("535 wrong login %q", got)
	}
	return "235 welcome"
}

func (s *smtpSession) recipient(address string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.to = address
	if replies := s.replies[address]; len(replies) > 0 {
		s.replies[address] = replies[1:]
		return replies[0]
	}
	return "250 ok"
}

func (m *mailServer) received(to string) (messages []string, sessions int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.mail[to], m.sessions
}
