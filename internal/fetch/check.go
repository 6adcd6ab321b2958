package fetch

import (
	"slices"

	"crawlrun/internal/fetch/browser"
	"crawlrun/internal/fetch/proxy"
	"crawlrun/internal/web"
	"crawlrun/schema"
)

// Check reports the mistakes in a spec's http settings and render selectors. It does no I/O, and skips
// a setting whose variable is unset.
func Check(spec *schema.Spec, diags *schema.Diagnostics) {
	for _, entry := range spec.HTTP.Allow {
		if err := web.CheckAllow(entry); err != nil {
			diags.Errorf(spec.HTTP.Pos, "http.allow cannot use %q: %v", entry, err)
		}
	}
	for _, entry := range spec.HTTP.Insecure {
		if err := checkInsecure(entry.Value); err != nil {
			diags.Errorf(entry.Pos, "http.insecure cannot use %q: %v", entry.Value, err)
		}
	}
	for _, s := range spec.HTTP.UserAgent {
		checkSetting(s, diags, func(string) error {
			_, err := newAgents([]schema.Setting{s}, "")
			return err
		})
	}
	if c := spec.HTTP.Cache; c != nil {
		checkSetting(c.Dir, diags, schema.CheckLocal)
		if c.MaxAge == nil && (spec.Schedule != nil || spec.PagesUntilSeen()) {
			diags.Errorf(c.Dir.Pos, "with no `max_age`, http.cache never asks the site again, so each later run of a spec with `schedule` or `until_seen` "+
				"would find nothing new; write it as in cache: {dir: .cache, max_age: 0s}")
		}
	}
	if p := spec.HTTP.Proxy; p != nil {
		checkProxy(p, diags)
	}
	for _, r := range renders(spec) {
		selectors := []schema.Selector{r.WaitFor}
		for _, step := range r.Steps {
			selectors = append(selectors, step.Click, step.Fill)
		}
		for _, s := range selectors {
			if err := browser.CheckSelector(s.Value); s.IsSet() && err != nil {
				diags.Errorf(s.Pos, "%v", err)
			}
		}
	}
}

func checkProxy(p *schema.Proxy, diags *schema.Diagnostics) {
	for _, s := range p.URLs {
		checkSetting(s, diags, func(text string) error {
			_, err := proxy.Defaults{Scheme: p.Scheme}.Parse(text)
			return err
		})
	}
	checkSetting(p.Provider, diags, func(text string) error {
		_, err := parseHTTP(text)
		return err
	})
}

func checkSetting(s schema.Setting, diags *schema.Diagnostics, check func(string) error) {
	if text, _ := s.Get(); text != "" {
		if err := check(text); err != nil {
			diags.Errorf(s.Pos, "%v", err)
		}
	}
}

func renders(spec *schema.Spec) []*schema.Render {
	var all []*schema.Render
	for _, s := range spec.Start {
		all = append(all, s.Render)
	}
	for _, f := range spec.Follows() {
		all = append(all, f.Render)
	}
	for _, p := range spec.Parsers {
		if p.Value.Next != nil {
			all = append(all, p.Value.Next.Render)
		}
	}
	if spec.Login != nil {
		for _, step := range spec.Login.Steps {
			all = append(all, step.Render)
		}
	}
	return slices.DeleteFunc(all, func(r *schema.Render) bool { return r == nil })
}
