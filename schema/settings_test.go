package schema

import (
	"errors"
	"strings"
	"testing"
	"time"

	"crawlrun/internal/secret"
	"crawlrun/internal/value"
)

func TestSettingsOfEveryType(t *testing.T) {
	s := parseWith(t, someStart+`
vars:
  width: 4
  wide: ${{ vars.width * 2 }}
  hosts: [a.example, b.example]
  pause: [1s, 2s]
  class: book
  kind: int
name: shop_${{ vars.class }}
http:
  concurrency: ${{ vars.wide }}
  per_host: ${{ env.PER_HOST }}
  rate: ${{ vars.width }}/s
  robots: ${{ vars.width > 9 }}
  timeout: ${{ env.TIMEOUT ?? "" }}
  max_depth: ${{ env.DEPTH ?? "" }}
  allow: ${{ vars.hosts }}
  delay: ${{ vars.pause }}
  user_agent: ${{ env.AGENT }}
parsers:
  book:
    page:
      n:
        select: .${{ vars.class }} b
        type: ${{ vars.kind }}
`, Options{LookupEnv: environment("PER_HOST", "3", "AGENT", "${{ vars.width }}")})
	equal(t, "queue key", s.Queue.Key, "crawlrun:shop_book")
	equal(t, "concurrency", s.HTTP.Concurrency, 8)
	equal(t, "per_host", s.HTTP.PerHost, 3)
	equal(t, "rate", s.HTTP.Rate, Rate{4, time.Second})
	equal(t, "robots", s.HTTP.Robots, false)
	equal(t, "an empty timeout", s.HTTP.Timeout, 30*time.Second)
	equal(t, "an empty depth", s.HTTP.MaxDepth, nil)
	equal(t, "allow", s.HTTP.Allow, []string{"a.example", "b.example"})
	equal(t, "delay", s.HTTP.Delay, Span{time.Second, 2 * time.Second})
	equal(t, "text from env is not evaluated", valueOf(t, s.HTTP.UserAgent[0]), "${{ vars.width }}")
	field := s.Parsers[0].Value.Page[0].Value
	equal(t, "selector", field.Select[0].Value, ".book b")
	equal(t, "type", field.Type, Int)
}

func TestUnsetVariableFailsOnlyWhoeverAsks(t *testing.T) {
	s := parse(t, minimal+"database: ${{ env.DB }}\nqueue:\n  redis: ${{ env.REDIS ?? '' }}")
	_, err := s.Database.Get()
	if _, unset := errors.AsType[*secret.UnsetError](err); !unset || !s.Database.IsSet() || !strings.HasPrefix(err.Error(), "books.yaml:3:11: ") {
		t.Errorf("database: %v", err)
	}
	equal(t, "redis is set", s.Queue.Redis.IsSet(), false)
}

func TestOfflineNeedsNoEnvironment(t *testing.T) {
	s := parseWith(t, minimal+`
http:
  concurrency: ${{ int(env.WIDTH) * 2 }}
  per_host: ${{ env.WIDTH }}
  allow: ${{ env.HOST }}
tasks:
  table: ${{ env.TABLE }}
  batch:
    every: ${{ env.EVERY }}
`, Options{LookupEnv: environment(), Offline: true})
	equal(t, "concurrency", s.HTTP.Concurrency, 64)
	equal(t, "per_host", s.HTTP.PerHost, 8)
	equal(t, "table", s.Tasks.Table.Value, "book_task")
	equal(t, "every", s.Tasks.Batch.Every, 7*24*time.Hour)
}

func TestValuesFromEnvAreSecret(t *testing.T) {
	opts := Options{LookupEnv: environment("DB", "sqlite:hidden.db")}
	s := parseWith(t, minimal+"database: ${{ env.DB }}", opts)
	equal(t, "in a log", s.Secrets().Redact("cannot open sqlite:hidden.db"), "cannot open [env.DB]")
	for _, setting := range []string{"${{ env.DB }}", "${{ int(env.DB[3:]) }}", "${{ [env.DB] }}", "${{ upper(env.DB) }}"} {
		_, diags := Parse("books.yaml", []byte(minimal+"http:\n  per_host: "+setting+"\n  delay: "+setting), opts)
		if got := report(diags); len(diags.List) != 2 || strings.Contains(strings.ToLower(got), "hidden") {
			t.Errorf("want two mistakes and no secret, got:\n%s", got)
		}
	}
}

func TestOverridesKeepTheDeclaredType(t *testing.T) {
	const src = minimal + "vars:\n  n: 1\n  d: 0.5\n  b: false\n  s: '1'\n  l: [a]\n  m: {a: 1}\n  twice: ${{ vars.n * 2 }}\n  e: null\n"
	s := parseWith(t, src, Options{LookupEnv: environment(), Vars: map[string]string{
		"n": "21", "d": "1.10", "b": "true", "s": "007", "l": "[x, 2]", "m": `{"k": [1]}`, "e": "${{ vars.n }}",
	}})
	equal(t, "vars", string(value.AppendJSON(nil, s.Globals.Vars)),
		`{"b":true,"d":1.10,"e":"${{ vars.n }}","l":["x",2],"m":{"k":[1]},"n":21,"s":"007","twice":42}`)
	for name, want := range map[string]string{
		"n": "takes a whole number", "d": "takes a number", "b": "takes true or false",
		"l": "takes a list", "m": "takes a map", "twise": `books.yaml: --var twise names no var of this spec; did you mean "twice"?`,
	} {
		refused(t, src, Options{Vars: map[string]string{name: "1.5x"}}, want)
	}
}
