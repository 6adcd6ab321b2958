package redisstore

import (
	"fmt"
	"strings"
)

// Identity is equal for URLs that name one Redis database, whatever their user or password. It looks up no host name.
func Identity(url string) string {
	s, _ := parseURL(url) // a mistake in it is reported where the spec is compiled
	if s == nil {
		return url
	}
	return fmt.Sprint(strings.ReplaceAll(strings.ToLower(s.String()), " 127.0.0.1:", " localhost:"), " ", s.options.DB)
}
