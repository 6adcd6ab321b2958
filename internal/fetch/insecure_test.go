package fetch

import (
	"strings"
	"testing"

	"crawlrun/schema"
)

func waiving(hosts ...string) func(*schema.Spec) {
	return func(spec *schema.Spec) {
		for _, host := range hosts {
			spec.HTTP.Insecure = append(spec.HTTP.Insecure, schema.Text{Value: host})
		}
	}
}

func TestInsecureIsByHost(t *testing.T) {
	listed, _ := serveTLS(t)
	other, _ := serveTLS(t)
	c := newClient(t, waiving(strings.TrimPrefix(listed.URL, "https://")))
	wantBody(t, c, get(listed.URL+"/a"), "HTTP/2.0 /a")
	wantError(t, c, get(other.URL+"/"), Refused, "bad certificate", "http.insecure")
	wantBody(t, newClient(t, waiving("127.0.0.1")), get(other.URL+"/b"), "HTTP/2.0 /b")
	wantError(t, newClient(t, waiving("old.example")), get(other.URL+"/"), Refused, "bad certificate")
}

func TestInsecureStillChecksTheProxy(t *testing.T) {
	listed, _ := serveTLS(t)
	proxy, _ := serveTLS(t)
	c := newClient(t, waiving(strings.TrimPrefix(listed.URL, "https://")), func(spec *schema.Spec) {
		spec.HTTP.Proxy = &schema.Proxy{URLs: []schema.Setting{schema.Fixed(proxy.URL)}}
	})
	if _, err := c.Do(t.Context(), get(listed.URL+"/")); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v, want the proxy's certificate refused", err)
	}
}

func TestInsecureTakesOnlyWholeHosts(t *testing.T) {
	for entry, ok := range map[string]bool{
		"old.example": true, "old.example:8443": true, "10.0.0.7": true,
		"*": false, "*.example": false, "10.0.0.0/8": false, "https://old.example": false, "true": false,
	} {
		if err := checkInsecure(entry); (err == nil) != ok {
			t.Errorf("%s: %v", entry, err)
		}
	}
}
