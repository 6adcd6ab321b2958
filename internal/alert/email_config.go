package alert

import (
	"crypto/tls"
	"errors"
	"net/mail"
	"net/url"
	"strconv"

	"crawlrun/schema"
)

// security is how a connection to a mail server is protected.
type security int

const (
	startTLS security = iota
	implicitTLS
	noTLS
)

var defaultPorts = [...]int{startTLS: 587, implicitTLS: 465, noTLS: 25}

type smtpServer struct {
	host           string
	port           int
	user, password string
	security       security
	tls            *tls.Config
}

func (r *reader) mailer(e *schema.Email) *mailer {
	m := &mailer{from: r.mailbox("from", e.From)}
	if address, ok := r.value("smtp", e.SMTP); ok {
		var err error
		if m.server, err = parseSMTP(address); err != nil {
			r.diags.Errorf(e.SMTP.Pos, "%v", err)
		}
	}
	for _, to := range e.To {
		m.to = append(m.to, r.mailbox("to", to))
	}
	return m
}

func (r *reader) mailbox(key string, s schema.Setting) string {
	address, ok := r.value(key, s)
	if _, err := mail.ParseAddress(address); ok && err != nil {
		r.diags.Errorf(s.Pos, `this is not one mail address; write it as ops@example.com or "Ops <ops@example.com>"`)
	}
	return address
}

func parseSMTP(address string) (smtpServer, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || len(u.Path) > 1 || u.Fragment != "" || u.Scheme != "smtp" && u.Scheme != "smtps" {
		return smtpServer{}, errors.New(`"smtp" is not a mail server's URL; write smtp://user:password@host:port (STARTTLS) or smtps://… (TLS), ` +
			`and percent-encode any / ? # or % in the password`)
	}
	s := smtpServer{host: u.Hostname(), user: u.User.Username(), tls: &tls.Config{ServerName: u.Hostname()}}
	s.password, _ = u.User.Password()
	if s.security, err = securityOf(u); err != nil {
		return s, err
	}
	s.port = defaultPorts[s.security]
	if u.Port() != "" {
		if s.port, err = strconv.Atoi(u.Port()); err != nil || s.port < 1 || s.port > 65535 {
			return s, errors.New(`the port in "smtp" is out of range; use one from 1 to 65535`)
		}
	}
	if s.security == startTLS && s.port == defaultPorts[implicitTLS] {
		return s, errors.New("port 465 expects TLS from the start; write smtps:// in place of smtp://")
	}
	return s, nil
}

func securityOf(u *url.URL) (security, error) {
	switch {
	case u.RawQuery == "" && u.Scheme == "smtps":
		return implicitTLS, nil
	case u.RawQuery == "":
		return startTLS, nil
	case u.RawQuery != "starttls=off" || u.Scheme == "smtps":
		return 0, errors.New(`"smtp" has an unknown option; the only one is ?starttls=off, after smtp://`)
	case u.User != nil:
		return 0, errors.New("with starttls=off anyone on the way could read the password; remove the option or the login")
	}
	return noTLS, nil
}
