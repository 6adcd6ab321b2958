package redisstore

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"crawlrun/internal/cafile"
)

// The ways to reach Redis, as the end of a URL's scheme.
const (
	alone    = ""
	sentinel = "sentinel"
	cluster  = "cluster"
)

const sentinelPassword = "sentinel_password"

// server is what a Redis URL says.
type server struct {
	mode    string
	options redis.UniversalOptions
}

// String names the server without its secrets.
func (s *server) String() string {
	addresses := strings.Join(s.options.Addrs, ", ")
	switch s.mode {
	case sentinel:
		return fmt.Sprintf("Redis %q behind the Sentinel at %s", s.options.MasterName, addresses)
	case cluster:
		return "Redis Cluster at " + addresses
	}
	return "Redis at " + addresses
}

// CheckURL reports what is wrong with a Redis URL, without connecting. The
// files that it names need not be on this machine.
func CheckURL(url string) error {
	_, err := parseURL(url)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil
	}
	return err
}

// Secrets lists the passwords in a Redis URL, even in one that CheckURL refuses.
func Secrets(raw string) []string {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return nil
	}
	password, _ := u.User.Password()
	return []string{password, u.Query().Get(sentinelPassword)}
}

// parseURL never quotes the URL in an error: a password that was not escaped
// can end up in any part of it.
func parseURL(raw string) (*server, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Hostname() == "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return nil, errors.New("the Redis URL is not of the form redis://user:password@host:6379/0; " +
			"in a password, write / as %2F, # as %23, ? as %3F and % as %25")
	}
	scheme, mode, _ := strings.Cut(u.Scheme, "+")
	if scheme != "redis" && scheme != "rediss" || mode != alone && mode != sentinel && mode != cluster {
		return nil, errors.New("the Redis URL must begin with redis://, redis+sentinel:// or redis+cluster://, or with rediss in place of redis for TLS")
	}
	s := &server{mode: mode}
	port := "6379"
	if mode == sentinel {
		port = "26379"
	}
	s.options.Addrs = []string{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))}
	s.options.Username = u.User.Username()
	s.options.Password, _ = u.User.Password()
	if err := s.readPath(strings.Trim(u.Path, "/")); err != nil {
		return nil, err
	}
	return s, s.readQuery(u.RawQuery, scheme == "rediss")
}

func (s *server) readPath(path string) error {
	if s.mode == sentinel {
		if s.options.MasterName, path, _ = strings.Cut(path, "/"); s.options.MasterName == "" {
			return errors.New("the Sentinel URL must name the master, as in redis+sentinel://host:26379/mymaster")
		}
	}
	db, err := strconv.ParseUint(cmp.Or(path, "0"), 10, 31)
	if err != nil {
		return errors.New("the Redis URL may end only with a database number, as in /0")
	} else if db != 0 && s.mode == cluster {
		return errors.New("the Redis URL names a database, but a Cluster has only database 0")
	}
	s.options.DB = int(db)
	return nil
}

func (s *server) readQuery(raw string, secure bool) error {
	var legal []string
	if s.mode != alone {
		legal = append(legal, "addr")
	}
	if s.mode == sentinel {
		legal = append(legal, "sentinel_username", sentinelPassword)
	}
	if secure {
		legal = append(legal, "ca_file", "cert_file", "key_file")
	}
	query, err := url.ParseQuery(raw)
	unknown := err != nil
	for name := range query {
		unknown = unknown || !slices.Contains(legal, name)
	}
	if unknown {
		return fmt.Errorf("the Redis URL has an option that its scheme does not take (it takes: %s)", cmp.Or(strings.Join(legal, ", "), "none"))
	}
	s.options.Addrs = append(s.options.Addrs, query["addr"]...)
	s.options.SentinelUsername, s.options.SentinelPassword = query.Get("sentinel_username"), query.Get(sentinelPassword)
	if secure {
		s.options.TLSConfig, err = tlsConfig(query.Get("ca_file"), query.Get("cert_file"), query.Get("key_file"))
	}
	return err
}

// tlsConfig names no server, so each node is verified under the address that it is dialled by.
func tlsConfig(caFile, certFile, keyFile string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if caFile != "" {
		config.RootCAs = x509.NewCertPool()
		if err := cafile.Add(config.RootCAs, "the Redis URL's ca_file", caFile); err != nil {
			return nil, err
		}
	}
	if certFile != "" || keyFile != "" {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		if err != nil {
			return nil, fmt.Errorf("the Redis URL's cert_file and key_file: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
