package induce

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Name is a CSS selector of one step that an element matches, such as h1, .price or [itemprop=name].
type Name struct {
	CSS  string
	Cost int
	// text is the id, class or value that it tests. It is empty for a tag.
	text string
}

// maxClasses bounds the classes of one element that are looked at.
const maxClasses = 24

// Names lists the names of an element, the cheapest first. Its tag is always among them.
func Names(e *html.Node) []Name {
	tag := tagName(e)
	names := []Name{tag}
	for _, a := range e.Attr {
		text := a.Val
		switch {
		case text == "" || len(text) > 400:
		case a.Key == "class":
			classes := strings.Fields(text)
			for _, class := range classes[:min(len(classes), maxClasses)] {
				names = append(names, classNames(class)...)
			}
		case a.Key == "id":
			names = append(names, idNames(text)...)
		case a.Key == "itemprop":
			names = append(names, Name{CSSAttribute(a.Key, "=", text), costItemprop, text})
		case a.Key == "href":
			if stem := linkStem(text); stem != "" {
				names = append(names, Name{tag.CSS + CSSAttribute(a.Key, "*=", stem), costStem, stem})
			}
		case len(text) > 40 || !cssIdentifier.MatchString(a.Key):
		case namingAttributes[a.Key]:
			names = append(names, Name{tag.CSS + CSSAttribute(a.Key, "=", text), max(costAttribute, costOfName(text)), text})
		case strings.HasPrefix(a.Key, "data-") && hasWordOf(namingData, a.Key):
			names = append(names, Name{CSSAttribute(a.Key, "=", text), max(costAttribute, costOfName(text)), text})
		case looksAttributes[a.Key]:
			names = append(names, Name{tag.CSS + CSSAttribute(a.Key, "=", text), costLooks + costStep, text})
		}
	}
	slices.SortStableFunc(names, func(a, b Name) int { return cmp.Compare(a.Cost, b.Cost) })
	return names
}

var (
	namingAttributes = wordSet("name property rel role http-equiv for headers type")
	// namingData are the words of the data attributes that say what an element is, and not what it holds.
	namingData      = wordSet("test testid qa cy automation hook field label th role component attribute")
	looksAttributes = wordSet("width align valign color size bgcolor colspan target style")
)

var tagEscapes = strings.NewReplacer(":", "|", ".", `\.`)

func tagName(e *html.Node) Name {
	name := Name{CSS: e.Data, Cost: costPlainTag}
	switch e.DataAtom {
	case 0:
		name = Name{CSS: tagEscapes.Replace(e.Data), Cost: costClass}
	case atom.H1:
		name.Cost = costTopHead
	case atom.Title:
		name.Cost = costClass
	case atom.H2, atom.H3, atom.H4, atom.Time, atom.Address, atom.Main, atom.Article, atom.Caption, atom.Figcaption, atom.Blockquote, atom.Cite, atom.Ins, atom.Del:
		name.Cost = costTellTag
	}
	return name
}

var (
	// moduleClass is a class of CSS modules, whose front was written by a person.
	moduleClass = regexp.MustCompile(`^(\pL[\pL_-]*\pL)(__|--|_|-)[\w-]{5,}$`)
	// numberedID is an id that ends in its record's number, and nestedID one that a framework has put its parents' in front of.
	numberedID = regexp.MustCompile(`^(\pL[\pL_-]{2,})\d{2,}$`)
	nestedID   = regexp.MustCompile(`\d.*([_:$-]\pL[\pL]{3,})$`)
	// linkKind is the folder or scheme that says what a link leads to.
	linkKind = regexp.MustCompile(`^(?:(mailto:|tel:)|(?:(?:https?:)?//[^/]+)?(/[a-zA-Z_-]{3,20}/)[^/?#]|[^?]*?(/?\b[a-zA-Z_-]{3,20}(?:\.\w{2,4})?\?\w{1,20}=))`)
)

func classNames(class string) []Name {
	own := Name{"." + class, max(costClass, costOfName(class)), class}
	if !cssIdentifier.MatchString(class) {
		own.CSS, own.Cost = CSSAttribute("class", "~=", class), max(own.Cost, costLooks)
	}
	if m := moduleClass.FindStringSubmatch(class); own.Cost == costGenerated && m != nil && len(m[1]) > 3 && !IsGenerated(m[1]+m[2]) {
		return []Name{own, {CSSAttribute("class", "*=", m[1]+m[2]), costStem, m[1]}}
	}
	return []Name{own}
}

func idNames(id string) []Name {
	names := []Name{{"#" + id, max(costID, costOfName(id)) + len(id)/charsPerName, id}}
	if !cssIdentifier.MatchString(id) {
		names[0].CSS = CSSAttribute("id", "=", id)
	}
	if m := numberedID.FindStringSubmatch(id); m != nil && !IsGenerated(m[1]) {
		names = append(names, Name{CSSAttribute("id", "^=", m[1]), costStem, m[1]})
	} else if m := nestedID.FindStringSubmatch(id); m != nil && !IsGenerated(m[1]) {
		names = append(names, Name{CSSAttribute("id", "$=", m[1]), costAttribute, m[1]})
	}
	return names
}

// pictureNames knows an image by what it shows, for one that stands in for a label.
func pictureNames(img *html.Node) (names []Name) {
	if alt := attribute(img, "alt"); isCaption(alt) {
		names = append(names, Name{"img" + CSSAttribute("alt", "=", alt), costAttribute, alt})
	}
	src := attribute(img, "src")
	if file := src[strings.LastIndex(src, "/")+1:]; isCaption(file) {
		names = append(names, Name{"img" + CSSAttribute("src", "$=", file), costStem, file})
	}
	return names
}

func linkStem(href string) string {
	if m := linkKind.FindStringSubmatch(href); m != nil {
		return m[1] + m[2] + m[3]
	}
	return ""
}

var (
	stateWords = wordSet("active selected current open closed on off odd even first last checked disabled hover is has " +
		"instock outofstock in out sold soldout low new featured one two three four five")
	looksWords = wordSet("left right center centre top bottom middle clear clearfix cf float fl fr pull bold strong italic underline " +
		"small smaller medium large larger big tiny normal red green blue black white gray grey orange dark light muted nowrap " +
		"col cols column row grid span flex block inline container wrapper wrap inner outer fluid pad padding margin border rounded shadow " +
		"xs sm md lg xl px py pt pb pl pr mx my mt mb ml mr m p w h d bg font text txt align items justify gap leading tracking " +
		"semibold uppercase relative absolute full auto truncate base between arial verdana")
	generatedPrefix = regexp.MustCompile(`^(css|sc|jsx|jss|svelte|emotion|astro|ng|ember|yui)-`)
)

// costOfName judges an id, a class or the like by its words. It is 0 for one that says what the element holds.
func costOfName(name string) int {
	all := Words(name)
	switch {
	case IsGenerated(name):
		return costGenerated
	case slices.ContainsFunc(all, func(word string) bool { return stateWords[word] }) && !slices.Contains(all, "name"):
		return costState
	case !slices.ContainsFunc(all, func(word string) bool { return !looksWords[word] && !unicode.IsDigit(rune(word[0])) }):
		return costLooks
	case strings.ContainsAny(name, "0123456789"):
		return costNumbered
	}
	return 0
}

// IsGenerated reports whether a name was made by a program, or has a record's number in it.
func IsGenerated(name string) bool {
	if generatedPrefix.MatchString(name) {
		return true
	}
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return !isAlnum(r) }) {
		pieces, numbers := Words(part), 0
		for _, piece := range pieces {
			if unicode.IsDigit(rune(piece[0])) {
				if numbers++; len(piece) >= 3 {
					return true
				}
			}
		}
		// A hash changes between digits, capitals and small letters more often than words do.
		if len(pieces) >= 3 && len(part) < 3*len(pieces) || numbers > 0 && len(part) >= 5 && unicode.IsDigit(rune(part[0])) {
			return true
		}
	}
	return false
}

func attribute(e *html.Node, key string) string {
	for _, a := range e.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
