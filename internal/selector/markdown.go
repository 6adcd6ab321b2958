package selector

import (
	"fmt"
	"strings"
	"sync"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// markdownConverters is a pool because a converter takes a lock for each node.
var markdownConverters = sync.Pool{New: func() any {
	c := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false), commonmark.WithHorizontalRule("---"),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip), commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
	))
	// The library would join these to the text that follows.
	for _, tag := range [...]string{"caption", "center", "legend", "menu", "summary"} {
		c.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityStandard)
	}
	c.Register.Renderer(renderRaised, converter.PriorityEarly)
	c.Register.Renderer(renderUndrawn, converter.PriorityLate)
	return c
}}

// renderRaised keeps the tags of sup and sub, which Markdown has no marks for, so that 10³ does not become 103.
func renderRaised(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	if n.DataAtom != atom.Sup && n.DataAtom != atom.Sub || !hasText(n) {
		return converter.RenderTryNext
	}
	// The writer is a buffer, and cannot fail.
	_, _ = w.WriteString("<" + n.Data + ">")
	ctx.RenderChildNodes(ctx, w, n)
	_, _ = w.WriteString("</" + n.Data + ">")
	return converter.RenderSuccess
}

// maxAddedToLinks bounds what a long base URL adds to an element's links, since the library copies its text several times.
const maxAddedToLinks = 32 << 20

// ErrLinksExpand is the error for Markdown whose links grow too much when they are made absolute.
var ErrLinksExpand = fmt.Errorf("the page's base URL adds over %d MB to its links", maxAddedToLinks>>20)

// markdown is an element as CommonMark, with GitHub's tables, for ::markdown.
func (n Node) markdown() (string, error) {
	t, at, err := n.treeStart(true)
	if err != nil {
		return "", err
	}
	root := &html.Node{Type: html.DocumentNode}
	appendTree(root, at.node, func(e *html.Node) bool { return e != at.node && isLeftOutOfMarkdown(e) })
	var tables []*html.Node
	added := 0
	for e := range root.Descendants() {
		if t.xml {
			e.DataAtom, e.Namespace = tagOf(e), ""
		}
		switch e.DataAtom {
		case atom.A:
			added += n.resolveAnchor(e)
		case atom.Img:
			added += n.resolvePicture(e)
		case atom.Table:
			tables = append(tables, e)
		case atom.Blockquote, atom.Ul, atom.Ol:
			if indentOf(e) >= maxIndent {
				makeDiv(e)
			}
		}
		if added > maxAddedToLinks {
			return "", ErrLinksExpand
		}
	}
	for _, e := range tables {
		prepareTable(e)
	}
	c := markdownConverters.Get().(*converter.Converter)
	defer markdownConverters.Put(c)
	text, err := c.ConvertNode(root)
	return string(text), err
}

// maxIndent bounds the nesting of quotes and lists. At each level the library writes every line under it
// again, with a longer prefix, so its work grows with the square of their depth.
const maxIndent = 16

// indentOf counts the quotes and lists around a node.
func indentOf(n *html.Node) (levels int) {
	for e := range n.Ancestors() {
		if e.DataAtom == atom.Blockquote || e.DataAtom == atom.Ul || e.DataAtom == atom.Ol {
			levels++
		}
	}
	return levels
}

func isLeftOutOfMarkdown(n *html.Node) bool {
	switch tag := tagOf(n); tag {
	case atom.Svg, atom.Select:
		return true
	case atom.A:
		// Manuals put such a mark after each heading, as a link to it.
		href := attribute(n, "href")
		return strings.HasPrefix(href, "#") && hasOnlyText(n) && strings.Trim(n.FirstChild.Data, "¶#§🔗\u200b \n") == ""
	default:
		return n.Type == html.CommentNode || isInvisible(tag)
	}
}

func hasScheme(link, scheme string) bool {
	link = strings.TrimSpace(link)
	return len(link) >= len(scheme) && strings.EqualFold(link[:len(scheme)], scheme)
}

// resolveAnchor gives the bytes that it adds to the address.
func (n Node) resolveAnchor(a *html.Node) int {
	written, ok := lookUpAttribute(a, "href")
	href := written
	if ok {
		href = n.absolute(written)
	}
	if !ok || hasScheme(href, "javascript:") || hasScheme(href, "data:") {
		a.DataAtom, a.Data = atom.Span, "span"
	}
	setAttribute(a, "href", href)
	return len(href) - len(written)
}

// resolvePicture is resolveAnchor for the address that a script would load in place of a placeholder. The library drops a picture with none.
func (n Node) resolvePicture(img *html.Node) int {
	written := sourceOf(img)
	if !isFetched(written) {
		setAttribute(img, "src", "")
		return 0
	}
	src := n.absolute(written)
	setAttribute(img, "src", src)
	return len(src) - len(written)
}
