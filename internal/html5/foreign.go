package html5

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The namespaces as html.Node spells them, which are also their root elements.
const (
	svg    = "svg"
	mathML = "math"
)

// describeForeign fills in a tag from its namespace and its name in lower case.
func describeForeign(t *tag) {
	const boundary = special | scopeBoundary | listItemBoundary
	t.category = foreign
	switch (tagName{t.namespace, t.name}) {
	case tagName{svg, "foreignobject"}, tagName{svg, "desc"}, tagName{svg, "title"}:
		t.category |= boundary | htmlIntegrationPoint
	case tagName{mathML, "mi"}, tagName{mathML, "mo"}, tagName{mathML, "mn"}, tagName{mathML, "ms"}, tagName{mathML, "mtext"}:
		t.category |= boundary | mathTextIntegrationPoint
	case tagName{mathML, "annotation-xml"}:
		t.category |= boundary
	}
	if name, ok := svgElementNames[t.name]; ok && t.namespace == svg {
		t.name = name
	}
	t.dataAtom = atom.Lookup([]byte(t.name))
}

func (t *tag) isAnnotationXML() bool {
	return t.dataAtom == atom.AnnotationXml && t.namespace == mathML
}

// adjustedCurrentTag is that of the "adjusted current node".
func (p *parser) adjustedCurrentTag() *tag {
	if p.context != nil && p.open.depth() == 1 {
		return p.context
	}
	return p.open.current().tag
}

// isForeignContent reports whether the token is for SVG or MathML, and not for the insertion mode.
func (p *parser) isForeignContent() bool {
	current := p.adjustedCurrentTag()
	if !current.is(foreign) {
		return false
	}
	switch p.token.kind {
	case endOfFileToken:
		return false
	case textToken:
		return !current.is(htmlIntegrationPoint | mathTextIntegrationPoint)
	case startTagToken:
		start := p.token.tag.atom
		if current.is(mathTextIntegrationPoint) {
			return start == atom.Mglyph || start == atom.Malignmark
		}
		return !current.is(htmlIntegrationPoint) && (start != atom.Svg || !current.isAnnotationXML())
	}
	return true
}

func (p *parser) inForeignContent() {
	switch t := &p.token; {
	case t.kind == textToken:
		p.insertText(p.replaceNUL(t.text, replacementCharacter))
		p.framesetOK = p.framesetOK && isSpace(p.replaceNUL(t.text, ""))
	case t.kind == commentToken:
		p.insertComment()
	case t.leavesForeignContent():
		for e := p.open.current(); e.tag.is(foreign) && !e.tag.is(htmlIntegrationPoint|mathTextIntegrationPoint); e = p.open.current() {
			p.open.pop()
		}
		p.processIn(p.mode)
	case t.kind == startTagToken:
		p.insertForeignElement(p.adjustedCurrentTag().namespace)
	case t.kind == endTagToken && p.open.depth() > 1:
		p.endTagInForeignContent()
	}
}

func (t *token) leavesForeignContent() bool {
	if t.startTag() == atom.Font {
		return hasAttribute(t.attributes, "color") || hasAttribute(t.attributes, "face") || hasAttribute(t.attributes, "size")
	}
	return t.starts(leavesForeign) || t.endTag() == atom.Br || t.endTag() == atom.P
}

func (p *parser) endTagInForeignContent() {
	innermost := 0
	for _, namespace := range []string{svg, mathML} {
		if t := p.pageTags[tagName{namespace, p.token.tag.name}]; t != nil {
			innermost = max(innermost, p.open.find(t))
		}
	}
	if !p.open.close(within(innermost, p.open.current().nearest.html)) {
		p.processIn(p.mode)
	}
}

func (p *parser) insertForeignElement(namespace string) {
	t := &p.token
	t.tag = p.pageTag(namespace, t.tag.name)
	if t.tag.isAnnotationXML() && (t.attributeIs("encoding", "text/html") || t.attributeIs("encoding", "application/xhtml+xml")) {
		// The copy keeps the id, so the end tag finds it.
		holdsHTML := *t.tag
		holdsHTML.category |= htmlIntegrationPoint
		t.tag = &holdsHTML
	}
	for i := range t.attributes {
		adjustForeignAttribute(&t.attributes[i], namespace)
	}
	if t.selfClosing {
		p.insertEmptyElement()
	} else {
		p.insertElement()
	}
}

func adjustForeignAttribute(a *html.Attribute, namespace string) {
	switch a.Key {
	case "xlink:actuate", "xlink:arcrole", "xlink:href", "xlink:role", "xlink:show", "xlink:title", "xlink:type",
		"xml:lang", "xml:space", "xmlns:xlink":
		a.Namespace, a.Key, _ = strings.Cut(a.Key, ":")
	case "definitionurl":
		if namespace == mathML {
			a.Key = "definitionURL"
		}
	default:
		if key, ok := svgAttributeNames[a.Key]; ok && namespace == svg {
			a.Key = key
		}
	}
}

// The SVG names that have capitals, by their lower case.
var (
	svgElementNames = byLowerCase(`altGlyph altGlyphDef altGlyphItem animateColor animateMotion animateTransform clipPath
		feBlend feColorMatrix feComponentTransfer feComposite feConvolveMatrix feDiffuseLighting feDisplacementMap
		feDistantLight feDropShadow feFlood feFuncA feFuncB feFuncG feFuncR feGaussianBlur feImage feMerge feMergeNode
		feMorphology feOffset fePointLight feSpecularLighting feSpotLight feTile feTurbulence foreignObject glyphRef
		linearGradient radialGradient textPath`)
	svgAttributeNames = byLowerCase(`attributeName attributeType baseFrequency baseProfile calcMode clipPathUnits
		diffuseConstant edgeMode filterUnits glyphRef gradientTransform gradientUnits kernelMatrix kernelUnitLength
		keyPoints keySplines keyTimes lengthAdjust limitingConeAngle markerHeight markerUnits markerWidth
		maskContentUnits maskUnits numOctaves pathLength patternContentUnits patternTransform patternUnits pointsAtX
		pointsAtY pointsAtZ preserveAlpha preserveAspectRatio primitiveUnits refX refY repeatCount repeatDur
		requiredExtensions requiredFeatures specularConstant specularExponent spreadMethod startOffset stdDeviation
		stitchTiles surfaceScale systemLanguage tableValues targetX targetY textLength viewBox viewTarget
		xChannelSelector yChannelSelector zoomAndPan`)
)

func byLowerCase(names string) map[string]string {
	m := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		m[strings.ToLower(name)] = name
	}
	return m
}
