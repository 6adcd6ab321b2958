package alert

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/textproto"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"
)

// mailer is a channel that sends mail.
type mailer struct {
	server smtpServer
	from   string
	to     []string
}

func (m *mailer) secrets() []string { return []string{m.server.password} }

// prepare makes a message for each recipient, so that a closed mail box keeps
// the alert from nobody else, and a retry goes only to those who lack it.
func (m *mailer) prepare(a Alert) delivery {
	pending, err := m.compose(a)
	if err != nil {
		return func(context.Context) error { return permanentError{err} }
	}
	return func(ctx context.Context) error {
		err := m.server.send(ctx, pending)
		if pending = slices.DeleteFunc(pending, (*mail.Msg).IsDelivered); len(pending) == 0 {
			return nil
		}
		if refused(err) {
			return permanentError{err}
		}
		return connectionError(err)
	}
}

func (m *mailer) compose(a Alert) ([]*mail.Msg, error) {
	messages := make([]*mail.Msg, len(m.to))
	for i, to := range m.to {
		msg := mail.NewMsg(mail.WithNoDefaultUserAgent())
		if err := errors.Join(msg.From(m.from), msg.To(to)); err != nil {
			return nil, err
		}
		// A mail reader would decode "=?" as the start of an encoded word.
		msg.Subject(strings.ReplaceAll(a.headline(), "=?", "= ?"))
		msg.SetDateWithValue(a.Time)
		msg.SetGenHeader("Auto-Submitted", "auto-generated")
		msg.SetBodyString(mail.TypeTextPlain, a.plain()+"\n")
		messages[i] = msg
	}
	return messages, nil
}

// refused reports whether all of err is permanent replies, which in SMTP are the 5xx.
func refused(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !refused(err) })
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code >= 500
	}
	failure, ok := errors.AsType[*mail.SendError](err)
	return ok && failure.ErrorCode() >= 500
}

func (s smtpServer) send(ctx context.Context, messages []*mail.Msg) error {
	// go-mail heeds a context only while it dials, and leaves the connection open if the greeting fails.
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if s.security == implicitTLS {
			return tls.Client(conn, s.tls), nil
		}
		return conn, nil
	}
	client, err := mail.NewClient(s.host, append(s.options(), mail.WithDialContextFunc(dial))...)
	if err != nil {
		return err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = client.CloseWithSMTPClient(session) }() // what was accepted stays accepted
	return client.SendWithSMTPClient(session, messages...)
}

func (s smtpServer) options() []mail.Option {
	options := []mail.Option{mail.WithPort(s.port), mail.WithTLSConfig(s.tls)}
	switch s.security {
	case startTLS:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	case implicitTLS:
		options = append(options, mail.WithSSL())
	case noTLS:
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	if s.user != "" {
		options = append(options, mail.WithUsername(s.user), mail.WithPassword(s.password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	return options
}
