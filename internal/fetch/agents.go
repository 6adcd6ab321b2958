package fetch

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"

	"crawlrun/internal/fetch/robots"
	"crawlrun/schema"
)

// compatible finds the crawler's name in an agent such as "Mozilla/5.0 (compatible; mybot/1.0)".
var compatible = regexp.MustCompile(`compatible; *([\w-]+)`)

const product = "crawlrun"

// agents holds the User-Agent values, and the product tokens to look for in robots.txt.
type agents struct {
	values []string
	tokens []string
}

func newAgents(settings []schema.Setting, version string) (agents, error) {
	var a agents
	for _, s := range settings {
		value, err := s.Get()
		if err != nil {
			return a, err
		}
		if value = strings.TrimSpace(value); value == "" {
			continue
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return a, errors.New("http.user_agent holds a line break or control character; write it on one line")
		}
		token := robots.Token(value)
		if m := compatible.FindStringSubmatch(value); m != nil {
			token = m[1]
		}
		if a.values = append(a.values, value); token != "Mozilla" {
			a.tokens = append(a.tokens, token)
		}
	}
	if a.tokens = append(a.tokens, product); len(a.values) == 0 {
		a.values = []string{product + "/" + cmp.Or(version, "dev")}
	}
	return a, nil
}

// next picks a User-Agent at random, as a header value.
func (a agents) next() []string {
	i := rand.IntN(len(a.values))
	return a.values[i : i+1 : i+1]
}
