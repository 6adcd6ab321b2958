package selector

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"crawlrun/internal/xmlscan"
)

// compound is what a CSS selector asks of one element, such as "a.next[href]".
type compound struct {
	// combinator joins it to the compound before, or to the row. It is 0 if there is none.
	combinator byte
	tag        string
	// rest is all that cascadia is asked, and restInHTML the same with HTML's rules for letter case.
	rest, restInHTML cascadia.Matcher
	// throughTbody says that it is a tr after ">", which also takes the rows in a table's tbody.
	throughTbody bool
	// tests has the pseudo-classes where cascadia is quadratic, lacks a form, or reads other text than a field does.
	tests []test
	// shared is set if the compound has a pseudo-class and is not the last. It gives the answer
	// for an ancestor once for all the rows under it.
	shared test
}

type compounds []*compound

func parseCompounds(source string) (compounds, error) {
	var parts compounds
	source = strings.TrimSpace(source)
	source, scoped := strings.CutPrefix(source, ":scope")
	for before := ""; source != ""; {
		var combinator byte
		if len(parts) > 0 || scoped {
			combinator = ' '
		}
		if source = strings.TrimSpace(source); strings.IndexByte(">+~", source[0]) >= 0 {
			combinator, source = source[0], strings.TrimSpace(source[1:])
		}
		end := len(source)
		for i := range outside(source, true) {
			if strings.IndexByte(" \t\r\n>+~", source[i]) >= 0 {
				end = i
				break
			}
		}
		if end == 0 {
			return nil, fmt.Errorf("%q needs a selector after it", string(combinator))
		}
		part, err := parseCompound(source[:end])
		if err != nil {
			return nil, err
		}
		part.combinator = combinator
		part.throughTbody = combinator == '>' && part.tag == "tr" && !strings.Contains(before, "tbody")
		if strings.Contains(before, ":") {
			earlier := parts[len(parts)-1]
			earlier.shared = remembered(func(t *tree, r ref) bool { return earlier.matchesBeyondTag(t, r.node) })
		}
		before = source[:end]
		parts, source = append(parts, part), source[end:]
	}
	return parts, nil
}

var (
	tagName   = regexp.MustCompile(`^(?:\*\|)?(\*|[\pL_][\pL\pN_-]*(?:(?:\\:|\||\\\.)[\pL\pN_-]+)*)(?:$|[.#\[:])`)
	tagEscape = strings.NewReplacer(`\`, "", "|", ":")
)

func parseCompound(source string) (*compound, error) {
	c, rest := &compound{}, source
	if m := tagName.FindStringSubmatchIndex(source); m != nil {
		c.tag = strings.TrimPrefix(strings.ToLower(tagEscape.Replace(source[m[2]:m[3]])), "*")
		rest = source[m[3]:]
	}
	rest, err := c.takePseudoClasses(rest)
	if err != nil || rest == "" {
		return c, err
	}
	if c.rest, err = cascadia.Parse(rest); err == nil {
		c.restInHTML, err = cascadia.Parse(caseless.ReplaceAllString(rest, "$1 i]"))
	}
	if err != nil {
		return nil, explainCSS(source, err)
	}
	return c, nil
}

// caseless matches a test of one of the attributes whose values HTML compares without case.
var caseless = regexp.MustCompile(`(?i)(\[\s*(?:accept|accept-charset|align|alink|axis|bgcolor|charset|checked|clear|codetype|color|compact|` +
	`declare|defer|dir|direction|disabled|enctype|face|frame|hreflang|http-equiv|lang|language|link|media|method|multiple|nohref|noresize|` +
	`noshade|nowrap|readonly|rel|rev|rules|scope|scrolling|selected|shape|target|text|type|valign|valuetype|vlink)` +
	`\s*[~|^$*!]?=\s*(?:"[^"\\]*"|'[^'\\]*'|[\w-]+))\s*\]`)

var (
	unknownPseudo = regexp.MustCompile(`unknown pseudoclass or pseudoelement :(\S+)`)
	digitFirst    = regexp.MustCompile(`[.#]\d`)
	atAttribute   = regexp.MustCompile(`@([\w-]+)$`)
	bareIndex     = regexp.MustCompile(`\[\d+\]`)
	bareValue     = regexp.MustCompile(`\[[\w-]+[~|^$*]?=[^"'\]]+\]`)
)

func explainCSS(source string, err error) error {
	m := unknownPseudo.FindStringSubmatch(err.Error())
	switch {
	case m == nil && bareValue.MatchString(source):
		return fmt.Errorf(`%q cannot be read; put the attribute's value in quotes, as in [name="value"]`, source)
	case m == nil && atAttribute.MatchString(source):
		return fmt.Errorf("%q cannot be read; for the attribute, write %s", source, atAttribute.ReplaceAllString(source, "::attr($1)"))
	case m == nil && bareIndex.MatchString(source):
		return fmt.Errorf("%q cannot be read; for a position, write :nth-of-type(2), or XPath that begins with .//", source)
	case m == nil && digitFirst.MatchString(source):
		return fmt.Errorf(`%q cannot be read, since a name cannot begin with a digit; match the attribute, as in [class~="2col"] or [id="2col"]`, source)
	case m == nil:
		return fmt.Errorf("%q cannot be read: %w", source, err)
	case m[1] == "text", m[1] == "attr", m[1] == "html":
		return fmt.Errorf("write ::%s with two colons", m[1])
	case m[1] == "visible", m[1] == "hidden":
		return errors.New(":" + m[1] + " is jQuery's, and styles are not read; test an attribute or a class, as in :not([hidden])")
	case m[1] == "first", m[1] == "last", m[1] == "eq":
		return errors.New(":" + m[1] + " is jQuery's; use :first-child, :last-child or :nth-of-type(n)")
	}
	return fmt.Errorf(`:%s is not a known pseudo-class; if the colon is part of a name, write \:%[1]s`, m[1])
}

func (c *compound) match(t *tree, n *html.Node) bool {
	if n.Type != html.ElementNode || c.tag != "" && c.tag != n.Data && !c.matchesForeign(t, n) {
		return false
	}
	if c.shared != nil {
		return c.shared(t, ref{node: n})
	}
	return c.matchesBeyondTag(t, n)
}

func (c *compound) matchesBeyondTag(t *tree, n *html.Node) bool {
	if c.rest != nil && (t.xml && !c.rest.Match(n) || !t.xml && !c.restInHTML.Match(n)) {
		return false
	}
	for _, passes := range c.tests {
		if !passes(t, ref{node: n}) {
			return false
		}
	}
	return true
}

// matchesForeign compares the tag with the name of an SVG or XML element.
func (c *compound) matchesForeign(t *tree, n *html.Node) bool {
	return n.Namespace != "" && strings.EqualFold(xmlscan.LocalName(n.Data), c.tag) && (!t.xml || t.prefixOptional(n))
}

type outcome uint8

const (
	matched outcome = iota
	failed
	// failedAbove says that no ancestor can match either, which bounds backtracking.
	failedAbove
)

// match tests n against the last compound, and its relatives against the others.
func (parts compounds) match(t *tree, n *html.Node) outcome {
	last, others := parts[len(parts)-1], parts[:len(parts)-1]
	if n == nil || !last.match(t, n) {
		return failed
	}
	switch last.combinator {
	case ' ':
		for n = n.Parent; n != nil; n = n.Parent {
			if result := others.match(t, n); result != failed {
				return result
			}
		}
		return failedAbove
	case '>':
		if last.throughTbody && isTableBody(n.Parent) && others.match(t, n.Parent.Parent) == matched {
			return matched
		}
		return others.match(t, n.Parent)
	case '+':
		for n = n.PrevSibling; n != nil; n = n.PrevSibling {
			if n.Type == html.ElementNode {
				return others.match(t, n)
			}
		}
		return failed
	case '~':
		earlier := t.index(last, child, n.Parent, func(t *tree, r ref) bool { return others.match(t, r.node) == matched })
		if len(earlier) == 0 || t.compare(earlier[0], ref{node: n}) >= 0 {
			return failed
		}
	}
	return matched
}
