package redisstore

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"crawlrun/internal/panics"
	"crawlrun/internal/store"
)

const (
	connectTimeout = 5 * time.Second
	answerTimeout  = 10 * time.Second
)

// go-redis would print to standard error what its calls also return.
var silenceClient = sync.OnceFunc(logging.Disable)

// Dial connects to the Redis that url names, and checks that it answers. The
// client never retries a command: its caller knows what is safe to repeat.
func Dial(ctx context.Context, url string) (redis.UniversalClient, error) {
	s, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	return s.dial(ctx)
}

func (s *server) dial(ctx context.Context) (redis.UniversalClient, error) {
	silenceClient()
	options := s.options
	options.Addrs = slices.Clone(options.Addrs) // the client shuffles them
	options.IsClusterMode = s.mode == cluster
	options.Protocol, options.DisableIdentity = 2, true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	options.MaxRetries, options.DialerRetries = -1, 1
	options.DialTimeout, options.ReadTimeout, options.WriteTimeout = connectTimeout, answerTimeout, answerTimeout
	options.ContextTimeoutEnabled = true
	client := redis.NewUniversalClient(&options)

	limited, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if _, err := Interruptible(ctx, func() (string, error) { return client.Ping(limited).Result() }); err != nil {
		_ = client.Close() // the first error says more
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if s.options.TLSConfig == nil && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)) {
			return nil, fmt.Errorf("%w: %s closed the connection; if it wants TLS, begin its URL with rediss", store.ErrUnavailable, s)
		}
		return nil, s.explain(err)
	}
	return client, nil
}

// Interruptible makes a call to a client, and returns as soon as ctx ends. The client alone would wait
// answerTimeout for a server that is frozen. As after any error, the call may still take effect.
func Interruptible[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var (
		result, none T
		err          error
		done         = make(chan error, 1)
	)
	go func() { done <- panics.Catch(func() error { result, err = call(); return nil }) }()
	select {
	case bug := <-done:
		if bug != nil {
			panic(bug) // where the caller can catch it; as an error it would pass for an outage
		}
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// transientPrefixes begin the error replies that are worth retrying.
var transientPrefixes = []string{
	"LOADING ", "READONLY ", "MASTERDOWN ", "NOREPLICAS ", "CLUSTERDOWN ", "TRYAGAIN ", "MOVED ", "ASK ",
	"BUSY ", "OOM ", "MISCONF ", "NOSCRIPT ", "ERR max number of clients",
}

// Classify marks an error from a client as store.ErrUnavailable, if it is temporary.
func Classify(err error) error {
	if unavailable(err) {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return err
}

func unavailable(err error) bool {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, redis.ErrClosed) {
		return false
	}
	if refusal, ok := errors.AsType[redis.Error](err); ok {
		return slices.ContainsFunc(transientPrefixes, func(prefix string) bool { return strings.HasPrefix(refusal.Error(), prefix) })
	}
	return !untrusted(err)
}

func untrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// explain names the server, and the fix where one is known.
func (s *server) explain(err error) error {
	switch {
	case redis.IsAuthError(err) && s.mode == sentinel:
		return fmt.Errorf("%s refused the user name or password; give the master's before the @, "+
			"and the Sentinel's as ?sentinel_password= and sentinel_username=", s)
	case errors.Is(err, redis.Nil) && s.mode == sentinel:
		return fmt.Errorf("%s: the Sentinel knows no such master", s)
	case redis.IsAuthError(err):
		return fmt.Errorf("%s refused the user name or password; give them as in redis://user:password@host, or redis://:password@host", s)
	case untrusted(err):
		return fmt.Errorf("%s: %w; name the authority that signed it with ?ca_file=ca.pem", s, err)
	case redis.IsOOMError(err):
		return fmt.Errorf("%w: %s is full; raise its maxmemory, or wait for the outbox to drain", store.ErrUnavailable, s)
	case unavailable(err):
		// With several Sentinels there is a line for each.
		return fmt.Errorf("%w: %s: %s", store.ErrUnavailable, s, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	return fmt.Errorf("%s: %w", s, err)
}
