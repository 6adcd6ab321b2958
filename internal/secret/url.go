package secret

import (
	"net/url"
	"regexp"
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

var (
	credentialName = regexp.MustCompile(`(?i)(key|token|secret|sig|signature|pass|password|pwd|auth|credential|code|app_?id)$`)
	// credentialText is long, and has a digit between letters, as words and dates do not.
	credentialText = regexp.MustCompile(`^[\w+/=-]*[A-Za-z]\d+[A-Za-z][\w+/=-]*$`)
)

// addCredentialsIn makes secrets of the credentials in a variable that holds a whole web address,
// since links repeat them without the rest.
func (set *Set) addCredentialsIn(name string) {
	read := func() map[string]string {
		address, _ := set.Env(name)
		return credentialsOf(address)
	}
	for part := range read() {
		set.AddComputed(part+" of env."+name, func() string { return read()[part] })
	}
}

// credentialsOf gives a token in the user part, and the parameters that are named or look like keys, by name.
func credentialsOf(address string) map[string]string {
	const longKey = 16
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil
	}
	found := map[string]string{}
	if password, _ := u.User.Password(); u.User != nil && password == "" {
		found["the user"] = u.User.Username()
	}
	for name, values := range u.Query() {
		if text := values[0]; credentialName.MatchString(name) || len(text) >= longKey && credentialText.MatchString(text) {
			found[name] = text
		}
	}
	return found
}
