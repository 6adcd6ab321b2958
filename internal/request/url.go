package request

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/secret"
	"crawlrun/internal/value"
	"crawlrun/internal/web"
)

// ErrScheme is a URL that is not fetched: one such as mailto:, or a file that
// is named by a row or by a page from the network.
var ErrScheme = errors.New("only http and https URLs are fetched")

func checkScheme(abs string, filesAllowed bool) error {
	switch p := web.Split(abs); {
	case p.IsHTTP() || filesAllowed && web.IsSaved(abs):
		return nil
	case web.IsSaved(abs):
		return fmt.Errorf("%w; a saved page can be named only by a path in the spec", ErrScheme)
	default:
		return fmt.Errorf("%w, not %.20s:", ErrScheme, p.Scheme) //nolint:revive,staticcheck // The colon is part of the scheme.
	}
}

// urlSection is the part of a URL that a placeholder is in, which decides how its value is encoded.
type urlSection int

const (
	inAuthority urlSection = iota
	inPath
	inQuery
	inFragment
)

var authorityStart = regexp.MustCompile(`^\s*([a-zA-Z][a-zA-Z0-9+.-]*:)?//`)

// sectionAfter gives the section that text ends in. If that is the authority, it also gives the authority so far.
func sectionAfter(text string) (urlSection, string) {
	switch {
	case strings.Contains(text, "#"):
		return inFragment, ""
	case strings.Contains(text, "?"):
		return inQuery, ""
	}
	_, rest, found := strings.Cut(text, "//")
	if !found || strings.ContainsAny(rest, `/\`) || !authorityStart.MatchString(text) {
		return inPath, ""
	}
	return inAuthority, rest
}

// buildURL joins the parts of a URL. A value at the very start is used unchanged. Any other is
// encoded, so that it cannot reach into another section.
func buildURL(parts []piece, base, encoding string, scope *eval.Scope, res resolver) (string, error) {
	var text string
	// segments lists where the values in the path begin.
	var segments []pathValue
	for i, p := range parts {
		where, authority := sectionAfter(text)
		value, err := urlValue(p, scope, res, i == 0 || where == inAuthority)
		switch {
		case err != nil:
		case i == 0 && strings.TrimSpace(value) == "" && !p.raw && len(parts) == 1:
			err = p.errorf("the URL is empty")
		case i == 0 || p.raw:
		case where == inAuthority:
			value, err = encodeAuthority(p, value, authority, literalAfter(parts[i+1:]))
		case where == inQuery:
			value, err = web.EncodeQuery([]web.Pair{{Value: value}}, encoding)
			if value = strings.ReplaceAll(strings.TrimPrefix(value, "="), "+", "%20"); err != nil {
				err = p.errorf("the value holds a character that the encoding %s does not have", encoding)
			}
		default:
			if value = secret.Escape(value); where == inPath {
				segments = append(segments, pathValue{p, len(text)})
			}
		}
		if err != nil {
			return "", err
		}
		text += value
	}
	if err := checkSegments(text, segments); err != nil {
		return "", err
	}
	abs, err := web.Resolve(base, text, encoding)
	if err != nil {
		return "", fmt.Errorf("cannot use %s as a URL: %w", value.Describe(text), err)
	}
	return abs, nil
}

func urlValue(p piece, scope *eval.Scope, res resolver, decidesOrigin bool) (_ string, err error) {
	v := p.value
	if p.kind == latePiece {
		if v, err = res.resolve(p, scope, decidesOrigin); err != nil {
			return "", err
		}
	}
	switch v.(type) {
	case nil:
		return "", p.null()
	case []any, map[string]any, value.Object:
		return "", p.errorf("a URL cannot hold %s; use join() or toJSON(), or query, which repeats a key for a list", value.Describe(v))
	}
	return value.Text(v), nil
}

// literalAfter is the text that the spec writes after a placeholder, with an x
// for each later one.
func literalAfter(parts []piece) string {
	var text string
	for _, p := range parts {
		if literal, ok := p.value.(string); ok && p.raw {
			text += literal
		} else {
			text += "x"
		}
	}
	return text
}

var (
	hostText = regexp.MustCompile(`^[\pL\pN_.-]+$`)
	hostPort = regexp.MustCompile(`^([\pL\pN_.-]+|\[[0-9a-fA-F:.]+\])(:\d+)?$`)
)

// encodeAuthority lets a value be a user name, a password, a port, a whole host
// or some of its labels. It cannot end the host early, or lengthen its last label.
func encodeAuthority(p piece, val, before, after string) (string, error) {
	if end := strings.IndexAny(after, `/?#\`); end >= 0 {
		after = after[:end]
	}
	if strings.Contains(after, "@") {
		return secret.Escape(val), nil
	}
	before = before[strings.LastIndexByte(before, '@')+1:]
	last := after == "" || after[0] == ':'
	switch {
	case before == "" && last && hostPort.MatchString(val):
		return val, nil
	case last && before != "" && !strings.HasSuffix(before, ".") && !strings.HasSuffix(before, ":"):
		return "", p.errorf("this value would become part of the host or port; put a / before it or, if it is a whole path, wrap it in raw()")
	case !hostText.MatchString(val):
		return "", p.errorf("%s cannot be part of a host", value.Describe(val))
	}
	return val, nil
}

// pathValue is a placeholder in a URL's path.
type pathValue struct {
	piece
	offset int
}

// checkSegments refuses a value that makes a path segment empty, "." or "..". Escaping would not help,
// since URLs read %2e as a dot.
func checkSegments(text string, values []pathValue) error {
	for _, v := range values {
		segment := text[strings.LastIndexByte(text[:v.offset], '/')+1:]
		if end := strings.IndexAny(segment, "/?#"); end >= 0 {
			segment = segment[:end]
		}
		if segment == "." || segment == ".." {
			return v.errorf("%q would lead to another path; if that is meant, wrap the value in raw()", segment)
		}
		if v.offset == 1 && strings.HasPrefix(text, "//") {
			return v.errorf("the value is empty, so what follows it would be read as a host")
		}
		if segment == "" {
			return v.errorf("the value is empty, which would lead to another path; if that is meant, wrap it in raw()")
		}
	}
	return nil
}

// splitQuery cuts a URL around its parameters, which stay as they were written.
func splitQuery(abs string) (head string, params []string, fragment string) {
	head = web.WithoutFragment(abs)
	fragment = abs[len(head):]
	if path, query, _ := strings.Cut(head, "?"); query != "" {
		return path, strings.Split(query, "&"), fragment
	}
	return strings.TrimSuffix(head, "?"), nil, fragment
}

func paramName(param string) string {
	name, _, _ := strings.Cut(param, "=")
	return eval.Unescape(name)
}

// mergeQuery adds encoded parameters to a URL, in place of any with their names.
func mergeQuery(abs, query string, names map[string]any, encoding string) string {
	head, params, fragment := splitQuery(abs)
	if len(params) > 0 {
		replaced := make(map[string]bool, len(names))
		for name := range names {
			encoded, _ := web.EncodeQuery([]web.Pair{{Name: name}}, encoding)
			replaced[paramName(encoded)] = true
		}
		params = slices.DeleteFunc(params, func(param string) bool { return replaced[paramName(param)] })
	}
	if query != "" {
		params = append(params, query)
	}
	if len(params) == 0 {
		return head + fragment
	}
	return head + "?" + strings.Join(params, "&") + fragment
}

// keepUnlessNamed drops the known entries that a new URL has its own value for.
// Late ones stay, since a signature that a site echoes is stale.
func keepUnlessNamed(query []piece, abs string) []piece {
	if len(query) == 0 {
		return nil
	}
	_, params, _ := splitQuery(abs)
	return slices.DeleteFunc(slices.Clone(query), func(p piece) bool {
		return uses(p) == 0 && slices.ContainsFunc(params, func(param string) bool { return paramName(param) == p.name })
	})
}
