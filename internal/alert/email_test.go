package alert

import (
	"io"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"net/url"
	"strings"
	"testing"
	"time"

	"crawlrun/schema"
)

var login = url.UserPassword(mailUser, mailPassword).String() + "@"

// mailSender starts m, and returns a Sender that trusts it. In address, HOST stands for m.
func mailSender(t *testing.T, m *mailServer, address string, to ...string) *Sender {
	m.start(t)
	email := &schema.Email{SMTP: schema.Fixed(strings.Replace(address, "HOST", m.addr, 1)), From: schema.Fixed("Crawler <crawl@example.com>")}
	for _, recipient := range to {
		email.To = append(email.To, schema.Fixed(recipient))
	}
	s := sender(t, schema.Channel{Email: email})
	s.channels[0].channel.(*mailer).server.tls.RootCAs = m.roots
	return s
}

func TestMailConnections(t *testing.T) {
	for _, c := range []struct {
		name, address, mechanism, want string
		security                       security
		sessions                       int
	}{
		{"starttls", "smtp://" + login + "HOST", "PLAIN", "", startTLS, 1},
		{"tls", "smtps://" + login + "HOST", "PLAIN", "", implicitTLS, 1},
		{"tls and LOGIN", "smtps://" + login + "HOST", "LOGIN", "", implicitTLS, 1},
		{"no login", "smtp://HOST", "PLAIN", "", startTLS, 1},
		{"relay", "smtp://HOST?starttls=off", "", "", noTLS, 1},
		{"no downgrade", "smtp://" + login + "HOST", "", "does not support STARTTLS", noTLS, attempts},
		{"wrong password", "smtp://ops:" + token + "@HOST", "PLAIN", "535", startTLS, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := &mailServer{security: c.security, mechanism: c.mechanism}
			wantError(t, mailSender(t, m, c.address, "a@example.com").Send(t.Context(), sample), c.want)
			if got, sessions := m.received("a@example.com"); (len(got) == 1) != (c.want == "") || sessions != c.sessions {
				t.Errorf("%d messages in %d sessions", len(got), sessions)
			}
		})
	}
}

func TestMailVerifiesTheServer(t *testing.T) {
	for scheme, security := range map[string]security{"smtp": startTLS, "smtps": implicitTLS} {
		s := mailSender(t, &mailServer{security: security}, scheme+"://"+login+"HOST", "a@example.com")
		s.channels[0].channel.(*mailer).server.tls.RootCAs = nil
		wantError(t, s.Send(t.Context(), sample), "failed to verify certificate")
	}
}

func TestMailTextStaysText(t *testing.T) {
	m := new(mailServer)
	a := sample
	a.Title, a.Text = "价格\r\nBcc: b@example.com =?utf-8?q?x?=", "one\n.\nQUIT <b>é</b>"
	wantError(t, mailSender(t, m, "smtp://HOST", "a@example.com").Send(t.Context(), a), "")
	got, _ := m.received("a@example.com")
	msg, err := mail.ReadMessage(strings.NewReader(got[0]))
	if err != nil {
		t.Fatal(err)
	}
	subject, _ := new(mime.WordDecoder).DecodeHeader(msg.Header.Get("Subject"))
	body, _ := io.ReadAll(quotedprintable.NewReader(msg.Body))
	date, _ := msg.Header.Date()
	if subject != `crawlrun books: 价格\r\nBcc: b@example.com = ?utf-8?q?x?=` || msg.Header.Get("Bcc") != "" || !date.Equal(a.Time) ||
		!strings.HasPrefix(msg.Header.Get("Content-Type"), "text/plain") || !strings.HasSuffix(string(body), "\n"+a.Text+"\n") {
		t.Errorf("got subject %q in\n%s", subject, got[0])
	}
}

func TestEachRecipientGetsOneMail(t *testing.T) {
	gone := "550 no such user"
	m := &mailServer{replies: map[string][]string{"gone@example.com": {gone, gone, gone}, "slow@example.com": {"451 try later"}}}
	s := mailSender(t, m, "smtp://HOST", "gone@example.com", "slow@example.com", "ok@example.com")
	wantError(t, s.Send(t.Context(), sample), "no such user")
	for to, want := range map[string]int{"gone@example.com": 0, "slow@example.com": 1, "ok@example.com": 1} {
		if got, sessions := m.received(to); len(got) != want || sessions != 2 {
			t.Errorf("%s got %d messages in %d sessions", to, len(got), sessions)
		}
	}
}

func TestSilentMailServer(t *testing.T) {
	s := mailSender(t, &mailServer{silent: true}, "smtp://HOST", "a@example.com")
	s.attemptLimit = 20 * time.Millisecond
	wantError(t, s.Send(t.Context(), sample), "no answer in time")
}
