package extract

import (
	"errors"
	"fmt"

	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// Session is what a login leaves: its page fields and its cookies.
type Session struct {
	Values map[string]any
	Jar    web.Jar
}

// StandInSession is for parsing without a login. Each value that the spec reads shows as [session.NAME].
func (p *Program) StandInSession() Session {
	values := map[string]any{}
	for _, name := range p.spec.Names(0).Session {
		values[name] = "[session." + name + "]"
	}
	return Session{Values: values}
}

const sessionFormat = 1

// Append adds the session's binary form to b.
func (s Session) Append(b []byte) []byte {
	return s.Jar.Append(value.AppendValue(append(b, sessionFormat), s.Values))
}

// ReadSession reads what Append wrote.
func ReadSession(b []byte) (s Session, err error) {
	if len(b) == 0 || b[0] != sessionFormat {
		return s, errors.New("the stored login is from another version of crawlrun; use one version for all workers")
	}
	values, b, err := value.ReadValue(b[1:])
	if err == nil {
		s.Values, _ = values.(map[string]any)
		s.Jar, _, err = web.ReadJar(b)
	}
	if err != nil {
		return Session{}, fmt.Errorf("the stored login is damaged: %w", err)
	}
	return s, nil
}

// Secrets lists the values and cookies that are long enough to be tokens.
func (s Session) Secrets() (secrets []string) {
	const shortestToken = 8
	for _, v := range s.Values {
		if text, _ := v.(string); len(text) >= shortestToken {
			secrets = append(secrets, text)
		}
	}
	for _, cookie := range s.Jar {
		if len(cookie.Value) >= shortestToken {
			secrets = append(secrets, cookie.Value)
		}
	}
	return secrets
}
