package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"crawlrun/internal/panics"
)

// Kind says what the caller should do about an Error.
type Kind int

// The kinds of Error.
const (
	// Unreachable means no response: a DNS failure, a refused or reset connection, or a timeout.
	Unreachable Kind = iota + 1
	// Broken means that the response or its rendering failed part way, and a retry may work.
	Broken
	// Refused will fail the same way every time.
	Refused
	// Disallowed is forbidden by robots.txt.
	Disallowed
	// RobotsUnavailable means that the host must wait until its robots.txt answers.
	RobotsUnavailable
	// Proxy is the proxy's failure, and says nothing of the host.
	Proxy
	// Fatal means that the run cannot go on.
	Fatal
)

// Error is why a request has no response.
type Error struct {
	Kind Kind
	// Reason comes from a small fixed set, so that failures can be counted by it.
	Reason string
	// Wait is the server's Retry-After, if it sent one.
	Wait time.Duration
	// NotText says that the body was over its limit, and was sent as a PDF, a picture or the like.
	NotText bool
	Err     error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func fail(kind Kind, reason, format string, args ...any) *Error {
	return &Error{Kind: kind, Reason: reason, Err: fmt.Errorf(format, args...)}
}

// publicError turns any error into what Do and Admit promise: ctx.Err(), or an *Error with no secret.
func (c *Client) publicError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	out := Error{Kind: Broken, Reason: "network error", Err: err}
	if e, ok := errors.AsType[*Error](err); ok {
		out = *e
	}
	if errors.Is(err, panics.ErrBug) {
		out.Kind, out.Reason = Fatal, "internal error"
	}
	if text := c.secrets.Redact(out.Error()); text != out.Error() {
		out.Err = errors.New(text)
	}
	return &out
}

// noAnswer explains why a host gave no response.
func noAnswer(host string, err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, panics.ErrBug) {
		return &Error{Kind: Fatal, Err: err}
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return badCertificate(host, e)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return fail(Refused, "not TLS", "%s does not speak TLS; try http:// in place of https://", host)
	}
	reason, detail := describeNetError(err)
	return fail(Unreachable, reason, "no answer from %s: %s", host, detail)
}

// describeNetError gives a network error's Reason, and a description for people.
func describeNetError(err error) (reason, detail string) {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		if dns.IsNotFound {
			return "unknown host", "no such host"
		}
		return "DNS failure", "its name could not be looked up"
	}
	switch {
	case isTimeout(err):
		return "timeout", "timeout"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused", "connection refused"
	case errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF),
		strings.Contains(err.Error(), "server closed idle connection"):
		return "connection closed", "the connection was closed"
	case errors.Is(err, syscall.EMFILE):
		return "too many open files", "too many open files; lower http.concurrency or raise ulimit -n"
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return "network error", strings.TrimPrefix(err.Error(), "net/http: ")
}

func isTimeout(err error) bool {
	timeout, ok := errors.AsType[net.Error](err)
	return errors.Is(err, context.DeadlineExceeded) || ok && timeout.Timeout()
}

// badBody explains why a body could not be read to its end.
func badBody(host string, err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	switch reason, detail := describeNetError(err); reason {
	case "timeout":
		return fail(Broken, reason, "timeout while %s was still sending the body; raise `timeout` if it is large", host)
	case "connection closed":
		return fail(Broken, "cut-off body", "the body from %s was cut off", host)
	default:
		return fail(Broken, "unreadable body", "the body from %s cannot be read: %s", host, detail)
	}
}

func sitemapTooLarge(host string, limit int64) *Error {
	return fail(Refused, "sitemap too large", "the sitemap from %s is larger than %d MB", host, limit>>20)
}

func tooLarge(host string, limit int64) *Error {
	return fail(Refused, reasonTooLarge, "the body from %s is larger than http.max_body (%d bytes); raise that to read it", host, limit)
}
