package request

import (
	"slices"
	"strings"

	"crawlrun/internal/eval"
	"crawlrun/internal/web"
)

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
