package sqldb

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func urlForms() string {
	var examples []string
	for _, d := range dialects {
		examples = append(examples, d.syntax().exampleURL)
	}
	return "write " + strings.Join(examples, " or ")
}

// address is a parsed database URL.
type address struct {
	dialect Dialect
	path    string

	user string
	// passwords has the percent-decoded reading first, then the text as typed.
	passwords      []string
	host, database string
	socket         string
	sslMode        string
	ca, cert, key  string
	// These two are PostgreSQL's.
	searchPath, channelBinding string
}

// CheckURL reports what is wrong with a database URL, without connecting.
func CheckURL(url string) error {
	_, err := parseURL(url)
	return err
}

// HasSchemas reports whether a table's name at url may begin with a schema and a dot.
func HasSchemas(url string) bool {
	at, _ := parseURL(url)
	return at.dialect != nil && at.dialect.syntax().schemas
}

// Secrets returns each reading of the URL's password, to be kept out of logs.
func Secrets(url string) []string {
	at, _ := parseURL(url)
	return slices.DeleteFunc(at.passwords, func(p string) bool { return p == "" })
}

// Absolute makes the path in the URL of a database file start from the working directory,
// whatever folder the URL is later opened from.
func Absolute(url string) string {
	if at, err := parseURL(url); err == nil && at.path != "" {
		if path, err := filepath.Abs(at.path); err == nil {
			return at.dialect.syntax().schemes[0] + ":" + path
		}
	}
	return url
}

// File gives the path of the file that a URL names from the folder dir, or "" if it names none.
func File(url, dir string) string {
	at, err := parseURL(url)
	if err != nil || at.path == "" {
		return ""
	}
	return resolve(dir, at.path)
}

// parseURL never quotes its input in an error: in a mistyped URL, any part may be the password.
func parseURL(text string) (address, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	// SQLAlchemy's URLs name a driver, as in mysql+pymysql.
	scheme, _, _ = strings.Cut(strings.ToLower(scheme), "+")
	rest, slashes := strings.CutPrefix(rest, "//")
	for _, d := range dialects {
		switch s := d.syntax(); {
		case !slices.Contains(s.schemes, scheme):
		case s.port == "" && (rest == "" || strings.HasSuffix(rest, ":memory:")):
			return address{}, errors.New("the database URL names no file; write " + s.exampleURL)
		case s.port == "":
			return address{dialect: d, path: rest}, nil
		case slashes:
			return parseServer(d, rest)
		}
	}
	return address{}, errors.New("the database URL is not one that crawlrun reads; " + urlForms())
}

func parseServer(d Dialect, rest string) (address, error) {
	at := address{dialect: d, passwords: []string{""}}
	// Passwords are pasted with @, /, ? and # in them, so the last @ ends one.
	if i := strings.LastIndexByte(rest, '@'); i >= 0 {
		user, password, _ := strings.Cut(rest[:i], ":")
		at.user, at.passwords = unescape(user), slices.Compact([]string{unescape(password), password})
		rest = rest[i+1:]
	}
	rest, query, _ := strings.Cut(rest, "?")
	host, database, _ := strings.Cut(rest, "/")
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name, port = strings.Trim(host, "[]"), d.syntax().port
	}
	at.host, at.database = net.JoinHostPort(cmp.Or(name, "localhost"), port), unescape(strings.TrimSuffix(database, "/"))
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || strings.ContainsAny(name, "() ") {
		return at, errors.New("the database URL has no usable host and port; " + urlForms())
	}
	switch {
	case at.user == "":
		return at, errors.New("the database URL names no user; " + urlForms())
	case at.database == "":
		return at, errors.New("the database URL names no database; " + urlForms())
	}
	err = at.setOptions(query)
	return at, err
}

// sslModes maps the words of MySQL's clients, of Go's driver for it, and of PostgreSQL's clients, to the first.
var sslModes = map[string]string{
	"disabled": "disabled", "false": "disabled", "disable": "disabled",
	"preferred": "preferred", "prefer": "preferred",
	"required": "required", "skip-verify": "required", "require": "required",
	"verify-ca":       "verify-ca",
	"verify-identity": "verify-identity", "true": "verify-identity", "verify-full": "verify-identity",
}

func (at *address) setOptions(query string) error {
	plain := func(s string) string { return strings.ReplaceAll(strings.ToLower(s), "_", "-") }
	for n, option := range strings.FieldsFunc(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(option, "=")
		value = unescape(value)
		switch name = plain(name); {
		case at.dialect != Postgres:
		case name == "search-path", name == "schema":
			at.searchPath = value
			continue
		case name == "channel-binding":
			at.channelBinding = value
			continue
		case name == "host" && strings.HasPrefix(value, "/"):
			name = "socket"
		case name == "sslrootcert" && value == "system":
			at.sslMode = cmp.Or(at.sslMode, "verify-identity")
			continue
		}
		switch name {
		case "ssl-mode", "sslmode", "tls":
			if at.sslMode = sslModes[plain(value)]; at.sslMode == "" {
				return errors.New("the database URL's ssl-mode must be disabled, preferred, required, verify-ca or verify-identity")
			}
		case "ssl-ca", "sslrootcert":
			at.ca = value
		case "ssl-cert", "sslcert":
			at.cert = value
		case "ssl-key", "sslkey":
			at.key = value
		case "socket", "unix-socket":
			at.socket = value
		case "charset":
			if !strings.HasPrefix(plain(value), "utf8") {
				return errors.New("crawlrun talks to the database in UTF-8, and the server converts; remove charset from the database URL")
			}
		default:
			return fmt.Errorf("option %d of the database URL is unknown; the options are ssl-mode, ssl-ca, ssl-cert, ssl-key, socket and, for PostgreSQL, search_path", n+1)
		}
	}
	if (at.cert == "") != (at.key == "") {
		return errors.New("the database URL needs both ssl-cert and ssl-key, or neither")
	}
	return nil
}

// unescape decodes percent escapes. Text with a bare % was not encoded at all.
func unescape(s string) string {
	if decoded, err := url.PathUnescape(s); err == nil {
		return decoded
	}
	return s
}

func resolve(baseDir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(baseDir, path)
}
