package alert

import (
	"errors"
	"fmt"
	"strings"

	"crawlrun/internal/secret"
	"crawlrun/schema"
)

// Check reports the mistakes in the values of a spec's channels; the loader has
// checked which keys they have. A setting that reads an unset variable is left for New.
func Check(spec *schema.Spec, diags *schema.Diagnostics) {
	if spec.Alerts != nil {
		(&reader{diags: diags}).channels(spec.Alerts)
	}
}

// New returns a Sender for alerts, which may be nil, and adds the channels'
// credentials to secrets. It makes no connection.
func New(alerts *schema.Alerts, secrets *secret.Set) (*Sender, error) {
	s := &Sender{secrets: secrets, backoff: firstBackoff, attemptLimit: attemptLimit}
	if alerts == nil {
		return s, nil
	}
	r := reader{diags: new(schema.Diagnostics)}
	s.channels = r.channels(alerts)
	errs := r.unset
	for _, d := range r.diags.List {
		errs = append(errs, fmt.Errorf("%s: %s", d.Pos, d.Message))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	for _, c := range s.channels {
		for _, secret := range c.secrets() {
			if secret != "" {
				secrets.Add(secret)
			}
		}
	}
	return s, nil
}

// reader turns settings into channels, which are of use only if it met no
// mistake and no unset variable. Its messages never quote a URL.
type reader struct {
	diags *schema.Diagnostics
	unset []error
}

func (r *reader) channels(alerts *schema.Alerts) []namedChannel {
	var channels []namedChannel
	for i, c := range alerts.To {
		add := func(kind string, built channel) {
			channels = append(channels, namedChannel{built, fmt.Sprintf("alert channel %d (%s)", i+1, kind)})
		}
		for _, svc := range services {
			if address := svc.address(c); given(address) {
				add(svc.key, r.hook(svc, address, c.Secret))
			}
		}
		if c.Email != nil {
			add("email", r.mailer(c.Email))
		}
	}
	return channels
}

// given reports whether the spec has the key, even if its value is empty, which is a mistake to report.
func given(s schema.Setting) bool { return s.IsSet() || s.Pos.Line > 0 }

// value reads a setting, without the white space that pasting leaves around it.
func (r *reader) value(key string, s schema.Setting) (value string, ok bool) {
	if !given(s) {
		return "", false
	}
	value, err := s.Get()
	if err != nil {
		r.unset = append(r.unset, err)
		return "", false
	}
	if value = strings.TrimSpace(value); value == "" {
		r.diags.Errorf(s.Pos, "%q is empty; give it, or the variable that it reads, a value", key)
	}
	return value, value != ""
}
