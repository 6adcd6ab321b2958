package secret

import (
	"net/url"
	"slices"
	"strings"

	"crawlrun/internal/web"
)

// CleanURL takes out of a web address the user part and the query parameters that hold a value which
// requests can carry, or one of more. The host and path stay, as does any text that is no such address.
func (set *Set) CleanURL(text string, more []string) string {
	mask := set.StoredMask()
	if len(mask)+len(more) == 0 || !strings.HasPrefix(text, "http://") && !strings.HasPrefix(text, "https://") || !strings.ContainsAny(text, "?@") {
		return text
	}
	p := web.Split(text)
	// A parameter that leads back to the site may hold a host from env.
	withoutHost := strings.NewReplacer(web.Origin(text)+"/", " ", web.Origin(text), " ", p.Host, " ", p.Hostname(), " ")
	isSecret := func(part string) bool {
		plain, err := url.PathUnescape(part)
		if err != nil {
			plain = part
		}
		plain = withoutHost.Replace(plain)
		return holds(plain, mask) || holds(part, mask) && !strings.Contains(part, p.Hostname()) || HoldsAny(part, more)
	}
	if p.UserInfo != "" && (holds(p.UserInfo, mask) || isSecret(p.UserInfo)) {
		text = strings.Replace(text, p.UserInfo+"@", "", 1)
	}
	bare := web.WithoutFragment(text)
	address, query, _ := strings.Cut(bare, "?")
	params := strings.Split(query, "&")
	kept := slices.DeleteFunc(slices.Clone(params), isSecret)
	if len(kept) == len(params) {
		return text
	}
	if len(kept) > 0 {
		address += "?" + strings.Join(kept, "&")
	}
	return address + text[len(bare):]
}

// Referer cuts a page's address, which has no user part, down to its origin if the rest holds a secret.
func (set *Set) Referer(page string) string {
	hidden := set.Redact(page)
	if hidden == page {
		return page
	}
	home := web.Origin(page) + "/"
	if rest, ok := strings.CutPrefix(page, home); ok && hidden == set.Redact(home)+rest {
		return page
	}
	return home
}
